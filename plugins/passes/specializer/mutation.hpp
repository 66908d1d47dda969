// Finds the tensors that may be written, makes them mutable, and reads them through `load`.
#pragma once

#include <graft/ir.hpp>

namespace graft::specializer {

/// The tensors in `held_in_place` become mutable even if nothing writes them.
void mark_mutable_tensors(Module module, const Nodes& held_in_place);

}  // namespace graft::specializer
