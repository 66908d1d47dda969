// What keeps an output of Winograd's methods a function of the inputs under its window alone, to the bit.
//
// The first condition is the choice of method. F(2, 3) and F(2, 2) give two neighbouring outputs, and build each from
// its own window only. Larger tiles, such as F(4, 3), add inputs from outside the window and subtract them again, which
// leaves their rounding errors behind. The two functions here see to the rest.
#pragma once

#include "convolution.hpp"

namespace graft::cpu {

/// Whether some filter leaves a tap out, as a causal mask does, by being zero there in every input channel. The input
/// under such a tap would cancel only up to rounding, so these filters need the direct method.
bool has_masked_taps(const Convolution& convolution);

/// Runs `method`, which returns whether all its sums were finite. Its differences turn an infinity into a NaN, so each
/// output whose sum was not finite is taken from the direct method. All other outputs keep their bits.
void convolve_and_mend(const Convolution& convolution, int threads, FunctionRef<bool(const Convolution&)> method);

}  // namespace graft::cpu
