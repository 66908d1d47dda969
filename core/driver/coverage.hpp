// Whether the backends of a pipeline have kernels for its primitives: the operations that cannot be expanded into
// others, and that the host does not run itself.
#pragma once

#include "core/driver/pipeline.hpp"

namespace graft::host {

/// A backend of `registry` that works in the host's memory and has kernels for more of the pipeline's primitives than
/// all the pipeline's backends together. Empty if there is none.
std::string find_fuller_backend(const Pipeline& pipeline, const Registry& registry);

/// Refuses a pipeline if a plugin that it does not load has such a backend. It loads every plugin on the path.
void check_coverage(const Pipeline& pipeline);

}  // namespace graft::host
