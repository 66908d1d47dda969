// The register tile of the product of 16-bit integers.
#include <array>
#include <cstring>

#include "dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/integer_routines.cpp"
#include <hwy/foreach_target.h>
// The order of these two matters.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graft::cpu::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<std::int32_t> wide;
constexpr Index k_lanes = hn::MaxLanes(wide);
using Sums = hn::Vec<hn::ScalableTag<std::int32_t>>;

/// Adds the products of two elements of A, given as their bits, with each pair of a vector of B.
HWY_INLINE Sums add_pairs(Sums sums, std::int32_t left, const std::int16_t* right) {
#if HWY_TARGET == HWY_SCALAR
  const auto product = [&](int half) {
    return static_cast<std::uint32_t>(static_cast<std::int16_t>(left >> (16 * half)) * right[half]);
  };
  return hn::Add(sums, hn::Set(wide, static_cast<std::int32_t>(product(0) + product(1))));
#else
  const hn::ScalableTag<std::int16_t> narrow;
  Sums rest = hn::Zero(wide);
  const Sums first = hn::ReorderWidenMulAccumulate(wide, hn::BitCast(narrow, hn::Set(wide, left)),
                                                   hn::Load(narrow, right), hn::Zero(wide), rest);
  return hn::Add(sums, hn::RearrangeToOddPlusEven(first, rest));
#endif
}

template <int Rows>
HWY_FLATTEN void multiply_rows(const IntegerTile& tile) {
  Sums sums[Rows][2];
  GRAFT_UNROLLED for (auto& row : sums) row[0] = row[1] = hn::Zero(wide);
  const Index depth = tile.depth;
  const auto step = [&](Index k, std::size_t count) HWY_ATTR {
    const std::int16_t* right = tile.panel + k * 2 * k_lanes;
    GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
      std::int32_t left = 0;
      std::memcpy(&left, tile.a + row * depth + k, count * sizeof(std::int16_t));
      sums[row][0] = add_pairs(sums[row][0], left, right);
      sums[row][1] = add_pairs(sums[row][1], left, right + 2 * k_lanes);
    }
  };
  for (Index k = 0; k + 1 < depth; k += 2) step(k, 2);
  if (depth % 2 != 0) step(depth - 1, 1);
  GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
    std::int32_t edge[2 * k_lanes];
    std::int32_t* target = tile.columns == 2 * k_lanes ? &tile.c(row, 0) : edge;
    hn::StoreU(sums[row][0], wide, target);
    hn::StoreU(sums[row][1], wide, target + k_lanes);
    if (target == edge) std::memcpy(&tile.c(row, 0), edge, tile.columns * sizeof(std::int32_t));
  }
}

void multiply_integer_tile(const IntegerTile& tile) {
  static constexpr std::array<void (*)(const IntegerTile&), k_tile_rows> k_by_rows = {
      multiply_rows<1>, multiply_rows<2>, multiply_rows<3>, multiply_rows<4>, multiply_rows<5>, multiply_rows<6>};
  k_by_rows[tile.rows - 1](tile);
}

constexpr IntegerRoutines k_integer_routines = {2 * k_lanes, multiply_integer_tile};

}  // namespace
}  // namespace graft::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graft::cpu::simd {

const IntegerRoutines& integer_routines() { return GRAFT_DISPATCH(k_integer_routines); }

}  // namespace graft::cpu::simd
#endif
