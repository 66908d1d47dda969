#include "support/components.hpp"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>

namespace graft {

std::vector<std::vector<size_t>> components(size_t vertex_count, const std::vector<std::pair<size_t, size_t>>& edges) {
  if (vertex_count == 0) return {};
  const boost::compressed_sparse_row_graph<> graph(boost::edges_are_unsorted_multi_pass, edges.begin(), edges.end(),
                                                   vertex_count);
  std::vector<size_t> number(vertex_count);
  std::vector<std::vector<size_t>> members(boost::strong_components(
      graph, boost::make_iterator_property_map(number.begin(), get(boost::vertex_index, graph))));
  for (size_t vertex = 0; vertex < vertex_count; ++vertex) members[number[vertex]].push_back(vertex);
  return members;
}

}  // namespace graft
