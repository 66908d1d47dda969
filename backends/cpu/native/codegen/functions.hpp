// Turns each label stream into one LLVM function, and gives each entry a function that the executor can call.
#pragma once

#include "../survey.hpp"
#include "values.hpp"

namespace graft::native {

void emit_program(Unit& unit, const Survey& survey);

}  // namespace graft::native
