// The transforms of Winograd's F(4, taps) along one axis, for 3, 5 and 7 taps. Vectors run along the channels.
//
// The interpolation points are 0, infinity, and pairs of opposite numbers, so each transform splits into an even and
// an odd part that a pair shares. A tile lists them as 0, the pairs, infinity.
#include <array>

#include "dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/line_routines.cpp"
#include <hwy/foreach_target.h>
// The order of these two matters.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graft::cpu::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> d;
using V = hn::Vec<hn::ScalableTag<float>>;

/// The positive points for 2, 3 and 4 pairs. Among short binary fractions, these round least on normal data.
constexpr double k_points[3][4] = {{0.625, 1.5}, {0.5, 1, 2}, {0.375, 0.75, 1.25, 2.5}};

template <int Pairs>
struct Coefficients {
  float point[Pairs]{};
  /// Row i is the polynomial in x * x that vanishes at all pairs but number i; the last row vanishes at all.
  float vanishing[Pairs + 1][Pairs + 1]{};
  /// One over the product of a point's distances to the other finite ones; the last entry is for 0.
  float scale[Pairs + 1]{};

  constexpr Coefficients() {
    const double* points = k_points[Pairs - 2];
    for (int row = 0; row <= Pairs; ++row) {
      const double square = row < Pairs ? points[row] * points[row] : 0;
      double polynomial[Pairs + 1] = {1};
      double distances = row < Pairs ? 2 * square : 1;
      for (int other = 0; other < Pairs; ++other) {
        if (other == row) continue;
        const double root = points[other] * points[other];
        for (int i = Pairs; i >= 0; --i) polynomial[i] = (i > 0 ? polynomial[i - 1] : 0) - root * polynomial[i];
        distances *= square - root;
      }
      for (int i = 0; i <= Pairs; ++i) vanishing[row][i] = static_cast<float>(polynomial[i]);
      scale[row] = static_cast<float>(1 / distances);
      if (row < Pairs) point[row] = static_cast<float>(points[row]);
    }
  }
};

/// a + factor * b
HWY_INLINE V plus(V a, float factor, V b) { return hn::MulAdd(hn::Set(d, factor), b, a); }
HWY_INLINE V times(float factor, V a) { return hn::Mul(hn::Set(d, factor), a); }

template <int Pairs>
struct Transforms {
  static constexpr Coefficients<Pairs> k_table{};
  static constexpr int k_taps = 2 * Pairs - 1;
  static constexpr int k_size = 2 * Pairs + 2;

  /// A row of the table, whose leading coefficient is 1, applied to every second element.
  static HWY_INLINE V weigh(int row, int degree, const V* x) {
    V sum = x[2 * static_cast<Index>(degree)];
    GRAFT_UNROLLED for (Index i = 0; i < degree; ++i) sum = plus(sum, k_table.vanishing[row][i], x[2 * i]);
    return sum;
  }

  static HWY_INLINE void input(const V* x, V* y) {
    y[0] = weigh(Pairs, Pairs, x);
    y[k_size - 1] = weigh(Pairs, Pairs, x + 1);
    GRAFT_UNROLLED for (int pair = 0; pair < Pairs; ++pair) {
      const V even = weigh(pair, Pairs - 1, x + 2);
      const V odd = weigh(pair, Pairs - 1, x + 1);
      y[2 * pair + 1] = plus(even, k_table.point[pair], odd);
      y[2 * pair + 2] = hn::NegMulAdd(hn::Set(d, k_table.point[pair]), odd, even);
    }
  }

  static HWY_INLINE void weights(const V* x, V* y) {
    y[0] = times(k_table.scale[Pairs], x[0]);
    y[k_size - 1] = x[k_taps - 1];
    GRAFT_UNROLLED for (int index = 1; index < k_size - 1; ++index) {
      const int pair = (index - 1) / 2;
      const float point = index % 2 == 1 ? k_table.point[pair] : -k_table.point[pair];
      V sum = x[k_taps - 1];
      GRAFT_UNROLLED for (int tap = k_taps - 2; tap >= 0; --tap) sum = plus(x[tap], point, sum);
      y[index] = times(k_table.scale[pair], sum);
    }
  }

  static HWY_INLINE void output(const V* x, V* y) {
    y[0] = x[0];
    y[1] = y[2] = hn::Zero(d);
    y[3] = x[k_size - 1];
    GRAFT_UNROLLED for (int pair = 0; pair < Pairs; ++pair) {
      const float point = k_table.point[pair];
      const V even = hn::Add(x[2 * pair + 1], x[2 * pair + 2]);
      const V odd = hn::Sub(x[2 * pair + 1], x[2 * pair + 2]);
      y[0] = hn::Add(y[0], even);
      y[1] = plus(y[1], point, odd);
      y[2] = plus(y[2], point * point, even);
      y[3] = plus(y[3], point * point * point, odd);
    }
  }
};

template <int From, int To, void (*Apply)(const V*, V*)>
HWY_FLATTEN void transform_columns(Matrix<const float> input, Matrix<float> output, Index columns) {
  for (Index column = 0; column < columns; column += hn::MaxLanes(d)) {
    V x[From];
    V y[To];
    GRAFT_UNROLLED for (int i = 0; i < From; ++i) x[i] = hn::LoadU(d, &input(i, 0) + column);
    Apply(x, y);
    GRAFT_UNROLLED for (int i = 0; i < To; ++i) hn::StoreU(y[i], d, &output(i, 0) + column);
  }
}

template <int Pairs, typename T = Transforms<Pairs>>
constexpr WinogradRoutines k_routines = {transform_columns<T::k_size, T::k_size, T::input>,
                                         transform_columns<T::k_taps, T::k_size, T::weights>,
                                         transform_columns<T::k_size, 4, T::output>};

constexpr std::array<WinogradRoutines, 3> k_line_routines = {k_routines<2>, k_routines<3>, k_routines<4>};

}  // namespace
}  // namespace graft::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graft::cpu::simd {

const WinogradRoutines& line_routines(Index taps) { return GRAFT_DISPATCH(k_line_routines)[(taps - 3) / 2]; }

}  // namespace graft::cpu::simd
#endif
