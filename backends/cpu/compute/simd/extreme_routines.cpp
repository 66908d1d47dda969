// The positions of minima and maxima, along contiguous lines and down the columns of matrices.
#include <algorithm>
#include <cmath>
#include <limits>

#include "../ordering.hpp"
#include "../strided_copy.hpp"
#include "../thread_pool.hpp"
#include "dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/extreme_routines.cpp"
#include <hwy/foreach_target.h>
// The order of these two matters.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graft::cpu::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T, bool Largest>
struct Extremes {
  static constexpr Index k_most_columns = 512;
  static constexpr Index k_block = 2048;
  static constexpr hn::ScalableTag<T> d{};
  static constexpr Index k_lanes = hn::MaxLanes(d);

  static HWY_INLINE bool beats(T value, T best) {
    return !(Largest ? value <= best : value >= best) & !std::isnan(best);
  }

  static HWY_NOINLINE void down_columns(const T* values, Index rows, Index row_stride, Index columns,
                                        Index* positions) {
    T best[k_most_columns];
    std::copy_n(values, columns, best);
    std::fill_n(positions, columns, 0);
    for (Index row = 1; row < rows; ++row) {
      values += row_stride;
#pragma omp simd
      for (Index i = 0; i < columns; ++i) {
        // A maximum, because a choice would become a conditional store, which is slow.
        const Index wins = beats(values[i], best[i]) ? row : 0;
        positions[i] = positions[i] > wins ? positions[i] : wins;
        best[i] = ((Largest ? values[i] > best[i] : values[i] < best[i]) | std::isnan(values[i])) ? values[i] : best[i];
      }
    }
  }

  /// Of whole vectors. It is NaN if an element is.
  static T extreme_of(const T* values, Index count) {
    auto best = hn::LoadU(d, values);
    auto unordered = hn::FirstN(d, 0);
    for (Index at = 0; at < count; at += k_lanes) {
      const auto next = hn::LoadU(d, values + at);
      best = Largest ? hn::Max(best, next) : hn::Min(best, next);
      if constexpr (std::is_floating_point_v<T>) unordered = hn::Or(unordered, hn::IsNaN(next));
    }
    if (!hn::AllFalse(d, unordered)) return std::numeric_limits<T>::quiet_NaN();
    return hn::GetLane(Largest ? hn::MaxOfLanes(d, best) : hn::MinOfLanes(d, best));
  }

  /// The value must be there, within whole vectors.
  static Index first_equal(const T* values, T value) {
    for (Index at = 0;; at += k_lanes) {
      const auto next = hn::LoadU(d, values + at);
      const Index lane =
          hn::FindFirstTrue(d, std::isnan(value) ? hn::Not(hn::Eq(next, next)) : hn::Eq(next, hn::Set(d, value)));
      if (lane >= 0) return at + lane;
    }
  }

  /// Finds the best block by its value alone, and then the place in it.
  static Index along_line(const T* values, Index length) {
    const Index whole = length / k_lanes * k_lanes;
    Index found = 0;
    T best = values[0];
    for (Index first = 0; first < whole; first += k_block) {
      const T extreme = extreme_of(values + first, std::min(k_block, whole - first));
      if (!beats(extreme, best)) continue;
      found = first;
      best = extreme;
    }
    if (whole > 0) found += first_equal(values + found, best);
    for (Index next = whole; next < length; ++next) {
      const bool wins = beats(values[next], best);
      found = wins ? next : found;
      best = wins ? values[next] : best;
    }
    return found;
  }

  /// For the results from `begin` to before `end`.
  static void find(const AxisSplit& shape, const T* input, Index begin, Index end, Index* positions) {
    const Index inner = shape.inner;
    for (; inner == 1 && begin < end; ++begin)
      positions[begin] = along_line(input + begin * shape.length, shape.length);
    while (begin < end) {
      const Index column = begin % inner;
      const Index columns = std::min({k_most_columns, inner - column, end - begin});
      down_columns(input + (begin - column) * shape.length + column, shape.length, inner, columns, positions + begin);
      begin += columns;
    }
  }
};

template <typename T>
auto extreme_routine(bool largest) {
  return largest ? Extremes<T, true>::find : Extremes<T, false>::find;
}

}  // namespace
}  // namespace graft::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graft::cpu {

template <typename T>
void find_extremes(const AxisSplit& shape, const T* input, bool largest, Index* positions, int threads) {
  using namespace simd;
  constexpr Index k_shared_columns = 64;
  const auto find = GRAFT_DISPATCH(extreme_routine<T>(largest));
  parallel_ranges(threads_for(threads, shape.count(), 2 * k_elements_per_thread), shape.outer * shape.inner,
                  shape.inner == 1 ? 1 : k_shared_columns,
                  [&](Index begin, Index end) { find(shape, input, begin, end, positions); });
}

template void find_extremes(const AxisSplit&, const float*, bool, Index*, int);
template void find_extremes(const AxisSplit&, const double*, bool, Index*, int);
template void find_extremes(const AxisSplit&, const std::int32_t*, bool, Index*, int);
template void find_extremes(const AxisSplit&, const std::int64_t*, bool, Index*, int);
template void find_extremes(const AxisSplit&, const std::uint64_t*, bool, Index*, int);

}  // namespace graft::cpu
#endif
