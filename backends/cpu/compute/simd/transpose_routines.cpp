// Transposition of 32-bit elements with the widest vectors. Each quarter or half of a vector is loaded on its own, so
// that no shuffle has to cross between them.
#include <algorithm>

#include "dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/transpose_routines.cpp"
#include <hwy/foreach_target.h>
// The order of these two matters.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graft::cpu::simd::HWY_NAMESPACE {
namespace {

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3

namespace hn = hwy::HWY_NAMESPACE;

/// Four elements of every fourth column.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> load_quads(Tag d, const float* source, Index column_stride) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(d, source);
  } else {
    const hn::Half<Tag> half;
    constexpr Index k_half = hn::MaxLanes(Tag()) / 2;
    return hn::Combine(d, load_quads(half, source + k_half * column_stride, column_stride),
                       load_quads(half, source, column_stride));
  }
}

/// The last vector of a row, and the last four rows, overlap those before them.
template <typename Tag>
HWY_FLATTEN void transpose_with(Tag d, Matrix<const float> source, Matrix<float> target, Index rows, Index columns) {
  constexpr Index k_lanes = hn::MaxLanes(Tag());
  // A strip fills whole cache lines of the target.
  constexpr Index k_strip = 16;
  for (Index strip = 0; strip < columns; strip += k_strip) {
    for (Index next_row = 0; next_row < rows; next_row += 4) {
      const Index row = std::min(next_row, rows - 4);
      for (Index next = strip; next < std::min(strip + k_strip, columns); next += k_lanes) {
        const Index column = std::min(next, columns - k_lanes);
        hn::Vec<Tag> x[4];
        GRAFT_UNROLLED for (int i = 0; i < 4; ++i) x[i] =
            load_quads(d, source.data + row + (column + i) * source.column_stride, source.column_stride);
        const auto low02 = hn::InterleaveLower(d, x[0], x[2]);
        const auto low13 = hn::InterleaveLower(d, x[1], x[3]);
        const auto high02 = hn::InterleaveUpper(d, x[0], x[2]);
        const auto high13 = hn::InterleaveUpper(d, x[1], x[3]);
        float* to = target.data + row * target.row_stride + column;
        hn::StoreU(hn::InterleaveLower(d, low02, low13), d, to);
        hn::StoreU(hn::InterleaveUpper(d, low02, low13), d, to + target.row_stride);
        hn::StoreU(hn::InterleaveLower(d, high02, high13), d, to + 2 * target.row_stride);
        hn::StoreU(hn::InterleaveUpper(d, high02, high13), d, to + 3 * target.row_stride);
      }
    }
  }
}

bool transpose(Matrix<const float> source, Matrix<float> target, Index rows, Index columns) {
  constexpr hn::ScalableTag<float> k_widest;
  constexpr hn::FixedTag<float, 8> k_eight;
  if (rows < 4 || columns < 8) return false;
  columns >= static_cast<Index>(hn::MaxLanes(k_widest)) ? transpose_with(k_widest, source, target, rows, columns)
                                                        : transpose_with(k_eight, source, target, rows, columns);
  return true;
}

#else

bool transpose(Matrix<const float> /*source*/, Matrix<float> /*target*/, Index /*rows*/, Index /*columns*/) {
  return false;
}

#endif

}  // namespace
}  // namespace graft::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graft::cpu::simd {

bool try_transpose(Matrix<const float> source, Matrix<float> target, Index rows, Index columns) {
  return GRAFT_DISPATCH(transpose)(source, target, rows, columns);
}

}  // namespace graft::cpu::simd
#endif
