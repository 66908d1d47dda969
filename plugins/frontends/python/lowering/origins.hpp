// Python words an error by what the program was doing: `a @ b` and `np.dot(a, b)` report one mismatch differently.
// So a program that can read the text of an error notes what stands at each of its places.
#pragma once

#include <graft/ir.hpp>

namespace graft::python {

/// Sets the module's attribute `k_origins`; see graft/ops/failures.hpp.
void note_origins(Module module);

}  // namespace graft::python
