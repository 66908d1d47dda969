// The functions that generated code calls.
#pragma once

namespace graft::native {

/// One of ours, or of the C library; null if there is none.
const void* find_support_function(const char* name);

}  // namespace graft::native
