// The control flow of a module's label streams, and which of it may run many times.
#pragma once

#include <graft/ir.hpp>
#include <unordered_map>

namespace graft::native {

struct BasicBlock {
  /// Without the label_set. It ends in a jump, a return or a step of type `never`, or else falls through.
  Nodes steps;
  /// In the order of the labels of the last step.
  std::vector<size_t> successors;
  size_t predecessor_count = 0;
  /// In a loop or a recursion, or called from one. All other blocks are cold: they run once per call of the entry.
  bool hot = false;
};

/// Blocks that can be reached from the first, in reverse postorder.
using Blocks = std::vector<BasicBlock>;

struct Routine {
  Function function;
  Blocks blocks;
  bool recursive = false;
};

struct Survey {
  std::vector<Routine> routines;
  /// The place of each function among the routines.
  std::unordered_map<Function, size_t> positions;
  bool recursive = false;
  /// Why native code cannot run the module or would gain nothing; empty if it should.
  std::string objection;

  size_t position_of_callee(Node call) const { return positions.at(call.operand(0).type().function()); }
};

Survey survey(Module module);

/// The positions of the blocks that can be reached from the first, in reverse postorder.
std::vector<size_t> reverse_postorder(const Blocks& blocks);

}  // namespace graft::native
