// Operations that tell one NaN object from another, which Python does when it compares the items of containers.
#pragma once

#include <graft/backend.hpp>

namespace graft::numpy {

void add_nan_identity(const Backend& reference);

}  // namespace graft::numpy
