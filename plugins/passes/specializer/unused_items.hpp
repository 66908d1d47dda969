// Finds the items of tuples that nothing reads, across calls and containers.
#pragma once

#include <graft/ir.hpp>

namespace graft::specializer {

/// Replaces them by None, and erases the work that computed them.
void remove_unused_items(Module module);
/// Only lists their positions in the note `unused` of the nodes that make the tuples.
void mark_unused_items(Module module);

}  // namespace graft::specializer
