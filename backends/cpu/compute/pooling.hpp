// Maximum and average pooling of contiguous planes of float.
#pragma once

#include "window.hpp"

namespace graft::cpu {

/// No size is zero, except perhaps the input's. A window that holds only padding gives minus infinity or zero.
struct Pooling {
  Index planes = 1;
  Window window;
  bool average = false;
  /// For an average: how much padding before and after each axis counts towards the divisor.
  std::array<Index, 3> counted_before{};
  std::array<Index, 3> counted_after{};
};

void pool(const Pooling& pooling, const float* input, float* output, int threads);

}  // namespace graft::cpu
