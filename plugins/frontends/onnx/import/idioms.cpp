// Looks at untyped nodes, which are still ONNX's operations.
#include "idioms.hpp"

namespace graft::onnx {
namespace {

bool is_unary(Node node, std::string_view name) {
  return node.is_application() && node.op() == node.module().op(name) && node.inputs().size() == 1;
}

}  // namespace

Node original_softmax(const Builder& builder, const Nodes& inputs) {
  constexpr int64_t k_last_flattening_opset = 12;
  if (inputs.size() != 2) return {};
  const Node softmax = inputs[0];
  const Node shape = inputs[1];
  if (!(is_unary(softmax, "onnx.Softmax") || is_unary(softmax, "onnx.LogSoftmax")) || !is_unary(shape, "onnx.Shape") ||
      shape.attr("start") || shape.attr("end"))
    return {};
  const Node flat = softmax.operand(0);
  const int64_t axis = softmax.attr("axis").integer(1);
  if (!is_unary(flat, "onnx.Flatten") || flat.operand(0) != shape.operand(0) || (axis != 1 && axis != -1)) return {};
  const Attr attrs = softmax.attrs()
                         .with("opset", k_last_flattening_opset)
                         .with("axis", flat.attr("axis").integer(1))
                         .with("flattened", true);
  return builder.create(softmax.op(), {flat.operand(0)}, attrs, builder.module().any_type());
}

}  // namespace graft::onnx
