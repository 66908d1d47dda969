// Converts stored weights in one pass.
//
// Folding a formula step by step would make a copy of a model's weights for each step, and keep them all until the
// specializer ends.
#pragma once

#include "value.hpp"

namespace graft::onnx {

/// The constant `(x - zero_point) * scale` in f32, or none unless x is a constant of bytes, the scale one of f32 and
/// the zero point one of i32. The parameters must broadcast to x.
Node dequantized_constant(const Value& x, const Value& scale, const Value& zero_point);

/// The transpose of one matrix of a stack, or none unless that is a constant of f32.
Node transposed_constant(const Value& stack, int64_t number);

/// Weights as `packed_matmul` takes them.
struct PackedWeights {
  Node bytes;
  int64_t bits;
  int64_t shift;  ///< What was added to each weight to make it unsigned.
};

/// Packs a constant matrix of bytes into 4 bits each if they fit, else into 8. The blocks lie along the axis `summed`,
/// and fill it.
PackedWeights packed_constant(const Value& matrix, int64_t summed, int64_t block);

// For constants of bytes.
bool fits_bits(const Value& constant, int64_t bits);
bool all_bytes_are(const Value& constant, int number);

}  // namespace graft::onnx
