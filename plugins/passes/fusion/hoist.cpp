// Moves tensor operations whose operands a loop never changes to a new function before the loop.
//
//   function @loop(%i, %w) {                  function @loop.before(%i, %w) {
//     %0 = exp(%w) : f32[8]            =>       %0 = exp(%w) : f32[8]
//     ...                                       %1 = call(@loop, %i, %w, %0)
//
// Each function of the loop gains a parameter for each moved value. That value is computed even if the loop would not
// have needed it, so only operations without any effect move, and only if their result is of a bounded size.
#include <graft/analysis/induction.hpp>
#include <graft/clone.hpp>

#include "passes.hpp"

namespace graft::fusion {
namespace {

constexpr size_t k_deepest_nest = 8;
constexpr size_t k_most_moved_values = 16;
constexpr int64_t k_most_elements = int64_t{1} << 22;

void continue_with(Function function, Function target, Nodes arguments, Location location) {
  arguments.insert(arguments.begin(), target.value());
  const Builder builder(function, location);
  builder.finish(builder.create(ops::call, arguments, {}, target.result_type(), target.effects()));
}

/// It may have one symbolic dimension, which is no larger than an input.
bool is_bounded(Type type) {
  int64_t count = 1;
  size_t symbols = 0;
  for (const int64_t size : type.dims()) {
    if (size == k_unknown_dim || size > k_most_elements) return false;
    symbols += is_symbol(size) ? 1 : 0;
    count *= is_symbol(size) ? 1 : size;
    if (count > k_most_elements) return false;
  }
  return symbols <= 1;
}

/// A view, a copy or a filling is better fused into its users.
bool is_worth_moving(Node node) {
  if (node.op().has(GRAFT_OP_VIEW)) return node.is(ops::transpose) && is_tiny(node.type());
  return node.type().is_tensor() && node.type().rank() > 0 && !node.is(ops::full, ops::copy);
}

class Hoister {
 public:
  explicit Hoister(const LoopBody& loop) : loop_(loop) {}

  bool hoist() {
    const Nodes entries = loop_.entries();
    const Nodes moved = entries.empty() ? Nodes() : choose_values();
    if (moved.empty()) return false;
    const Function header = loop_.header();
    const Function before = function_like(header, ".before");
    Nodes arguments = before.parameters();
    const std::unordered_map<Node, Node> copies = copy_to(before, moved);
    for (const Node node : moved) arguments.push_back(copies.at(node));
    for (const Node call : entries) redirect(call, [&](Function target) { return target == header ? before : target; });
    continue_with(before, header, arguments, header.result().location());
    for (const Function function : loop_.functions()) pass_along(function, moved);
    for (auto node = invariant_.rbegin(); node != invariant_.rend(); ++node) {
      if (node->use_count() == 0) node->erase();
    }
    return true;
  }

 private:
  Nodes choose_values() {
    std::unordered_set<Node> steady;
    const auto is_steady = [&](Node node) { return steady.contains(node) || loop_.is_invariant(node); };
    for (const Node node : loop_.steps()) {
      const bool plain = !node.op().has(GRAFT_OP_STRUCTURAL) || node.is(ops::tuple, ops::item);
      if (!plain || !node.effects().empty() || !is_bounded(node.type()) || node.type().is_mutable()) continue;
      if (!std::all_of(node.operands().begin(), node.operands().end(), is_steady)) continue;
      steady.insert(node);
      invariant_.push_back(node);
    }
    Nodes chosen;
    std::unordered_set<Node> stays;
    for (auto node = invariant_.rbegin(); node != invariant_.rend(); ++node) {
      const Nodes users = node->users();
      if (std::all_of(users.begin(), users.end(), [&](Node n) { return steady.contains(n) && !stays.contains(n); }))
        continue;
      if (is_worth_moving(*node) && chosen.size() < k_most_moved_values) {
        chosen.push_back(*node);
      } else {
        stays.insert(*node);
      }
    }
    return chosen;
  }

  std::unordered_map<Node, Node> copy_to(Function before, const Nodes& moved) const {
    std::unordered_set<Node> needed(moved.begin(), moved.end());
    for (auto node = invariant_.rbegin(); node != invariant_.rend(); ++node) {
      if (needed.contains(*node)) needed.insert(node->operands().begin(), node->operands().end());
    }
    std::unordered_map<Node, Node> copies;
    for (size_t i = 0; i < before.parameters().size(); ++i)
      copies.emplace(loop_.header().parameter(i), before.parameter(i));
    for (const Node node : invariant_) {
      if (!needed.contains(node)) continue;
      Nodes operands = node.operands();
      for (Node& operand : operands) {
        operand = loop_.origin(operand);
        if (!operand.is_constant()) operand = copies.at(operand);
      }
      copies.emplace(node, Builder(before).clone(node, operands));
    }
    return copies;
  }

  /// All targets of a switch take the same arguments, so a way out of the loop gets a function that drops the values.
  void pass_along(Function function, const Nodes& moved) const {
    Nodes parameters;
    for (const Node node : moved) {
      parameters.push_back(function.add_parameter(node.type()));
      if (node.function() == function) node.replace_uses(parameters.back());
    }
    const Node call = function.result();
    const auto target_for = [&](Function target) {
      if (loop_.contains(target)) return target;
      const Function exit = function_like(target, ".after");
      continue_with(exit, target, exit.parameters(), call.location());
      for (const Node node : moved) exit.add_parameter(node.type());
      return exit;
    };
    redirect(call, target_for);
    parameters.insert(parameters.begin(), call.operands().begin(), call.operands().end());
    call.set_operands(parameters);
  }

  const LoopBody& loop_;
  /// In an order in which each follows its operands.
  Nodes invariant_;
};

}  // namespace

/// Outer loops come first, so that a value moves as far as it can in one step.
Outcome hoist(Module module, Attr /*options*/) {
  const ControlFlow flow(module);
  bool changed = false;
  for (const Loop& loop : find_loops(module, flow.blocks(), k_deepest_nest)) {
    if (loop.has_one_entry) changed |= Hoister(LoopBody(module, flow.blocks(), loop)).hoist();
  }
  return changed_if(changed);
}

}  // namespace graft::fusion
