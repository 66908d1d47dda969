// Quantization followed by its inverse, which models in the QDQ format have between all their layers.
#pragma once

#include "matrix_product.hpp"

namespace graft::cpu {

/// The multiples of `scale` that an integer type can stand for. The other members count steps from the zero point.
struct QuantizationGrid {
  float scale;
  float lowest;
  float highest;
  float for_nan;
};

/// Moves each element to the nearest value of the grid, and then applies the epilogue's residual and activation.
void requantize(const QuantizationGrid& grid, const Epilogue<float>& epilogue, const float* input, float* output,
                Index count, int threads);

}  // namespace graft::cpu
