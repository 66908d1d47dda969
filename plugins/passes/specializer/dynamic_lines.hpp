#pragma once

#include <graft/plugin.hpp>

namespace graft::specializer {

/// Puts the note `remark` on the first test of a type in each source line.
Outcome note_dynamic_lines(Module module, Attr options);

}  // namespace graft::specializer
