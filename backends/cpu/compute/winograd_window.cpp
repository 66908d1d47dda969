// Both functions are for convolutions of one group.
#include "winograd_window.hpp"

#include <cmath>

namespace graft::cpu {

bool has_masked_taps(const Convolution& c) {
  const Index taps = c.window.taps();
  for (Index output = 0; output < c.output_channels; ++output) {
    const Matrix<const float> filter{c.weights + output * c.input_channels * taps, taps};
    Index masked = 0;
    for (Index tap = 0; tap < taps; ++tap) {
      Index input = 0;
      while (input < c.input_channels && filter(input, tap) == 0) ++input;
      masked += input == c.input_channels ? 1 : 0;
    }
    // A filter that is zero throughout stays so when it is transformed.
    if (masked > 0 && masked < taps) return true;
  }
  return false;
}

void convolve_and_mend(const Convolution& c, int threads, FunctionRef<bool(const Convolution&)> method) {
  if (method(c)) return;
  // An activation may have hidden which sums were not finite, so they are computed again without the epilogue.
  Convolution sums = c;
  sums.epilogue = {};
  method(sums);
  const Index pixels = c.window.outputs();
  const Index count = c.batch * c.output_channels * pixels;
  const Scratch<float> direct(count);
  sums.output = direct.data();
  convolve(sums, threads);
  for (Index at = 0; at < count; ++at) {
    if (!std::isfinite(c.output[at])) c.output[at] = direct[at];
  }
  for (Index plane = 0; plane < c.batch * c.output_channels; plane += c.output_channels) {
    apply_epilogue(c.epilogue_from(plane, pixels), c.output + plane * pixels, pixels, c.output_channels, pixels);
  }
}

}  // namespace graft::cpu
