// Strongly connected components, for plugins. Boost.Graph's headers are slow to compile, so they stay behind this one.
#pragma once

#include <graft/c/ir.h>

#include <span>

namespace graft::host {

/// Gives each vertex the number of its component. No edge leads to a higher number.
void number_components(std::span<const GraftEdge> edges, std::span<size_t> numbers);

}  // namespace graft::host
