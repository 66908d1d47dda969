// Convolutions of contiguous, channel-first arrays of float, as matrix products.
//
// The weights are the left operand, which the product reads where it lies. So they need no copy and no layout of their
// own, and neither do the images: the vectors run along the pixels.
#pragma once

#include "matrix_product.hpp"
#include "window.hpp"

namespace graft::cpu {

/// No size is zero. The channel counts are those of one group.
struct Convolution {
  Index batch = 1;
  Index groups = 1;
  Index input_channels = 1;
  Index output_channels = 1;
  Window window;
  const float* input = nullptr;
  const float* weights = nullptr;
  float* output = nullptr;
  /// Applied to the input before it is padded.
  UnaryFunction input_activation;
  /// Rows are output channels, over all groups. The residual has the shape of the output; its stride is not used.
  Epilogue<float> epilogue;

  /// The epilogue from an output plane on, counted through the whole batch.
  Epilogue<float> epilogue_from(Index plane, Index pixels) const {
    const Index channel = plane % (groups * output_channels);
    Epilogue<float> part = epilogue;
    part.residual_row_stride = pixels;
    if (part.residual != nullptr) part.residual += (plane - channel) * pixels;
    return part.from(channel, 0);
  }
};

/// The weights are [groups, output_channels, input_channels, taps].
void convolve(const Convolution& convolution, int threads);

/// Only the epilogue of a convolution, applied to an image [batch, channels, pixels].
void map_channels(const Epilogue<float>& epilogue, Index batch, Index channels, Index pixels, const float* input,
                  float* output, int threads);

/// The adjoint: the window is that of the convolution from this one's output to its input, and the weights are
/// [groups, input_channels, output_channels, taps].
void convolve_transposed(const Convolution& convolution, int threads);

}  // namespace graft::cpu
