// 3x3 convolutions with a quarter of the multiplications, by Winograd's F(4x4, 3x3).
#pragma once

#include "convolution.hpp"

namespace graft::cpu {

/// Whether the method applies and is faster. Only the sizes of the convolution are looked at.
bool suits_winograd(const Convolution& convolution);

/// The transformed weights of a convolution that suits. They take four times the memory of the plain ones.
class WinogradWeights {
 public:
  WinogradWeights(const Convolution& convolution, int threads);

  /// Returns false, and leaves the output undefined, if a value is not finite: the transforms would spread it to
  /// pixels whose windows do not hold it.
  bool convolve(const Convolution& convolution, int threads) const;

 private:
  /// For each of the 36 positions of a tile, the panels of a matrix [input channels, output channels].
  AlignedBytes panels_;
};

}  // namespace graft::cpu
