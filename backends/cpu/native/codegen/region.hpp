// Inline code for a step on tensors: a `fused` node, or one primitive.
#pragma once

#include "values.hpp"

namespace graft::native {

/// Whether inline code for the step would beat its kernel by enough to be worth compiling.
bool pays_inline(Node step, bool hot);

/// Launches the step's kernel wherever the inline code does not apply. It borrows the operands.
Value emit_region(Values& values, Node step, const std::vector<Value>& operands);

}  // namespace graft::native
