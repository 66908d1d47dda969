// The operations that the host itself defines; the IR reference lists them.
#pragma once

#include <graft/c/plugin.h>

namespace graft::host {

/// Has the form of a plugin's entry point.
GraftStatus define_structural_ops(GraftRegistry* registry);

}  // namespace graft::host
