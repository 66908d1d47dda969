// Turns one part of the plan into an LLVM function.
#pragma once

#include "../plan.hpp"
#include "facts.hpp"
#include "values.hpp"

namespace graft::native {

/// The facts are those of the part's routine.
void emit_part(Unit& unit, const Plan& plan, const Part& part, const IntegerFacts& facts);

}  // namespace graft::native
