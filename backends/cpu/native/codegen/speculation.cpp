// One test that the inputs are of a moderate size usually stands for all the checks of both sides.
#include "speculation.hpp"

#include <graft/analysis/ranges.hpp>
#include <graft/ops.hpp>

#include "steps.hpp"

namespace graft::native {
namespace {

constexpr size_t k_most_speculated_steps = 20;

bool is_speculable(Node step) {
  if (step.is(ops::assign)) return step.operand(0).is(ops::slot) && step.operand(0).type().is_scalar();
  if (step.is(ops::check_overflow)) {
    return step.operand(0).type().is_scalar() && step.operand(1).type().is_scalar() &&
           ops::check_overflow.operation(step) != ops::power;
  }
  if (!is_scalar_arithmetic(step)) return false;
  const bool divides = step.is(ops::floor_divide, ops::remainder);
  return cost_of(formula_of(step)) == 1 || (divides && step.operand(1).type().integer());
}

/// The inputs that must lie within `assumed` for no check to fail; nothing if that does not suffice.
std::optional<Nodes> inputs_to_bound(const ShortBranch& branch, Interval assumed) {
  Nodes inputs;
  for (const Nodes& side : branch.sides) {
    std::unordered_map<Node, Interval> intervals;
    const auto interval_of = [&](Node node) {
      if (const auto known = node.type().integer()) return Interval{*known, *known};
      if (intervals.contains(node)) return intervals.at(node);
      if (std::ranges::count(inputs, node) == 0) inputs.push_back(node);
      return assumed;
    };
    for (const Node step : side) {
      const bool checks = step.is(ops::check_overflow);
      std::optional<Interval> exact;
      if (checks || is_checked_for_overflow(step)) {
        exact = Interval::of(arithmetic_of(step), interval_of(step.operand(0)), interval_of(step.operand(1)));
        if (!exact || !exact->fits()) return std::nullopt;
      }
      const Node defined = step.is(ops::assign) ? step.operand(ops::assign.slot) : step;
      intervals[defined] = checks ? interval_of(step.operand(0)) : exact.value_or(Interval());
    }
  }
  return inputs;
}

/// Returns whether its test covers all the checks.
bool bound_inputs(const ShortBranch& branch, const std::function<Value(Node)>& value_of, Block on_overflow) {
  for (const int bits : {52, 30}) {
    // LLVM would test against a power of two with a shift, which is slower than a comparison.
    const int64_t most = (int64_t{1} << bits) - 1;
    const std::optional<Nodes> inputs = inputs_to_bound(branch, {-most, most});
    if (!inputs) continue;
    for (const Node input : *inputs) {
      const Value value = value_of(input);
      value.word.code().require(value.natural ? below(value.word, most) : below(value.word + most, 2 * most),
                                on_overflow);
    }
    return true;
  }
  return false;
}

}  // namespace

std::optional<ShortBranch> find_short_branch(const Blocks& blocks, const BasicBlock& block) {
  ShortBranch branch;
  std::array<size_t, 2> joins{};
  bool checks = false;
  for (size_t i = 0; i < 2; ++i) {
    const BasicBlock& side = blocks[joins[i] = block.successors[i]];
    if (side.predecessor_count != 1) continue;
    if (side.successors.size() != 1 || side.steps.size() > k_most_speculated_steps / 2) return std::nullopt;
    joins[i] = side.successors[0];
    for (const Node step : side.steps) {
      if (step.is(ops::label_goto)) continue;
      if (!is_speculable(step)) return std::nullopt;
      checks = checks || step.is(ops::check_overflow);
      branch.sides[i].push_back(step);
    }
  }
  branch.join = joins[0];
  return block.hot && checks && joins[0] == joins[1] ? std::optional(branch) : std::nullopt;
}

std::vector<std::pair<Node, Value>> speculate(const ShortBranch& branch, Ssa condition,
                                              const std::function<Value(Node)>& value_of, Block on_overflow) {
  Code& code = condition.code();
  const bool bounded = bound_inputs(branch, value_of, on_overflow);
  std::array<std::unordered_map<Node, Value>, 2> results;
  const auto value_in = [&](size_t side, Node node) {
    return results[side].contains(node) ? results[side].at(node) : value_of(node);
  };
  Nodes slots;
  for (size_t side = 0; side < 2; ++side) {
    for (const Node step : branch.sides[side]) {
      std::vector<Value> operands;
      for (const Node operand : step.operands()) operands.push_back(value_in(side, operand));
      if (step.is(ops::assign)) {
        results[side][step.operand(0)] = operands[1];
        if (std::count(slots.begin(), slots.end(), step.operand(0)) == 0) slots.push_back(step.operand(0));
      } else if (step.is(ops::check_overflow)) {
        results[side][step] = operands[0];
        const std::string_view operation = ops::check_overflow.operation(step);
        if (!bounded) code.require(~overflows(operation, operands[0].word, operands[1].word), on_overflow);
      } else {
        results[side][step] = compute_scalar(step, operands);
      }
    }
  }
  std::vector<std::pair<Node, Value>> assigned;
  for (const Node slot : slots) {
    const Ssa chosen = select(condition, value_in(1, slot).word, value_in(0, slot).word);
    if (LLVMIsASelectInst(chosen.raw()) != nullptr) code.annotate(chosen.raw(), "unpredictable", {});
    assigned.emplace_back(slot, Value{slot.type(), Form::Scalar, chosen});
  }
  return assigned;
}

}  // namespace graft::native
