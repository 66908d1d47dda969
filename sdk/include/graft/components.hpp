// The strongly connected components of a graph whose vertices are numbered from 0.
#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

namespace graft {

/// The successors of each vertex.
using Adjacency = std::vector<std::vector<size_t>>;

/// Each component comes after those that it reaches. Tarjan's algorithm, with a stack of its own.
inline std::vector<std::vector<size_t>> strong_components(const Adjacency& graph) {
  struct Visit {
    size_t vertex;
    size_t depth;  // of the vertex in `open`
    size_t edge = 0;
  };
  constexpr size_t k_unseen = 0;
  constexpr size_t k_done = ~size_t{0};
  std::vector<std::vector<size_t>> components;
  std::vector<size_t> lowest(graph.size(), k_unseen);
  std::vector<size_t> open;
  std::vector<Visit> path;
  const auto enter = [&](size_t vertex) {
    open.push_back(vertex);
    lowest[vertex] = open.size();
    path.push_back({vertex, open.size()});
  };
  for (size_t root = 0; root < graph.size(); ++root) {
    if (lowest[root] == k_unseen) enter(root);
    while (!path.empty()) {
      Visit& visit = path.back();
      if (visit.edge < graph[visit.vertex].size()) {
        const size_t next = graph[visit.vertex][visit.edge];
        if (lowest[next] == k_unseen) {
          enter(next);
        } else {
          lowest[visit.vertex] = std::min(lowest[visit.vertex], lowest[next]);
          ++visit.edge;
        }
        continue;
      }
      if (lowest[visit.vertex] == visit.depth) {
        components.emplace_back(open.begin() + static_cast<std::ptrdiff_t>(visit.depth - 1), open.end());
        open.resize(visit.depth - 1);
        for (const size_t member : components.back()) lowest[member] = k_done;
      }
      path.pop_back();
    }
  }
  return components;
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
