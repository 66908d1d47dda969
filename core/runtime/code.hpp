// A module as flat steps over the registers of a frame. Graphs and label streams both load into this form.
#pragma once

#include <optional>

#include "core/runtime/linker.hpp"

namespace graft::host {

/// A register of the frame, or with k_constant set, a position among the constants.
using Operand = uint32_t;
inline constexpr Operand k_constant = 1U << 31;

enum class Opcode : uint8_t { Launch, Move, Share, Release, Goto, Switch, Push, Pop, Call, TailCall, Return };

struct Step {
  Opcode opcode;
  uint32_t target;  // the register of the result, the step to go to, or the position of a switch's table
  uint32_t first_operand;
  uint32_t operand_count;
  GraftLocation location;
  const GraftSite* site;
};

struct Routine {
  uint32_t first_step = 0;
  uint32_t register_count = 0;  // the parameters come first
  uint32_t parameter_count = 0;
};

struct Code {
  std::vector<Step> steps;
  std::vector<Operand> operands;
  std::vector<GraftValue> constants;
  std::vector<uint32_t> tables;   // for each switch, the number of targets and then their steps
  std::vector<Routine> routines;  // by function id
  uint32_t most_operands = 0;
};

Code load_code(Module module, Linker& linker, std::optional<uint64_t> random_order);

}  // namespace graft::host
