// Finds out which of the lists and dicts inside an argument a call changes.
#pragma once

#include "core/runtime/heap.hpp"

namespace graft::host {

/// A list with two items for each container: the container, and a list of the items that it has now.
GraftValue watch_containers(Heap& heap, const GraftValue& argument);

/// Replaces each such list of items by a bool, which says whether the container has others by now.
void note_changes(Heap& heap, const GraftValue& watch);

}  // namespace graft::host
