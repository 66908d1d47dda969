// Chooses an order of nodes in which few values are alive at once.
//
// Tools that rewrite a model often sort its nodes level by level. Parallel branches then advance in turns, so all their
// values are in memory together, and none is still in the cache when it is used.
#pragma once

#include <cstddef>
#include <vector>

namespace graft::onnx {

/// A node, which is known by its position in a valid order.
struct Step {
  /// The steps whose results it uses, each once.
  std::vector<size_t> sources;
  /// Whether it computes on inputs of the graph. Other values are folded, and do not count.
  bool is_variable = false;
  /// Whether its result is small whatever it reads, so that it should not keep that alive.
  bool is_small = false;
  /// Whether it must keep its order among the others of that kind.
  bool has_effect = false;
};

/// The positions in a valid order. That is the given one, unless another needs clearly fewer values at once.
std::vector<size_t> frugal_order(const std::vector<Step>& steps);

}  // namespace graft::onnx
