// State tokens.
//
// To insert an effect after a node, build it with Builder::after and without tokens, and declare that the pass
// destroys "effects-known monadic". Running find-side-effects and convert-monads again then threads it, through the
// callers too.
#pragma once

#include "ir.hpp"
#include "ops/structural.hpp"

namespace graft {

inline constexpr std::string_view k_memory_token = "memory";
inline constexpr std::string_view k_io_token = "io";

/// The node of that token type, or none.
inline Node find_token(Range<Node> nodes, Type token) {
  const auto found = std::find_if(nodes.begin(), nodes.end(), [&](Node node) { return node.type() == token; });
  return found != nodes.end() ? *found : Node();
}

/// Removes all tokens, which makes each function's list the order of its effects. Says whether there were any.
inline bool erase_tokens(Module module) {
  bool changed = false;
  for (const Function function : module.functions()) {
    for (Node node = function.terminator().previous(); node;) {
      const Node visited = std::exchange(node, node.previous());
      if (visited.tokens().empty() && !visited.is_token() && !visited.is(ops::depend)) continue;
      changed = true;
      if (visited.is_token()) {
        visited.erase();
      } else if (visited.is(ops::depend)) {
        visited.replace(visited.operand(0));
      } else {
        visited.set_operands(visited.inputs());
      }
    }
    Nodes parameters = function.parameters();
    if (std::erase_if(parameters, [](Node parameter) { return parameter.is_token(); }) == 0) continue;
    function.set_parameters(parameters);
    changed = true;
  }
  return changed;
}

}  // namespace graft
