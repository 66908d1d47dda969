#include <graft/ops.hpp>

#include "phases.hpp"

namespace graft::simplifier {
namespace {

/// Whatever waited for a dead node waits for its operands instead, so no order is lost.
void wait_for_operands(Node waiter, Node dead) {
  Nodes awaited = waiter.operands();
  if (std::erase(awaited, dead) == 0) return;
  for (const Node operand : dead.operands()) {
    if (operand.is_application() && std::find(awaited.begin(), awaited.end(), operand) == awaited.end())
      awaited.push_back(operand);
  }
  waiter.set_operands(awaited);
}

/// Constants and parameters are ready from the start.
bool erase_needless_waits(Node waiter) {
  Nodes operands = waiter.operands();
  const auto end = std::remove_if(operands.begin() + 1, operands.end(),
                                  [&](Node awaited) { return !awaited.is_application() || awaited == operands[0]; });
  if (end == operands.begin() + 1) {
    waiter.replace(operands[0]);
    return true;
  }
  if (end != operands.end()) waiter.set_operands({operands.begin(), end});
  return end != operands.end();
}

}  // namespace

bool erase_dead_nodes(Function function) {
  const auto only_waits = [&](Node user) { return user.is(ops::update_state); };
  bool changed = false;
  for (Node node = function.terminator().previous(); node;) {
    const Node visited = std::exchange(node, node.previous());
    if (visited.effects().observable() || (visited.is_token() && visited.use_count() != 0)) continue;
    // The next node is the usual user, which saves listing them.
    const Range<Node> nearby = visited.next().operands();
    if (!only_waits(visited.next()) && std::count(nearby.begin(), nearby.end(), visited) != 0) continue;
    const Nodes users = visited.users();
    if (!std::all_of(users.begin(), users.end(), only_waits)) continue;
    for (const Node waiter : users) wait_for_operands(waiter, visited);
    visited.erase();
    changed = true;
  }
  for (Node node = function.terminator().previous(); node;) {
    const Node visited = std::exchange(node, node.previous());
    if (visited.is(ops::update_state, ops::depend)) changed |= erase_needless_waits(visited);
  }
  return changed;
}

}  // namespace graft::simplifier
