// Turns one part of the plan into an LLVM function.
#pragma once

#include "../plan.hpp"
#include "quiet_loops.hpp"
#include "values.hpp"

namespace graft::native {

void emit_part(Unit& unit, const Plan& plan, const Part& part, const Ranges& ranges);

}  // namespace graft::native
