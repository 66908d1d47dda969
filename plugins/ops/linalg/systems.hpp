// Complex linear systems, which need no LAPACK.
#pragma once

#include <graft/backend.hpp>

namespace graft::linalg {

void add_systems(const Plugin& plugin);

}  // namespace graft::linalg
