// Dequantizes stored weights in one pass.
//
// Folding the formula step by step would make four copies of a model's weights, each four times their size, and keep
// them all until the specializer ends.
#pragma once

#include "value.hpp"

namespace graft::onnx {

/// The constant `(x - zero_point) * scale` in f32, or none unless x is a constant of bytes, the scale one of f32 and
/// the zero point one of i32. The parameters must broadcast to x.
Node dequantized_constant(const Value& x, const Value& scale, const Value& zero_point);

}  // namespace graft::onnx
