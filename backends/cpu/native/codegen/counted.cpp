#include "counted.hpp"

#include <graft/lattice.hpp>
#include <graft/ops.hpp>

#include "arithmetic.hpp"

namespace graft::native {
namespace {

constexpr size_t k_longest_counted_loop = 120;
/// The copy without checks cannot be cancelled, so one run of it must not take long.
constexpr size_t k_most_unchecked_steps = size_t{1} << 27;

size_t first_index(Node access) {
  return access.is(ops::read_element) ? ops::read_element.indices : ops::write_element.indices;
}

bool is_simple(Node step) {
  if (step.is(ops::read_element, ops::write_element, ops::dim)) return true;
  if (step.is(ops::call, ops::return_, ops::fused) || step.effects().has(effect::io)) return false;
  const Range<Node> operands = step.operands();
  return !is_counted(step.type()) &&
         std::none_of(operands.begin(), operands.end(), [](Node n) { return is_counted(n.type()); });
}

/// Whether the copy without checks can stand for the loop. Its values must stay inside, since there are two of each.
bool can_be_copied(const Nodes& steps) {
  if (steps.size() > k_longest_counted_loop || !std::ranges::all_of(steps, is_simple)) return false;
  const std::unordered_set<Node> inside(steps.begin(), steps.end());
  return std::ranges::all_of(steps, [&](Node step) {
    return std::ranges::all_of(step.users(), [&](Node user) { return inside.contains(user); });
  });
}

/// Whether it reads or writes one element of a steady tensor, at indices that are all linear.
bool is_provable_access(Node step, const QuietLoop& loop, const LinearValues& linear) {
  if (!step.is(ops::read_element, ops::write_element)) return false;
  const Type tensor = step.operand(0).type();
  if (step.is(ops::write_element)) {
    const Type value = step.operand(ops::write_element.value).type();
    if (!tensor.is_mutable() || !value.is_scalar() || value.dtype() != tensor.dtype()) return false;
  }
  const Nodes indices = step.operands().drop(first_index(step));
  const auto is_provable = [&](Node index) { return linear.degree(index) && index.type().integer().value_or(0) >= 0; };
  return std::ranges::count(loop.steady, step.operand(0)) != 0 && !indices.empty() && indices.size() == tensor.rank() &&
         std::ranges::all_of(indices, is_provable);
}

}  // namespace

std::optional<CountedLoop> as_counted(Module module, const Blocks& blocks, const QuietLoop& loop) {
  const LoopBody body(module, blocks, loop);
  const std::optional<Counter> counter = body.counter();
  if (!counter || std::abs(counter->step) != 1 || !can_be_copied(body.steps())) return std::nullopt;
  // The header runs once more than the body, which the test of the last turn does not cover.
  const auto may_fail = [](Node step) { return step.effects().has(effect::fail) && !step.is(ops::label_switch); };
  const LinearValues linear(body, *counter);
  if (std::ranges::any_of(blocks[loop.header].steps, may_fail) || linear.degree(counter->bound()) != 0)
    return std::nullopt;

  CountedLoop counted{*counter, static_cast<int64_t>(k_most_unchecked_steps / body.steps().size()), linear.steps()};
  bool moves = false;
  for (const Node step : body.steps()) {
    if (!is_provable_access(step, loop, linear)) continue;
    counted.accesses.push_back(step);
    for (const Node index : step.operands().drop(first_index(step))) moves |= linear.degree(index) == 1;
  }
  return moves ? std::optional(counted) : std::nullopt;
}

Proof::Proof(Values& values, const CountedLoop& loop, const std::function<Value(Node)>& value_of)
    : values_(values), code_(values.code()), value_of_(value_of), holds_(code_.boolean(true)) {
  // The bound does not depend on the counter, so the ends of the first pass are of no consequence.
  const Ssa first = ends_of(loop.counter.variable)[0];
  for (const Node step : loop.linear) follow(step);
  const Ssa bound = ends_of(loop.counter.bound())[0];
  const auto [low, high] = loop.counter.step > 0 ? std::pair(first, bound) : std::pair(bound, first);
  holds_ = (low < high) & below(high - low, loop.most_turns);
  ends_[loop.counter.variable] = {first, bound - loop.counter.step};
  for (const Node step : loop.linear) follow(step);
  for (const Node access : loop.accesses) prove_access(access);
  separate_tensors();
}

Proof::Ends Proof::ends_of(Node node) {
  if (const auto found = ends_.find(node); found != ends_.end()) return found->second;
  const Ssa value = values_.scalar(value_of_(node));
  return {value, value};
}

/// Without an overflow at either end, there is none between them.
void Proof::follow(Node step) {
  if (step.is(ops::dim)) {
    const Ssa size =
        memory_of(values_, value_of_(step.operand(0))).dims.at(static_cast<size_t>(*step.operand(1).type().integer()));
    ends_[step] = {size, size};
    return;
  }
  Ends ends = ends_of(step.operand(0));
  if (!step.is(ops::to_scalar, ops::cast)) {
    const std::string_view operation = arithmetic_of(step);
    const Ends other = ends_of(step.operand(1));
    for (size_t end = 0; end < ends.size(); ++end) {
      require(~overflows(operation, ends[end], other[end]));
      if (!step.is(ops::check_overflow))
        ends[end] = compute({operation, DType::I64, DType::I64}, {ends[end], other[end]});
    }
    if (step.is(ops::check_overflow)) covered_.insert(step);
  }
  ends_[step] = ends;
}

void Proof::prove_access(Node access) {
  const Node tensor = access.operand(0);
  auto known = std::ranges::find(tensors_, tensor, &std::pair<Node, Memory>::first);
  if (known == tensors_.end()) {
    Memory memory = memory_of(values_, value_of_(tensor));
    require(equal(memory.strides.back(), 1));
    memory.strides.back() = code_.integer(1);
    known = tensors_.emplace(tensors_.end(), tensor, std::move(memory));
  }
  const Memory& memory = known->second;
  for (size_t axis = 0; axis < memory.dims.size(); ++axis) {
    for (const Ssa index : ends_of(access.operand(first_index(access) + axis)))
      require(below(index, memory.dims[axis]));
  }
  if (access.is(ops::write_element) && written_.insert(tensor).second) require(values_.is_writable(*memory.owner));
  covered_.insert(access);
}

/// Gives each tensor an alias scope, so that an element that is only updated can stay in a register.
void Proof::separate_tensors() {
  const auto named = [&](const std::string& name, std::vector<LLVMMetadataRef> parts) {
    parts.insert(parts.begin(), LLVMMDStringInContext2(code_.context(), name.data(), name.size()));
    return LLVMMDNodeInContext2(code_.context(), parts.data(), parts.size());
  };
  const std::string name = text("loop ", values_.unit().proved_loops++);
  for (size_t i = 0; i < tensors_.size(); ++i) {
    scopes_.push_back(named(text(name, '.', i), {named(name, {})}));
    for (size_t j = 0; j < i; ++j) {
      const auto& [a, b] = std::tie(tensors_[i], tensors_[j]);
      const bool may_clash =
          a.second.may_change && b.second.may_change && (written_.contains(a.first) || written_.contains(b.first));
      if (may_clash) require(~may_overlap(a.second, b.second));
    }
  }
}

void Proof::mark_access(Node tensor, LLVMValueRef after) const {
  std::vector<LLVMMetadataRef> own, others;
  for (size_t i = 0; i < tensors_.size(); ++i) (tensors_[i].first == tensor ? own : others).push_back(scopes_[i]);
  for (auto* at = LLVMGetLastInstruction(code_.here()); at != after; at = LLVMGetPreviousInstruction(at)) {
    if (LLVMIsALoadInst(at) == nullptr && LLVMIsAStoreInst(at) == nullptr) continue;
    code_.annotate(at, "alias.scope", own);
    code_.annotate(at, "noalias", others);
  }
}

Value Proof::emit(Node step, const std::vector<Value>& operands) const {
  if (step.is(ops::check_overflow)) return operands[0];
  const Memory& memory = std::ranges::find(tensors_, step.operand(0), &std::pair<Node, Memory>::first)->second;
  Ssa offset = code_.integer(0);
  for (size_t axis = 0; axis < memory.dims.size(); ++axis) {
    offset = offset + operands[first_index(step) + axis].word * memory.strides[axis];
  }
  const Ssa address = code_.element(memory.data, memory.dtype, offset);
  if (address != memory.data && LLVMIsAGetElementPtrInst(address.raw()) != nullptr) LLVMSetIsInBounds(address.raw(), 1);
  LLVMValueRef before = LLVMGetLastInstruction(code_.here());
  Value result{step.type()};
  if (step.is(ops::read_element)) {
    result = {step.type(), Form::Scalar, code_.load_elements(memory.dtype, address)};
  } else {
    code_.store_elements(operands[1].word, address);
  }
  mark_access(step.operand(0), before);
  return result;
}

}  // namespace graft::native
