// The streams of a module that may become native code.
#pragma once

#include <graft/analysis/control_flow.hpp>

namespace graft::native {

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

}  // namespace graft::native
