// Strongly connected components. Boost.Graph's headers are slow to compile, so they stay behind this one.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace graft {

/// The vertices of each component. Every edge stays in its component or goes to an earlier one.
std::vector<std::vector<size_t>> components(size_t vertex_count, const std::vector<std::pair<size_t, size_t>>& edges);

}  // namespace graft
