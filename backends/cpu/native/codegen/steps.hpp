// The steps that neither jump nor call.
#pragma once

#include "values.hpp"

namespace graft::native {

/// Borrows the operands. `hot` says whether it may run many times.
Value emit_step(Values& values, Node step, const std::vector<Value>& operands, bool hot);

/// Whether a step on scalars is so cheap and harmless that it may run where its result is not wanted.
bool is_speculable(Node step);

/// Emits such a step. Where it would fail, it sets `failed` instead.
Value speculate_step(Node step, const std::vector<Value>& operands, Ssa& failed);

}  // namespace graft::native
