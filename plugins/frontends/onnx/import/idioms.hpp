// Recognizes groups of nodes that tools write for one operation.
#pragma once

#include <graft/builder.hpp>

namespace graft::onnx {

/// ONNX's version converter writes a Softmax of an old opset as `Reshape(Softmax(Flatten(x)), Shape(x))`, which hides
/// attention from the passes. Given the inputs of such a Reshape, this is the Softmax as it was, and else no node.
Node original_softmax(const Builder& builder, const Nodes& inputs);

}  // namespace graft::onnx
