// Random nodes with a `seed`. Each has a stream of its own, whose state in the instance is its *turn*: how often the
// node has run. The numbers are a function of the seed and the turn alone.
#pragma once

#include "operation.hpp"

namespace graft::onnx {

/// Whether a node of this type draws from a stream of its own.
bool has_own_stream(std::string_view type, Attr attributes, const Nodes& inputs);

class RandomStreams {
 public:
  /// Starts a stream for a node, and returns its untyped inputs with the turn where the lowering expects it.
  Nodes with_turn(const Builder& builder, Nodes inputs);

 private:
  Function initializer_;
  int64_t count_ = 0;
};

}  // namespace graft::onnx
