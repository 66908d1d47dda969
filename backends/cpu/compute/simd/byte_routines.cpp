// The register tiles of the product of bytes, and the way of their sums to the output.
#include <algorithm>
#include <array>
#include <cstring>

#include "dispatch.hpp"
#include "packed_routines.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/byte_routines.cpp"
#include <hwy/foreach_target.h>
// The order of these two matters.
#include <hwy/highway.h>

#include "quads-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace graft::cpu::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> floats;
constexpr hn::ScalableTag<std::int32_t> integers;
constexpr hn::Rebind<std::uint8_t, hn::ScalableTag<float>> lane_bytes;
constexpr Index k_lanes = hn::MaxLanes(floats);
constexpr int k_vectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;
constexpr Index k_width = k_vectors * k_lanes;
using Floats = hn::Vec<hn::ScalableTag<float>>;

/// Writes the sums as rows of the panel's width. `ahead` is the part of the next panel to fetch meanwhile.
template <bool Native, int Rows>
HWY_FLATTEN void sum_tile(const BytePanelProduct& product, const std::uint8_t* a, const std::int8_t* ahead,
                          std::int32_t* target) {
  Quads sums[Rows][k_vectors];
  GRAFT_UNROLLED for (auto& row : sums) {
    GRAFT_UNROLLED for (int i = 0; i < k_vectors; ++i) row[i] = hn::LoadU(integers, product.offsets + i * k_lanes);
  }
  const Index stride = product.a.row_stride;
  const auto* right = reinterpret_cast<const std::int32_t*>(product.panel);
  for (const std::uint8_t* const end = a + 4 * product.quads; a != end; a += 4, right += k_width, ahead += k_width) {
    __builtin_prefetch(ahead, 0, 2);
    Quads weights[k_vectors];
    GRAFT_UNROLLED for (int i = 0; i < k_vectors; ++i) weights[i] = hn::Load(integers, right + i * k_lanes);
    GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
      std::int32_t quad = 0;
      std::memcpy(&quad, a + row * stride, sizeof quad);
      const Quads left = hn::Set(integers, quad);
      GRAFT_UNROLLED for (int i = 0; i < k_vectors; ++i) sums[row][i] =
          add_quads<Native>(sums[row][i], left, weights[i]);
    }
  }
  GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
    GRAFT_UNROLLED for (int i = 0; i < k_vectors; ++i)
        hn::Store(sums[row][i], integers, target + row * k_width + i * k_lanes);
  }
}

/// A sum with this has no bits left for a fraction, and its low bits are the nearest integer.
constexpr float k_shifter = 0x1.8p23F;

HWY_INLINE Floats shifted_steps(Floats steps, const ByteRange& range) {
  const Floats within = hn::Min(hn::Max(steps, hn::Set(floats, range.lowest)), hn::Set(floats, range.highest));
  return hn::Add(within, hn::Set(floats, k_shifter));
}

enum class Ending : std::uint8_t { reals, bytes, sum };

/// Finishes whole rows of a panel. The rows of the output and of the residual are `stride` apart.
template <Ending End>
HWY_FLATTEN void finish_rows(const BytePanelProduct& product, const ByteOutput& given, const std::int32_t* sums,
                             Index rows, Index first, Index stride) {
  const ByteOutput output = given;  // A copy cannot overlap what is written, so it stays in registers.
  Floats scales[k_vectors];
  Floats bias[k_vectors];
  GRAFT_UNROLLED for (int i = 0; i < k_vectors; ++i) {
    scales[i] = hn::LoadU(floats, product.scales + i * k_lanes);
    bias[i] = hn::LoadU(floats, product.bias + i * k_lanes);
  }
  for (Index row = 0; row < rows; ++row) {
    GRAFT_UNROLLED for (int i = 0; i < k_vectors; ++i, sums += k_lanes) {
      const Index at = first + row * stride + i * k_lanes;
      Floats value = hn::MulAdd(hn::ConvertTo(floats, hn::Load(integers, sums)), scales[i], bias[i]);
      if constexpr (End == Ending::reals) {
        hn::StoreU(value, floats, output.reals + at);
        continue;
      }
      value = shifted_steps(value, output.first);
      if constexpr (End == Ending::sum) {
        const Quads stored = hn::PromoteTo(integers, hn::LoadU(lane_bytes, output.residual + at));
        const Quads steps = hn::Sub(hn::Xor(stored, hn::Set(integers, output.residual_flip)),
                                    hn::Set(integers, output.residual_zero_point));
        const Floats other = hn::Mul(hn::ConvertTo(floats, steps), hn::Set(floats, output.residual_factor));
        const Floats own = hn::Sub(value, hn::Set(floats, k_shifter));
        value = shifted_steps(hn::MulAdd(own, hn::Set(floats, output.own_factor), other), output.second);
      }
      const std::int32_t zero_point = End == Ending::sum ? output.second.zero_point : output.first.zero_point;
      const Quads stored = hn::Add(hn::BitCast(integers, value), hn::Set(integers, zero_point));
      hn::StoreU(hn::TruncateTo(lane_bytes, hn::BitCast(hn::ScalableTag<std::uint32_t>(), stored)), lane_bytes,
                 output.bytes + at);
    }
  }
}

void finish_tile(const BytePanelProduct& product, const std::int32_t* sums, Index rows, Index first) {
  const ByteOutput& output = *product.output;
  if (output.sums != nullptr) {
    for (Index row = 0; row < rows; ++row)
      std::copy_n(sums + row * k_width, product.columns, output.sums + first + row * product.row_stride);
    return;
  }
  const auto finish = output.reals != nullptr      ? finish_rows<Ending::reals>
                      : output.residual != nullptr ? finish_rows<Ending::sum>
                                                   : finish_rows<Ending::bytes>;
  if (product.columns == k_width) return finish(product, output, sums, rows, first, product.row_stride);
  // A panel that is not full goes through a row of full width.
  float reals[k_width];
  std::uint8_t bytes[k_width] = {};
  ByteOutput edge = output;
  edge.reals = reals;
  edge.residual = edge.bytes = bytes;
  for (Index row = 0; row < rows; ++row, first += product.row_stride) {
    if (output.residual != nullptr) std::memcpy(bytes, output.residual + first, product.columns);
    finish(product, edge, sums + row * k_width, 1, 0, 0);
    output.reals != nullptr ? std::memcpy(output.reals + first, reals, product.columns * sizeof(float))
                            : std::memcpy(output.bytes + first, bytes, product.columns);
  }
}

template <bool Native>
constexpr std::array k_tiles = {sum_tile<Native, 1>, sum_tile<Native, 2>, sum_tile<Native, 3>,
                                sum_tile<Native, 4>, sum_tile<Native, 5>, sum_tile<Native, 6>};

void multiply_panel(const BytePanelProduct& product) {
  const auto& tiles = integer_routines().has_byte_products() ? k_tiles<true> : k_tiles<false>;
  HWY_ALIGN std::int32_t sums[k_tile_rows * k_width];
  const Index quarter = product.quads * k_width;
  for (Index row = 0, number = 0; row < product.rows; row += k_tile_rows, ++number) {
    const Index rows = std::min(k_tile_rows, product.rows - row);
    tiles[rows - 1](product, &product.a(row, 0), product.panel + (4 + std::min<Index>(number, 3)) * quarter, sums);
    finish_tile(product, sums, rows, product.first_element + row * product.row_stride);
  }
}

void flip_signs(std::uint8_t* bytes, Index count) {
  constexpr std::uint8_t k_sign = 0x80;
  constexpr hn::ScalableTag<std::uint8_t> all;
  constexpr Index k_step = hn::MaxLanes(all);
  Index i = 0;
  for (; i + k_step <= count; i += k_step)
    hn::StoreU(hn::Xor(hn::LoadU(all, bytes + i), hn::Set(all, k_sign)), all, bytes + i);
  for (; i < count; ++i) bytes[i] ^= k_sign;
}

void subtract_zero_points(const std::uint8_t* window, Index depth, std::uint32_t zero_point,
                          const std::int32_t* weight_zero_points, Index columns, std::int32_t* sums) {
  Quads totals = hn::Zero(integers);
  Index i = 0;
  for (; i + 4 * k_lanes <= depth; i += 4 * k_lanes) {
    HWY_ALIGN std::int32_t quads[k_lanes];
    std::memcpy(quads, window + i, sizeof quads);
    totals = add_quads<false>(totals, hn::Load(integers, quads), hn::Set(integers, 0x01010101));
  }
  std::uint32_t total = hn::GetLane(hn::SumOfLanes(integers, totals)) - zero_point * static_cast<std::uint32_t>(depth);
  for (; i < depth; ++i) total += window[i];
  constexpr hn::ScalableTag<std::uint32_t> wrapping;
  const auto* const points = reinterpret_cast<const std::uint32_t*>(weight_zero_points);
  auto* const target = reinterpret_cast<std::uint32_t*>(sums);
  for (i = 0; i + k_lanes <= columns; i += k_lanes) {
    const auto share = hn::Mul(hn::LoadU(wrapping, points + i), hn::Set(wrapping, total));
    hn::StoreU(hn::Sub(hn::LoadU(wrapping, target + i), share), wrapping, target + i);
  }
  for (; i < columns; ++i) target[i] -= points[i] * total;
}

void take_maxima(const std::uint8_t* windows, Index rows, Index taps, Index channels, std::uint8_t* target) {
  for (Index row = 0; row < rows; ++row, windows += taps * channels, target += channels) {
    Index i = 0;
    const auto take = [&](auto tag) HWY_ATTR {
      for (const Index step = hn::MaxLanes(tag); i + step <= channels; i += step) {
        auto largest = hn::LoadU(tag, windows + i);
        for (Index tap = 1; tap < taps; ++tap) largest = hn::Max(largest, hn::LoadU(tag, windows + tap * channels + i));
        hn::StoreU(largest, tag, target + i);
      }
    };
    take(hn::ScalableTag<std::uint8_t>());
    take(hn::CappedTag<std::uint8_t, 8>());
    take(hn::CappedTag<std::uint8_t, 1>());
  }
}

void round_to_bytes(const float* x, Index count, float scale, float zero_point, std::uint8_t* target) {
  const ByteRange range{-zero_point, UINT8_MAX - zero_point};
  const auto round = [&](const float* from, std::uint8_t* to) HWY_ATTR {
    const Floats exact = hn::Div(hn::LoadU(floats, from), hn::Set(floats, scale));
    const Floats steps =
        shifted_steps(hn::IfThenElse(hn::Eq(exact, exact), exact, hn::Set(floats, range.lowest)), range);
    const auto stored = hn::BitCast(hn::ScalableTag<std::uint32_t>(), hn::Add(steps, hn::Set(floats, zero_point)));
    hn::StoreU(hn::TruncateTo(lane_bytes, stored), lane_bytes, to);
  };
  const Index whole = count - count % k_lanes;
  for (Index i = 0; i < whole; i += k_lanes) round(x + i, target + i);
  float reals[k_lanes] = {};
  std::uint8_t bytes[k_lanes];
  std::copy(x + whole, x + count, reals);
  round(reals, bytes);
  std::copy_n(bytes, count - whole, target + whole);
}

constexpr ByteRoutines k_byte_routines = {k_width,     multiply_panel, flip_signs, subtract_zero_points,
                                          take_maxima, round_to_bytes};

}  // namespace
}  // namespace graft::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graft::cpu::simd {

const ByteRoutines& byte_routines() { return GRAFT_DISPATCH(k_byte_routines); }

}  // namespace graft::cpu::simd
#endif
