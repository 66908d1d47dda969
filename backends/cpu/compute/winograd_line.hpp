// Convolutions along one axis with 3, 5 or 7 taps and any dilation, by Winograd's F(4, taps). Four outputs take
// taps + 3 multiplications instead of 4 * taps.
#pragma once

#include "convolution.hpp"

namespace graft::cpu {

/// Whether the method applies and is faster. Only the sizes of the convolution are looked at.
bool suits_winograd_line(const Convolution& convolution);

/// The transformed weights of a convolution that suits. They take at most twice the memory of the plain ones.
class WinogradLineWeights {
 public:
  explicit WinogradLineWeights(const Convolution& convolution);

  /// Returns false, and leaves the output undefined, if a value is not finite: the transforms would spread it to
  /// outputs whose windows do not hold it.
  bool convolve(const Convolution& convolution, int threads) const;

 private:
  /// For each group of output channels and each point of a tile, the panels of a matrix [inputs, outputs].
  AlignedBytes panels_;
};

}  // namespace graft::cpu
