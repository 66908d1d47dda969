// Inputs whose length decides a rank or a number of steps, where the types do not fix that length.
//
// Where only one length can be right, it is checked at run time. Otherwise the node is lowered once for each length,
// in a branch, and results of different ranks meet as a union.
#pragma once

#include "operation.hpp"

namespace graft::onnx {

/// Thrown by a lowering that needs the size of an axis of an input, and caught by `lower`.
struct OpenSize {
  size_t input;
  int64_t axis;
  int64_t most;
};

/// The outputs of the node, from one branch for each size.
Nodes branch_on_size(const Table::Row& row, const Operation& op, const OpenSize& open);

/// The value with a fixed size along the axis. `role` names it in the error for another size.
Value with_size(const Value& x, int64_t axis, int64_t size, std::string_view role);

}  // namespace graft::onnx
