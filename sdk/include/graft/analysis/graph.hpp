// Cycles, order and reachability in a graph whose vertices are numbered from 0.
#pragma once

#include "../ir.hpp"

namespace graft {

using Vertices = std::vector<size_t>;

/// The successors of each vertex.
using Adjacency = std::vector<Vertices>;

/// The largest sets of vertices that all reach each other. Each set is sorted, and comes after those that it reaches.
inline std::vector<Vertices> strong_components(Module module, const Adjacency& graph) {
  std::vector<GraftEdge> edges;
  for (size_t vertex = 0; vertex < graph.size(); ++vertex) {
    for (const size_t next : graph[vertex]) edges.push_back({vertex, next});
  }
  Vertices numbers(graph.size());
  GraftModule* host = module.raw();
  detail::check(host, host->api->graph_components(host, edges.data(), edges.size(), numbers.data(), numbers.size()));
  std::vector<Vertices> components(graph.empty() ? 0 : std::ranges::max(numbers) + 1);
  for (size_t vertex = 0; vertex < graph.size(); ++vertex) components[numbers[vertex]].push_back(vertex);
  return components;
}

/// Whether the component has an edge inside it.
inline bool is_cycle(const Adjacency& graph, const Vertices& component) {
  return component.size() > 1 || std::ranges::count(graph[component.front()], component.front()) != 0;
}

/// For each vertex, whether it lies on a cycle.
inline std::vector<bool> on_cycles(Module module, const Adjacency& graph) {
  std::vector<bool> marks(graph.size());
  for (const Vertices& component : strong_components(module, graph)) {
    if (!is_cycle(graph, component)) continue;
    for (const size_t vertex : component) marks[vertex] = true;
  }
  return marks;
}

/// Also marks all that the marked vertices reach.
inline void spread(const Adjacency& graph, std::vector<bool>& marks) {
  Vertices work;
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

inline Adjacency reversed(const Adjacency& graph) {
  Adjacency result(graph.size());
  for (size_t vertex = 0; vertex < graph.size(); ++vertex) {
    for (const size_t next : graph[vertex]) result[next].push_back(vertex);
  }
  return result;
}

/// The vertices that vertex 0 reaches, in an order in which only an edge that closes a cycle leads backwards.
inline Vertices reverse_postorder(const Adjacency& graph) {
  Vertices postorder;
  std::vector<bool> seen(graph.size());
  seen.at(0) = true;
  for (std::vector<std::pair<size_t, size_t>> path{{0, 0}}; !path.empty();) {
    auto& [vertex, edges_taken] = path.back();
    if (edges_taken == graph[vertex].size()) {
      postorder.push_back(vertex);
      path.pop_back();
    } else if (const size_t next = graph[vertex][edges_taken++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  return {postorder.rbegin(), postorder.rend()};
}

}  // namespace graft
