#include "array_routines.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/array_routines.cpp"
#include <hwy/foreach_target.h>
// The order of these two matters.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graft::cpu::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Masks

/// Moves the lanes whose bits are set to the front. Only for AVX-512: Highway's own form copies a table each time.
template <typename T, typename Vector>
HWY_INLINE Vector compressed(Vector all, [[maybe_unused]] std::uint64_t bits) {
#if HWY_TARGET == HWY_AVX3
  all.raw = sizeof(T) == 4 ? _mm512_mask_compress_epi32(all.raw, static_cast<__mmask16>(bits), all.raw)
                           : _mm512_mask_compress_epi64(all.raw, static_cast<__mmask8>(bits), all.raw);
#endif
  return all;
}

template <typename T>
void pack_selected(const std::uint64_t* words, const void* source, Index length, void* target, Index selected) {
  constexpr hn::ScalableTag<T> d;
  constexpr Index k_lanes = hn::MaxLanes(d);
  constexpr Index k_word = 64;
  constexpr Index k_fewest_for_vectors = 6;
  const T* from = static_cast<const T*>(source);
  T* to = static_cast<T*>(target);
  for (Index at = 0; selected > 0; at += k_word) {
    std::uint64_t bits = *words++;
    if (bits == 0) continue;
    const auto count = static_cast<Index>(hwy::PopCount(bits));
    selected -= count;
    // A whole vector is stored each time, which must not reach past the end.
    const bool suits_vectors = HWY_TARGET == HWY_AVX3 && count >= k_fewest_for_vectors && selected >= k_lanes;
    if (count == k_word) {
      GRAFT_UNROLLED for (Index i = 0; i < k_word; i += k_lanes) hn::StoreU(hn::LoadU(d, from + at + i), d, to + i);
      to += k_word;
    } else if (suits_vectors && at + k_word <= length) {
      GRAFT_UNROLLED for (Index i = 0; i < k_word; i += k_lanes) {
        const std::uint64_t part = bits >> i & ((std::uint64_t{1} << k_lanes) - 1);
        hn::StoreU(compressed<T>(hn::LoadU(d, from + at + i), part), d, to);
        to += hwy::PopCount(part);
      }
    } else {
      for (; bits != 0; bits &= bits - 1) std::memcpy(to++, from + at + std::countr_zero(bits), sizeof(T));
    }
  }
}

// Searches

template <typename T>
bool place_evenly(const EvenSteps& steps, const T* values, Index count, Index* positions) {
  constexpr hn::ScalableTag<double> d;
  constexpr hn::RebindToSigned<decltype(d)> integers;
  constexpr Index k_lanes = hn::MaxLanes(d);
  // Adding this rounds to an integer, which is then in the low bits.
  const auto rounder = hn::Set(d, 0x1.8p52);
  const auto [first, scale, last_place, safe_distance] = steps;
  auto all_found = hn::Eq(rounder, rounder);
  Index at = 0;
  for (; at + k_lanes <= count; at += k_lanes) {
    hn::Vec<decltype(d)> value;
    if constexpr (std::is_same_v<T, double>) {
      value = hn::LoadU(d, values + at);
    } else {
      value = hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, decltype(d)>(), values + at));
    }
    const auto place = hn::Mul(hn::Sub(value, hn::Set(d, first)), hn::Set(d, scale));
    const auto raised = hn::Add(place, hn::Set(d, 0.5));
    const auto shifted = hn::Add(raised, rounder);
    const auto is_clear = hn::Lt(hn::Abs(hn::Sub(raised, hn::Sub(shifted, rounder))), hn::Set(d, safe_distance));
    const auto found = hn::And(is_clear, hn::And(hn::Gt(place, hn::Zero(d)), hn::Lt(place, hn::Set(d, last_place))));
    const auto bits = hn::BitCast(integers, hn::IfThenElse(found, shifted, rounder));
    hn::StoreU(hn::Sub(bits, hn::BitCast(integers, rounder)), integers, positions + at);
    all_found = hn::And(all_found, found);
  }
  std::fill(positions + at, positions + count, 0);
  return at == count && hn::AllTrue(d, all_found);
}

// Pairs of products

/// In one sweep, takes the dot products of `Rows` rows, and adds multiples of as many to the totals.
template <typename T, int Rows, bool Dots, bool Adds>
HWY_NOINLINE void sweep_rows(const PairedProducts<T>& pair, Index dotted_row, Index added_row, T* totals) {
  constexpr hn::ScalableTag<T> d;
  constexpr Index k_lanes = hn::MaxLanes(d);
  // Short chains round less.
  constexpr Index k_chain = 32 * k_lanes;
  const Index stride = pair.a.row_stride;
  const T* const dotted = pair.a.data + dotted_row * stride;
  const T* const added = pair.a.data + added_row * stride;
  const T* const x = pair.x;
  T factors[Rows] = {};
  hn::Vec<decltype(d)> dots[Rows];
  GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
    if constexpr (Adds) factors[row] = pair.factor(added_row + row);
    dots[row] = hn::Zero(d);
  }
  const auto step = [&](auto tag, Index at, auto* sums) HWY_ATTR {
    if constexpr (Dots) {
      GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
        sums[row] = hn::MulAdd(hn::LoadU(tag, dotted + row * stride + at), hn::LoadU(tag, x + at), sums[row]);
      }
    }
    if constexpr (Adds) {
      auto total = hn::LoadU(tag, totals + at);
      GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
        total = hn::MulAdd(hn::Set(tag, factors[row]), hn::LoadU(tag, added + row * stride + at), total);
      }
      hn::StoreU(total, tag, totals + at);
    }
  };
  const Index whole = pair.columns / k_lanes * k_lanes;
  for (Index at = 0; at < whole;) {
    hn::Vec<decltype(d)> sums[Rows];
    GRAFT_UNROLLED for (auto& sum : sums) sum = hn::Zero(d);
    for (const Index end = std::min(whole, at + k_chain); at < end; at += k_lanes) step(d, at, sums);
    GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) dots[row] = hn::Add(dots[row], sums[row]);
  }
  constexpr hn::CappedTag<T, 1> single;
  hn::Vec<decltype(single)> rests[Rows];
  GRAFT_UNROLLED for (auto& rest : rests) rest = hn::Zero(single);
  for (Index at = whole; at < pair.columns; ++at) step(single, at, rests);
  if constexpr (Dots) {
    GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
      pair.dots[dotted_row + row] = hn::GetLane(hn::SumOfLanes(d, dots[row])) + hn::GetLane(rests[row]);
    }
  }
}

/// Where the factors need the dot products, the additions lag one block behind, and find their rows in the cache.
template <typename T>
void pair_rows(const PairedProducts<T>& pair, Index begin, Index end, T* totals) {
  constexpr int k_rows = 4;
  std::fill_n(totals, pair.columns, T{0});
  const Index lag = pair.weight_of_dots != 0 ? k_rows : 0;
  const Index whole = begin + (end - begin) / k_rows * k_rows;
  const bool lags = lag > 0 && whole > begin;
  if (lags) sweep_rows<T, k_rows, true, false>(pair, begin, begin, totals);
  for (Index row = begin + lag; row < whole; row += k_rows)
    sweep_rows<T, k_rows, true, true>(pair, row, row - lag, totals);
  if (lags) sweep_rows<T, k_rows, false, true>(pair, begin, whole - lag, totals);
  for (Index row = whole; row < end; ++row) {
    sweep_rows<T, 1, true, false>(pair, row, row, totals);
    sweep_rows<T, 1, false, true>(pair, row, row, totals);
  }
}

// Complex systems

/// Keeps `Rows` rows of a few vectors in registers.
template <int Rows>
HWY_INLINE void eliminate_tile(const Elimination& work, Index first, double* panel) {
  constexpr hn::ScalableTag<double> d;
  constexpr Index k_lanes = hn::MaxLanes(d);
  constexpr int k_vectors = k_lanes == 8 ? 2 : 1;
  using Vector = hn::Vec<decltype(d)>;
  struct Row {
    Vector real[k_vectors];
    Vector imag[k_vectors];
  };
  const Index stride = work.panel_stride;
  const Matrix<const double> factors = work.factors.from(first, 0);
  const auto load = [&](Row& row, Index index) HWY_ATTR {
    GRAFT_UNROLLED for (int v = 0; v < k_vectors; ++v) {
      row.real[v] = hn::Load(d, panel + index * stride + v * k_lanes);
      row.imag[v] = hn::Load(d, panel + index * stride + v * k_lanes + k_complex_panel);
    }
  };
  const auto subtract = [&](Row& row, const double* factor, const Row& other) HWY_ATTR {
    const Vector real = hn::Set(d, factor[0]);
    const Vector imag = hn::Set(d, factor[1]);
    GRAFT_UNROLLED for (int v = 0; v < k_vectors; ++v) {
      row.real[v] = hn::MulAdd(imag, other.imag[v], hn::NegMulAdd(real, other.real[v], row.real[v]));
      row.imag[v] = hn::NegMulAdd(imag, other.real[v], hn::NegMulAdd(real, other.imag[v], row.imag[v]));
    }
  };
  Row rows[Rows];
  GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) load(rows[row], first + row);
  for (Index k = 0, end = std::min(first, work.depth); k < end; ++k) {
    Row other;
    load(other, k);
    GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) subtract(rows[row], &factors(row, k), other);
  }
  GRAFT_UNROLLED for (int row = 0; row < Rows; ++row) {
    GRAFT_UNROLLED for (int k = 0; k < row; ++k) {
      if (first + k < work.depth) subtract(rows[row], &factors(row, first + k), rows[k]);
    }
    GRAFT_UNROLLED for (int v = 0; v < k_vectors; ++v) {
      Vector& real = rows[row].real[v];
      Vector& imag = rows[row].imag[v];
      if (work.scales != nullptr) {
        const Vector by_real = hn::Set(d, work.scales[2 * (first + row)]);
        const Vector by_imag = hn::Set(d, work.scales[2 * (first + row) + 1]);
        const Vector scaled = hn::NegMulAdd(by_imag, imag, hn::Mul(by_real, real));
        imag = hn::MulAdd(by_imag, real, hn::Mul(by_real, imag));
        real = scaled;
      }
      hn::Store(real, d, panel + (first + row) * stride + v * k_lanes);
      hn::Store(imag, d, panel + (first + row) * stride + v * k_lanes + k_complex_panel);
    }
  }
}

HWY_FLATTEN void eliminate(const Elimination& work) {
  constexpr Index k_lanes = hn::MaxLanes(hn::ScalableTag<double>());
  constexpr int k_rows = 4;
  for (Index column = 0; column < k_complex_panel; column += k_lanes == 8 ? 2 * k_lanes : k_lanes) {
    Index row = work.first;
    for (; row + k_rows <= work.rows; row += k_rows) eliminate_tile<k_rows>(work, row, work.panel + column);
    for (; row < work.rows; ++row) eliminate_tile<1>(work, row, work.panel + column);
  }
}

[[maybe_unused]] constexpr ArrayRoutines k_array_routines = {pack_selected<std::uint32_t>,
                                                             pack_selected<std::uint64_t>,
                                                             place_evenly<float>,
                                                             place_evenly<double>,
                                                             eliminate,
                                                             pair_rows<float>,
                                                             pair_rows<double>};

}  // namespace
}  // namespace graft::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graft::cpu::simd {

const ArrayRoutines& array_routines() { return GRAFT_DISPATCH(k_array_routines); }

}  // namespace graft::cpu::simd
#endif
