// The three transforms of Winograd's F(4x4, 3x3), with the interpolation points 0, 1, -1, 2, -2 and infinity
// (Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks"). Vectors run along the channels.
#include "dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/winograd_routines.cpp"
#include <hwy/foreach_target.h>
// The order of these two matters.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graft::cpu::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> d;
using V = hn::Vec<hn::ScalableTag<float>>;

/// a + factor * b
HWY_INLINE V plus(V a, float factor, V b) { return hn::MulAdd(hn::Set(d, factor), b, a); }
HWY_INLINE V times(float factor, V a) { return hn::Mul(hn::Set(d, factor), a); }

struct InputTransform {
  static constexpr int k_from = 6;
  static constexpr int k_to = 6;

  static HWY_INLINE void apply(const V* x, V* y) {
    const V even_one = plus(x[4], -4, x[2]);
    const V odd_one = plus(x[3], -4, x[1]);
    const V even_two = hn::Sub(x[4], x[2]);
    const V odd_two = hn::Sub(x[3], x[1]);
    y[0] = plus(plus(x[4], -5, x[2]), 4, x[0]);
    y[1] = hn::Add(even_one, odd_one);
    y[2] = hn::Sub(even_one, odd_one);
    y[3] = plus(even_two, 2, odd_two);
    y[4] = plus(even_two, -2, odd_two);
    y[5] = plus(plus(x[5], -5, x[3]), 4, x[1]);
  }
};

struct WeightTransform {
  static constexpr int k_from = 3;
  static constexpr int k_to = 6;

  static HWY_INLINE void apply(const V* x, V* y) {
    const V even_one = hn::Add(x[0], x[2]);
    const V even_two = plus(x[0], 4, x[2]);
    y[0] = times(1.0F / 4, x[0]);
    y[1] = times(-1.0F / 6, hn::Add(even_one, x[1]));
    y[2] = times(-1.0F / 6, hn::Sub(even_one, x[1]));
    y[3] = times(1.0F / 24, plus(even_two, 2, x[1]));
    y[4] = times(1.0F / 24, plus(even_two, -2, x[1]));
    y[5] = x[2];
  }
};

struct OutputTransform {
  static constexpr int k_from = 6;
  static constexpr int k_to = 4;

  static HWY_INLINE void apply(const V* x, V* y) {
    const V even_one = hn::Add(x[1], x[2]);
    const V odd_one = hn::Sub(x[1], x[2]);
    const V even_two = hn::Add(x[3], x[4]);
    const V odd_two = hn::Sub(x[3], x[4]);
    y[0] = hn::Add(hn::Add(x[0], even_one), even_two);
    y[1] = plus(odd_one, 2, odd_two);
    y[2] = plus(even_one, 4, even_two);
    y[3] = hn::Add(plus(odd_one, 8, odd_two), x[5]);
  }
};

/// Applies a transform down the columns of a tile and then along its rows.
template <typename Transform>
HWY_FLATTEN void transform_tile(Matrix<const float> input, Matrix<float> output, Index channels) {
  for (Index channel = 0; channel < channels; channel += hn::MaxLanes(d)) {
    V middle[Transform::k_to][Transform::k_from];
    V x[Transform::k_from];
    V y[Transform::k_to];
    for (int column = 0; column < Transform::k_from; ++column) {
      GRAFT_UNROLLED for (int i = 0; i < Transform::k_from; ++i) x[i] = hn::LoadU(d, &input(i, column) + channel);
      Transform::apply(x, y);
      GRAFT_UNROLLED for (int i = 0; i < Transform::k_to; ++i) middle[i][column] = y[i];
    }
    for (int row = 0; row < Transform::k_to; ++row) {
      Transform::apply(middle[row], y);
      GRAFT_UNROLLED for (int i = 0; i < Transform::k_to; ++i) hn::StoreU(y[i], d, &output(row, i) + channel);
    }
  }
}

constexpr WinogradRoutines k_winograd_routines = {transform_tile<InputTransform>, transform_tile<WeightTransform>,
                                                  transform_tile<OutputTransform>};

}  // namespace
}  // namespace graft::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graft::cpu::simd {

const WinogradRoutines& winograd_routines() { return GRAFT_DISPATCH(k_winograd_routines); }

}  // namespace graft::cpu::simd
#endif
