// Kernels for the structural operations that compute a value. Calls and jumps are the executors' own.
#pragma once

#include "core/runtime/linker.hpp"

#include "core/ir/registry.hpp"

namespace graft::host {

/// Its `prepare` takes the Linker in place of a backend's state.
const Defined<GraftKernelDefinition>& structural_kernel();

/// Whether the value belongs to the type, as far as can be seen from outside.
bool looks_like(const GraftValue& value, Type type, const GraftRecord* record);

}  // namespace graft::host
