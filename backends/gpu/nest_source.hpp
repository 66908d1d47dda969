// Writes the kernels of a nest.
//
// Each takes the plan's tensors, then `outcome` unless it is Plain, then `log` if the nest has a tail, and then these
// words: for each spread loop its first counter and its number of turns; the position of the first turn in the log, and
// the length of that; the plan's words; and for each tensor its offset, its sizes and its strides.
//
// `outcome[0]` is set where a turn would fail. The tails leave the root's joins in the words after it.
#pragma once

#include "nest_plan.hpp"

namespace graft::gpu {

enum class NestKernel : uint8_t {
  Plain,    ///< For a run in which no check can fail, and no index counts from the end.
  Checked,  ///< For any other run.
  Tails,    ///< One thread, which runs the tails of all turns in order.
};

std::string write_nest(const Dialect& dialect, const loops::Analysis& analysis, const NestPlan& plan, NestKernel kind);

}  // namespace graft::gpu
