// Cycles and reachability in a graph whose vertices are numbered from 0.
#pragma once

#include <algorithm>

#include "support/components.hpp"

namespace graft {

/// The successors of each vertex.
using Adjacency = std::vector<std::vector<size_t>>;

/// Each component comes after those that it reaches.
inline std::vector<std::vector<size_t>> strong_components(const Adjacency& graph) {
  std::vector<std::pair<size_t, size_t>> edges;
  for (size_t vertex = 0; vertex < graph.size(); ++vertex) {
    for (const size_t next : graph[vertex]) edges.emplace_back(vertex, next);
  }
  return components(graph.size(), edges);
}

/// Whether the component has an edge inside it.
inline bool is_cycle(const Adjacency& graph, const std::vector<size_t>& component) {
  const std::vector<size_t>& edges = graph[component.front()];
  return component.size() > 1 || std::find(edges.begin(), edges.end(), component.front()) != edges.end();
}

/// For each vertex, whether it lies on a cycle.
inline std::vector<bool> on_cycles(const Adjacency& graph) {
  std::vector<bool> marks(graph.size());
  for (const std::vector<size_t>& component : strong_components(graph)) {
    if (!is_cycle(graph, component)) continue;
    for (const size_t vertex : component) marks[vertex] = true;
  }
  return marks;
}

/// Also marks all that the marked vertices reach.
inline void spread(const Adjacency& graph, std::vector<bool>& marks) {
  std::vector<size_t> work;
  for (size_t vertex = 0; vertex < graph.size(); ++vertex) {
    if (marks[vertex]) work.push_back(vertex);
  }
  while (!work.empty()) {
    const size_t vertex = work.back();
    work.pop_back();
    for (const size_t next : graph[vertex]) {
      if (!marks[next]) work.push_back(next);
      marks[next] = true;
    }
  }
}

}  // namespace graft
