// Finds the tensors that may be written, makes them mutable, and reads them through `load`.
#pragma once

#include <graft/ir.hpp>

namespace graft::specializer {

void mark_mutable_tensors(Module module);

}  // namespace graft::specializer
