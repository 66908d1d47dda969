// Merges dimensions and steps through what remains.
#include "strided_loop.hpp"

#include <algorithm>

namespace graft::cpu {
namespace {

void advance(StridedLoop::PerOperand& offsets, const StridedLoop::Axis& axis, Index steps) {
  for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] += steps * axis.strides[i];
}

}  // namespace

Index element_count(Dimensions dimensions) {
  if (std::find(dimensions.begin(), dimensions.end(), 0) != dimensions.end()) return 0;
  Index count = 1;
  for (const Index size : dimensions) count *= size;
  return count;
}

StridedLoop::StridedLoop(Dimensions dimensions, std::initializer_list<const Index*> strides)
    : count_(element_count(dimensions)) {
  for (std::size_t dimension = count_ > 0 ? dimensions.size() : 0; dimension-- > 0;) {
    if (dimensions[dimension] == 1) continue;
    Axis axis{dimensions[dimension], {}};
    std::transform(strides.begin(), strides.end(), axis.strides.begin(), [&](auto* all) { return all[dimension]; });
    PerOperand continued{};
    if (rank_ > 0) advance(continued, axes_[rank_ - 1], axes_[rank_ - 1].size);
    if (rank_ > 0 && continued == axis.strides) {
      axes_[rank_ - 1].size *= axis.size;
    } else {
      axes_[rank_++] = axis;
    }
  }
  if (rank_ == 0) axes_[rank_++] = {1, {1, 1, 1, 1}};
}

StridedLoop::Axis StridedLoop::remove_axis(std::size_t index) {
  const Axis removed = axes_[index];
  std::copy(axes_.begin() + index + 1, axes_.begin() + rank_, axes_.begin() + index);
  if (--rank_ == 0) axes_[rank_++] = {1, {1, 1, 1, 1}};
  count_ /= removed.size;
  return removed;
}

void StridedLoop::lengthen_runs() {
  constexpr Index k_short = 8;
  if (rank_ > 1 && axes_[0].size < k_short && axes_[1].size >= 2 * k_short) std::swap(axes_[0], axes_[1]);
}

StridedLoop::PerOperand StridedLoop::offsets_at(Index position) const {
  PerOperand offsets{};
  for (std::size_t axis = 0; position > 0; position /= axes_[axis++].size) {
    advance(offsets, axes_[axis], position % axes_[axis].size);
  }
  return offsets;
}

void StridedLoop::for_each_run(Index begin, Index end, FunctionRef<void(const PerOperand&, Index)> body) const {
  const Index width = inner().size;
  const Index height = rank_ > 1 ? axes_[1].size : 1;
  // Divisions find the start of each plane of the two inner axes; within it, additions do.
  while (begin < end) {
    PerOperand offsets = offsets_at(begin);
    const Index plane_end = std::min(end, (begin / (width * height) + 1) * width * height);
    for (Index column = begin % width;; column = 0) {
      const Index length = std::min(width - column, plane_end - begin);
      body(offsets, length);
      if ((begin += length) == plane_end) break;
      advance(offsets, inner(), -column);
      advance(offsets, axes_[1], 1);
    }
  }
}

}  // namespace graft::cpu
