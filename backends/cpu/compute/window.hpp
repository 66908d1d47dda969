// The geometry of a window that slides over one to three spatial axes, shared by convolution and pooling.
#pragma once

#include <algorithm>
#include <array>

#include "basics.hpp"

namespace graft::cpu {

/// The range of those i below `count` for which start + i * step lies in [low, high). It may end before it begins.
constexpr std::pair<Index, Index> steps_within(Index start, Index step, Index count, Index low, Index high) {
  return {divide_up(std::max<Index>(low - start, 0), step),
          std::min(count, divide_up(std::max<Index>(high - start, 0), step))};
}

/// Output o and tap t meet the input at o * stride + t * dilation - pad.
struct WindowAxis {
  Index input = 1;
  Index output = 1;
  Index taps = 1;
  Index stride = 1;
  Index dilation = 1;
  Index pad = 0;

  /// How many positions, padding included, the windows cover.
  Index reach() const { return (output - 1) * stride + (taps - 1) * dilation + 1; }
};

/// Depth, height and width. Fewer spatial axes are the last ones, and the others keep their defaults.
struct Window {
  std::array<WindowAxis, 3> axes;

  Index product(Index WindowAxis::* size) const { return axes[0].*size * (axes[1].*size) * (axes[2].*size); }
  Index inputs() const { return product(&WindowAxis::input); }
  Index outputs() const { return product(&WindowAxis::output); }
  Index taps() const { return product(&WindowAxis::taps); }
};

}  // namespace graft::cpu
