// Lets `same_nan` tell the NaNs that reach it apart.
#pragma once

#include <graft/ir.hpp>

namespace graft::specializer {

void give_nans_identity(Module module);

}  // namespace graft::specializer
