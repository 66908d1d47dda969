// Gives each user of a large, cheap value its own copy of the formula, where that starts from much smaller arrays. Each
// copy then joins its user's group, and the large value is never stored:
//
//   %2 = subtract(%points, %means) : f64[5000,24,16]        %3 = reduce(subtract(%points, %means), 0)
//   %3 = reduce(%2, 0)                                =>    %4 = reduce(subtract(%points, %means), 2)
//   %4 = reduce(%2, 2)
#include <graft/fusion/group.hpp>
#include <graft/ops/gradients.hpp>

#include "passes.hpp"

namespace graft::fusion {
namespace {

/// Smaller arrays stay in the cache, where reading is as cheap as computing.
constexpr double k_least_elements = 1 << 16;
/// How many times larger than all its sources the value must be.
constexpr double k_least_growth = 4;
constexpr size_t k_longest_formula = 32;
constexpr double k_unknown_size = 64;

double size_of_value(Node node) {
  double count = 1;
  for (const int64_t size : node.type().dims()) count *= is_fixed(size) ? static_cast<double>(size) : k_unknown_size;
  return count;
}

bool is_cheap(Node node) {
  return node.is(ops::add, ops::subtract, ops::multiply, ops::negate, ops::abs, ops::minimum, ops::maximum, ops::select,
                 ops::equal, ops::not_equal, ops::less, ops::less_equal, ops::greater, ops::greater_equal, ops::is_nan,
                 ops::bit_and, ops::bit_or, ops::cast, ops::broadcast, ops::ad::scale) &&
         !node.type().is_mutable() && !node.effects().observable();
}

/// A snapshot that lived on to a later user could make a write copy its array.
bool is_snapshot(Node node) {
  while (node.op().has(GRAFT_OP_VIEW)) node = node.operand(0);
  return node.is(ops::load);
}

/// The cheap steps of the value's size that compute it, operands first. Empty if it is not worth repeating.
Nodes formula_of(Node value) {
  const double size = size_of_value(value);
  if (size < k_least_elements || !is_cheap(value)) return {};
  Nodes steps;
  std::unordered_set<Node> seen;
  double sources = 0;
  const auto visit = [&](const auto& self, Node node, size_t depth) -> void {
    if (!seen.insert(node).second) return;
    if (depth == k_longest_formula || !is_cheap(node) || size_of_value(node) < size) {
      sources += is_snapshot(node) ? size : size_of_value(node);
      return;
    }
    for (const Node operand : node.operands()) self(self, operand, depth + 1);
    steps.push_back(node);
  };
  visit(visit, value, 0);
  return steps.size() <= k_longest_formula && sources * k_least_growth <= size ? steps : Nodes();
}

/// Two arrays of zeros start from one `full`, and one of them would have to copy it.
bool repeat_filling(Node array) {
  const Node filling = array.operand(0);
  if (!filling.is(ops::full) || filling.use_count() > k_longest_formula || is_tiny(filling.type())) return false;
  if (std::ranges::count_if(filling.users(), [](Node user) { return user.is(ops::array); }) < 2) return false;
  array.set_operand(0, Builder::before(array).clone(filling, filling.operands()));
  return true;
}

}  // namespace

bool repeat_cheap_values(Function function) {
  bool changed = false;
  const Nodes body = function.body();
  for (auto user = body.rbegin(); user != body.rend(); ++user) {
    if (user->exists() && user->is(ops::array)) changed |= repeat_filling(*user);
    if (!user->exists() || !user->is(ops::reduce)) continue;
    const Nodes steps = formula_of(user->operand(0));
    // Even a formula that nothing shares moves here, since no group reaches past a write.
    if (steps.empty()) continue;
    std::unordered_map<Node, Node> copies;
    for (const Node step : steps) {
      Nodes operands = step.operands();
      for (Node& operand : operands) operand = copies.contains(operand) ? copies[operand] : operand;
      copies[step] = Builder::before(*user).clone(step, operands);
    }
    user->set_operand(0, copies.at(steps.back()));
    for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
      if (step->use_count() == 0) step->erase();
    }
    changed = true;
  }
  return changed;
}

}  // namespace graft::fusion
