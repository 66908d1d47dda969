// The passes that fit a program to what a device's kernels declare.
#pragma once

#include <graft/plugin.hpp>

namespace graft::device_planning {

Outcome widen_halves(Module module, Attr options);
Outcome assign_layouts(Module module, Attr options);
Outcome assign_streams(Module module, Attr options);

/// Replaces the uses of a node's value. Tokens, and `except`, go on using the node itself.
inline void redirect_uses(Node node, Node to, Node except) {
  for (const Node user : node.users()) {
    if (user == except || user.is_token()) continue;
    Nodes operands = user.operands();
    std::replace(operands.begin(), operands.end(), node, to);
    user.set_operands(operands);
  }
}

/// Erases those of the nodes that nothing uses.
inline void erase_unused(const Nodes& nodes) {
  for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
    if (node->use_count() == 0) node->erase();
  }
}

}  // namespace graft::device_planning
