// Reads the bounds of a Slice as a common value plus constants.
#include "slices.hpp"

#include <graft/shape.hpp>

#include "../ops/flow.hpp"

namespace graft::onnx {
namespace {

constexpr OpName k_add("onnx.Add"), k_cast("onnx.Cast"), k_concat("onnx.Concat"), k_identity("onnx.Identity"),
    k_reshape("onnx.Reshape"), k_slice("onnx.Slice"), k_unsqueeze("onnx.Unsqueeze");

/// Bounds the search, whose cost could otherwise grow with the number of paths through the graph.
constexpr int k_max_depth = 4;
constexpr size_t k_max_parts = 16;

/// A larger one is no offset but an open end.
std::optional<int64_t> small_constant(Node node) {
  const auto values = node.is_constant() ? known_elements(node.type()) : std::nullopt;
  const bool is_small = values && values->size() == 1 && values->front() > -INT16_MAX && values->front() < INT16_MAX;
  return is_small ? std::optional(values->front()) : std::nullopt;
}

struct Bound {
  Node base;
  int64_t offset = 0;
};

Bound bound_of(Node node) {
  int64_t offset = 0;
  for (int step = 0; step < k_max_depth && node.is_application() && !node.operands().empty(); ++step) {
    if (node.is(k_unsqueeze, k_reshape, k_identity)) {
      node = node.operand(0);
      continue;
    }
    if (!node.is(k_add) || node.operands().size() != 2) break;
    const size_t constant = small_constant(node.operand(0)) ? 0 : 1;
    if (!small_constant(node.operand(constant))) break;
    offset += *small_constant(node.operand(constant));
    node = node.operand(1 - constant);
  }
  return {node, offset};
}

std::optional<int64_t> slice_length(Node slice) {
  const Nodes inputs = slice.operands();
  if (inputs.size() < 3) return std::nullopt;
  if (inputs.size() > 4 && !inputs[4].type().is(Kind::None) && small_constant(inputs[4]) != 1) return std::nullopt;
  const Bound start = bound_of(inputs[1]);
  const Bound stop = bound_of(inputs[2]);
  const int64_t length = stop.offset - start.offset;
  return start.base == stop.base && length > 0 && length <= GRAFT_MAX_RANK ? std::optional(length) : std::nullopt;
}

Node rebuilt(const Builder& builder, Node shape, int depth) {
  if (shape.is(k_slice)) {
    const auto length = slice_length(shape);
    return length ? untyped_onnx(builder, "sliced_shape", {shape}, {{"size", *length}}) : shape;
  }
  const Nodes given = shape.is(k_concat, k_cast) ? Nodes(shape.operands()) : Nodes();
  if (depth == k_max_depth || given.size() > k_max_parts) return shape;
  Nodes parts;
  for (const Node part : given) parts.push_back(rebuilt(builder, part, depth + 1));
  return parts == given ? shape : builder.clone(shape, parts);
}

}  // namespace

Node with_slice_lengths(const Builder& builder, Node shape) { return rebuilt(builder, shape, 0); }

}  // namespace graft::onnx
