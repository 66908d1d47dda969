// The control flow of a module's label streams, and which of it may run many times.
#pragma once

#include <graft/ir.hpp>

namespace graft::native {

struct BasicBlock {
  /// Without the label_set. It ends in a jump, a return or a step of type `never`, or else falls through.
  Nodes steps;
  /// In the order of the labels of the last step.
  std::vector<size_t> successors;
  size_t predecessor_count = 0;
  /// In a loop or a recursion, or called from one.
  bool hot = false;
};

struct Routine {
  Function function;
  /// The function's place in the module.
  size_t position = 0;
  /// Those that can be reached, in reverse postorder.
  std::vector<BasicBlock> blocks;
  bool recursive = false;
};

struct Survey {
  std::vector<Routine> routines;
  size_t step_count = 0;
  bool recursive = false;
  /// Why native code cannot run the module or would gain nothing; empty if it should.
  std::string objection;
};

Survey survey(Module module);

/// The result of code generation.
struct Compilation {
  /// A relocatable ELF file.
  std::string object;
  /// The nodes of the table of links.
  Nodes links;
  /// The sum of the variables of all functions.
  size_t stack_bytes = 0;
};

/// The one function of the library that holds the code generator. It reports failures as a plugin's callback does.
using GenerateCode = GraftStatus(Module module, const Survey& survey, bool profile, Compilation& compilation);

}  // namespace graft::native
