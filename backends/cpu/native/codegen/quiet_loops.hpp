// Finds the loops in which no array moves in memory, so that addresses can be computed once, before the loop. Finding
// them here costs far less compile time than the passes of LLVM that would find some of them.
//
// An array moves when it is written while a snapshot of it, a loaded value, is alive.
#pragma once

#include <graft/analysis/induction.hpp>

namespace graft::native {

/// An innermost loop that takes no snapshot. Its header is the first of its blocks.
struct QuietLoop : Loop {
  /// The tensors that are the same on every turn and whose elements stay in place.
  Nodes steady;
  /// Those of them that it may write.
  std::unordered_set<Node> written;
};

std::vector<QuietLoop> find_quiet_loops(Module module, const Blocks& blocks);

/// Whether the step works on its operands' elements in place, with little else to do.
bool touches_elements(Node step);

}  // namespace graft::native
