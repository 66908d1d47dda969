// Finds slices such as `lengths[i : i + 1]` in a shape. No type can say how long they are, but the graph does.
#pragma once

#include <graft/builder.hpp>

namespace graft::onnx {

/// An untyped shape in which each such slice has its length fixed by a run-time check. Other users of the slice are
/// not affected, since for them it may well end early.
Node with_slice_lengths(const Builder& builder, Node shape);

}  // namespace graft::onnx
