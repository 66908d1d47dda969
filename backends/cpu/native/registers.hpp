// Where the values of a routine live while it passes between the interpreter and native code.
#pragma once

#include <graft/ops.hpp>
#include <optional>

#include "survey.hpp"

namespace graft::native {

/// A register holds one GraftValue. The result has the first, and the parameters have the next ones.
struct Registers {
  static constexpr uint32_t k_result = 0;

  std::unordered_map<Node, uint32_t> numbers;
  uint32_t count = 0;
  /// For each block, the values that it or a later block reads before they are set again.
  std::vector<Nodes> live_in;
};

/// The value that a step sets.
inline Node target_of(Node step) { return step.is(ops::assign) ? step.operand(0) : step; }
/// The values and constants that a step reads.
inline Range<Node> sources_of(Node step) { return step.operands().drop(step.is(ops::assign) ? 1 : 0); }

/// Gives nothing if a value is live where it does not exist. That happens where functions return by `label_switch`,
/// since the stream then has paths that no run takes.
std::optional<Registers> assign_registers(const Routine& routine);

}  // namespace graft::native
