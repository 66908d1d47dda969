// 3x3 convolutions by Winograd's F(2x2, 3x3): four outputs take 16 multiplications instead of 36.
#pragma once

#include "convolution.hpp"

namespace graft::cpu {

/// Whether the method applies and is faster. Only the sizes of the convolution are looked at.
bool suits_winograd(const Convolution& convolution);

/// The transformed weights of a convolution that suits and has no masked taps. They take 16/9 of the plain ones'
/// memory.
class WinogradWeights {
 public:
  explicit WinogradWeights(const Convolution& convolution);

  void convolve(const Convolution& convolution, int threads) const;

 private:
  /// For each of the 16 positions of a tile, the panels of a matrix [input channels, output channels].
  AlignedBytes panels_;
};

}  // namespace graft::cpu
