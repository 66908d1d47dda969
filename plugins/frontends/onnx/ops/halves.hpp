// Models of 16-bit floats are computed in f32, and rounded only where a value leaves the arithmetic.
//
// Between operations, such a value travels as a record "unrounded"(the value in f32, its element type). The passes
// then see one graph of f32, and the element type is still known where it matters: at a Cast, at the end of a graph,
// and in a sequence. No lowering ever sees the record.
#pragma once

#include "operation.hpp"

namespace graft::onnx {

/// Lowers a node whose inputs may be unrounded, and whose outputs may then be so too. A lowering that gets
/// f32 in place of a 16-bit type finds that type in the attribute `half`.
Nodes lower_in_f32(const Table::Row& row, const Operation& op);

}  // namespace graft::onnx
