// The transforms of Winograd's F(2, 3) and F(2, 2), and of F(2x2, 3x3), which is F(2, 3) along both axes. Vectors run
// along the channels. For inputs d and taps g, the outputs are m0 + m1 + m3 and m1 - m2 - m3, where
//
//         F(2, 3)                          F(2, 2)
//   m0    (d0 - d2) g0                     (d0 - d1) g0
//   m1    (d1 + d2) (g0 + g1 + g2) / 2     d1 (g0 + g1)
//   m2    (d1 - d3) g2                     (d1 - d2) g1
//   m3    (d2 - d1) (g0 - g1 + g2) / 2     nothing
//
// The first input is only in m0 and the last only in m2, so neither reaches the output whose window lacks it.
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

struct InputTransform {
  static constexpr int k_from = 4;
  static constexpr int k_to = 4;

  static HWY_INLINE void apply(const V* x, V* y) {
    y[0] = hn::Sub(x[0], x[2]);
    y[1] = hn::Add(x[1], x[2]);
    y[2] = hn::Sub(x[1], x[3]);
    y[3] = hn::Sub(x[2], x[1]);
  }
};

struct WeightTransform {
  static constexpr int k_from = 3;
  static constexpr int k_to = 4;

  static HWY_INLINE void apply(const V* x, V* y) {
    const V ends = hn::Add(x[0], x[2]);
    y[0] = x[0];
    y[1] = hn::Mul(hn::Add(ends, x[1]), hn::Set(d, 0.5F));
    y[2] = x[2];
    y[3] = hn::Mul(hn::Sub(ends, x[1]), hn::Set(d, 0.5F));
  }
};

struct TwoTapInputTransform {
  static constexpr int k_from = 3;
  static constexpr int k_to = 3;

  static HWY_INLINE void apply(const V* x, V* y) {
    y[0] = hn::Sub(x[0], x[1]);
    y[1] = x[1];
    y[2] = hn::Sub(x[1], x[2]);
  }
};

struct TwoTapWeightTransform {
  static constexpr int k_from = 2;
  static constexpr int k_to = 3;

  static HWY_INLINE void apply(const V* x, V* y) {
    y[0] = x[0];
    y[1] = hn::Add(x[0], x[1]);
    y[2] = x[1];
  }
};

struct OutputTransform {
  static constexpr int k_from = 4;
  static constexpr int k_to = 2;

  static HWY_INLINE void apply(const V* x, V* y) {
    y[0] = hn::Add(hn::Add(x[1], x[3]), x[0]);
    y[1] = hn::Sub(hn::Sub(x[1], x[3]), x[2]);
  }
};

template <typename Transform>
HWY_FLATTEN void transform_line(Matrix<const float> input, const Matrix<float>* outputs, Index count, Index channels) {
  float* targets[Transform::k_to];
  for (Index tile = 0; tile < count; ++tile) {
    GRAFT_UNROLLED for (int i = 0; i < Transform::k_to; ++i) targets[i] = &outputs[i](tile, 0);
    for (Index channel = 0; channel < channels; channel += hn::MaxLanes(d)) {
      V x[Transform::k_from];
      V y[Transform::k_to];
      GRAFT_UNROLLED for (int i = 0; i < Transform::k_from; ++i) x[i] = hn::LoadU(d, &input(tile, i) + channel);
      Transform::apply(x, y);
      GRAFT_UNROLLED for (int i = 0; i < Transform::k_to; ++i) hn::StoreU(y[i], d, targets[i] + channel);
    }
  }
}

/// Applies a transform down the columns of a tile and then along its rows.
template <typename Transform>
HWY_FLATTEN void transform_tile(Matrix<const float> input, Matrix<float> output, Index channels) {
  for (Index channel = 0; channel < channels; channel += hn::MaxLanes(d)) {
    V middle[Transform::k_to][Transform::k_from];
    V x[Transform::k_from];
    V y[Transform::k_to];
    GRAFT_UNROLLED for (int column = 0; column < Transform::k_from; ++column) {
      GRAFT_UNROLLED for (int i = 0; i < Transform::k_from; ++i) x[i] = hn::LoadU(d, &input(i, column) + channel);
      Transform::apply(x, y);
      GRAFT_UNROLLED for (int i = 0; i < Transform::k_to; ++i) middle[i][column] = y[i];
    }
    GRAFT_UNROLLED for (int row = 0; row < Transform::k_to; ++row) {
      Transform::apply(middle[row], y);
      GRAFT_UNROLLED for (int i = 0; i < Transform::k_to; ++i) hn::StoreU(y[i], d, &output(row, i) + channel);
    }
  }
}

constexpr WinogradRoutines k_winograd_routines = {transform_tile<InputTransform>, transform_tile<WeightTransform>,
                                                  transform_tile<OutputTransform>};
constexpr LineRoutines k_line_routines = {transform_line<InputTransform>, transform_line<TwoTapInputTransform>,
                                          transform_line<WeightTransform>, transform_line<TwoTapWeightTransform>,
                                          transform_line<OutputTransform>};

}  // namespace
}  // namespace graft::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graft::cpu::simd {

const WinogradRoutines& winograd_routines() { return GRAFT_DISPATCH(k_winograd_routines); }
const LineRoutines& line_routines() { return GRAFT_DISPATCH(k_line_routines); }

}  // namespace graft::cpu::simd
#endif
