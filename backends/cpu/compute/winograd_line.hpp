// Convolutions along one axis with any dilation, by Winograd's F(2, 3) and F(2, 2). The taps are split into groups of
// three and of two, for which two outputs take 4 multiplications instead of 6, and 3 instead of 4.
#pragma once

#include "convolution.hpp"

namespace graft::cpu {

/// Whether the method applies and is faster. Only the sizes of the convolution are looked at.
bool suits_winograd_line(const Convolution& convolution);

/// The transformed weights of a convolution that suits and has no masked taps. They take at most one and a half times
/// the memory of the plain ones.
class WinogradLineWeights {
 public:
  explicit WinogradLineWeights(const Convolution& convolution);

  void convolve(const Convolution& convolution, int threads) const;

 private:
  /// For each slice of output channels, the panels of a matrix [factors * input channels, output channels].
  AlignedBytes panels_;
};

}  // namespace graft::cpu
