// Writes one typed function for each context that the roots reach.
#pragma once

#include "analysis.hpp"

namespace graft::specializer {

/// Replaces all functions of the module. Throws the first error that stands in reachable code.
void emit(Module module, Analysis& analysis, const std::vector<Context*>& roots);

}  // namespace graft::specializer
