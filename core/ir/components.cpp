#include "core/ir/components.hpp"

#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/strong_components.hpp>
#include <graft/error.hpp>

namespace graft::host {

void number_components(std::span<const GraftEdge> edges, std::span<size_t> numbers) {
  std::vector<std::pair<size_t, size_t>> pairs;
  for (const auto& [from, to] : edges) {
    if (std::max(from, to) >= numbers.size()) broken_contract("an edge names a vertex that the graph does not have");
    pairs.emplace_back(from, to);
  }
  if (numbers.empty()) return;
  const boost::compressed_sparse_row_graph<> graph(boost::edges_are_unsorted_multi_pass, pairs.begin(), pairs.end(),
                                                   numbers.size());
  boost::strong_components(graph, boost::make_iterator_property_map(numbers.begin(), get(boost::vertex_index, graph)));
}

}  // namespace graft::host
