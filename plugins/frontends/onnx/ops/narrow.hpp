// Stored integers of 2 and 4 bits, for which graft has no element type.
//
// They travel as a constant record "narrow"(the values in 8 bits), so that graphs and functions can pass them on.
// DequantizeLinear looks only at their values and takes the record apart. Any other operation refuses it.
#pragma once

#include "operation.hpp"

namespace graft::onnx {

Type narrow_record(Type widened);

/// The node as its lowering may see it.
Operation without_narrow_records(const Table::Row& row, const Operation& op);

}  // namespace graft::onnx
