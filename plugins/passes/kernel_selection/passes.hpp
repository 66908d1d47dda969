// The passes of this plugin.
#pragma once

#include <graft/plugin.hpp>

namespace graft::kernel_selection {

Outcome decompose(Module module, Attr options);
Outcome select_kernels(Module module, Attr options);

}  // namespace graft::kernel_selection
