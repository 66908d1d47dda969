// Lays out one plane so that a sliding window becomes a filter over one long contiguous row.
//
// Along an axis with a stride, the padded input is dealt into phases: every stride-th element, from each start that a
// tap needs. Each tap then reads one phase at a fixed shift, and neighbouring outputs read neighbouring elements.
#pragma once

#include <vector>

#include "memory.hpp"
#include "window.hpp"

namespace graft::cpu {

class StagedPlane {
 public:
  explicit StagedPlane(const Window& window);

  /// Room for the staged plane, or for the filtered row, with the slack that a filter may touch.
  Index size() const;

  /// Copies a plane into memory that already holds the value of the padding.
  void stage(const float* plane, float* staged) const;
  /// Fills the row with each window's weighted sum, or without weights its maximum. The row has gaps where windows
  /// would wrap around.
  void filter(const float* staged, const float* weights, float* row) const;
  /// Picks the outputs from the filtered row.
  void collect(const float* row, float* output) const;

 private:
  /// The part of one phase that is not padding.
  struct Piece {
    Index source = 0;
    Index target = 0;
    std::array<Index, 3> counts{};
  };

  const Window& window_;
  /// Of one phase.
  std::array<Index, 3> extents_{};
  Index phases_ = 1;
  /// Where each tap reads for the first element of the row.
  std::vector<Index> tap_offsets_{0};
  std::vector<Piece> pieces_{Piece()};
};

}  // namespace graft::cpu
