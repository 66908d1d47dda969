// The data flow of a graph: what it takes from the graphs around it, and an order for its nodes.
#pragma once

#include <unordered_map>

#include "../file/model.hpp"

namespace graft::onnx {

class DataFlow {
 public:
  /// The names that a graph, or one inside it, uses but does not define.
  const Names& free_names(const Graph& graph);

  /// The nodes that the outputs need, and those of custom domains, which may have effects. Each follows what it uses,
  /// and otherwise they keep the order of the file, unless that wastes memory. Refuses a cycle, and a name that is
  /// defined twice.
  std::vector<const GraphNode*> order(const Graph& graph);

  /// The inputs of a node, and what its graphs capture.
  Names names_used_by(const GraphNode& node);

 private:
  std::unordered_map<const Graph*, Names> free_names_;
};

}  // namespace graft::onnx
