// The steps of sorting that take vectors.
#include <algorithm>
#include <limits>

#include "dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/sort_routines.cpp"
#include <hwy/foreach_target.h>
// The order of these two matters.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graft::cpu::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
struct Sorting {
  using Limits = std::numeric_limits<T>;
  static constexpr hn::ScalableTag<T> d{};
  static constexpr hn::RebindToSigned<hn::ScalableTag<T>> integers{};
  static constexpr Index k_lanes = hn::MaxLanes(d);
  static constexpr Index k_margin = k_sort_neighbourhood;
  static constexpr Index k_piece = 256;

  static std::pair<T, T> range(const T* values, Index count) {
    auto low = hn::LoadU(d, values + count - k_lanes);
    auto high = low;
    for (Index at = 0; at + k_lanes < count; at += k_lanes) {
      low = hn::Min(low, hn::LoadU(d, values + at));
      high = hn::Max(high, hn::LoadU(d, values + at));
    }
    return {hn::GetLane(hn::MinOfLanes(d, low)), hn::GetLane(hn::MaxOfLanes(d, high))};
  }

  /// A value moves back by the number of larger ones before it, and on by the number of smaller ones after it.
  static void settle(const T* from, T* to, Index count, Index neighbourhood) {
    HWY_ALIGN T padded[k_margin + k_piece + k_margin + k_lanes];
    HWY_ALIGN hwy::MakeSigned<T> moves[k_piece];
    T* const values = padded + k_margin;
    const auto fill = [](T* start, Index size, T value) HWY_ATTR {
      for (Index at = 0; at < size; at += k_lanes) hn::StoreU(hn::Set(d, value), d, start + at);
    };
    fill(padded, k_margin, Limits::has_infinity ? -Limits::infinity() : Limits::min());
    for (Index first = 0; first < count; first += k_piece) {
      const Index size = std::min(k_piece, count - first);
      const Index before = std::min(k_margin, first);
      fill(values + size, k_margin + k_lanes, Limits::has_infinity ? Limits::infinity() : Limits::max());
      std::copy(from + first - before, from + std::min(count, first + size + k_margin), values - before);
      for (Index at = 0; at < size; at += k_lanes) {
        const auto value = hn::Load(d, values + at);
        auto back = hn::Zero(integers);
        auto on = back;
        for (Index distance = 1; distance < neighbourhood; ++distance) {
          const auto larger = hn::Lt(value, hn::LoadU(d, values + at - distance));
          const auto smaller = hn::Lt(hn::LoadU(d, values + at + distance), value);
          back = hn::Sub(back, hn::BitCast(integers, hn::VecFromMask(d, larger)));
          on = hn::Sub(on, hn::BitCast(integers, hn::VecFromMask(d, smaller)));
        }
        hn::Store(hn::Sub(on, back), integers, moves + at);
      }
      for (Index at = 0; at < size; ++at) to[first + at + moves[at]] = values[at];
    }
  }
};

template <typename T>
constexpr SortRoutines<T> k_sort_routines = {Sorting<T>::range, Sorting<T>::settle};

}  // namespace
}  // namespace graft::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graft::cpu::simd {

template <typename T>
const SortRoutines<T>& sort_routines() {
  return GRAFT_DISPATCH(k_sort_routines<T>);
}

template const SortRoutines<float>& sort_routines();
template const SortRoutines<double>& sort_routines();
template const SortRoutines<std::int32_t>& sort_routines();
template const SortRoutines<std::int64_t>& sort_routines();
template const SortRoutines<std::uint64_t>& sort_routines();

}  // namespace graft::cpu::simd
#endif
