// The operation opencl.fused{steps}(inputs...), which stands for several primitives that run as one kernel.
#pragma once

#include <graft/ir.hpp>
#include <graft/ops.hpp>

namespace graft::opencl {

inline constexpr const char* k_fused = "opencl.fused";

struct Step {
  Application application;
  /// Positions among the inputs, followed by the steps.
  std::vector<int64_t> operands;
};

/// Those of a fused application; any other application is its own only step. Steps are elementwise operations and
/// gathers from inputs, and the last may be a reduction along axes that are an input.
std::vector<Step> steps_of(const Application& application);

inline bool is_gather(Op op) { return op.is(ops::gather, ops::gather_elements); }

}  // namespace graft::opencl
