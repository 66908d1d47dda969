// Rounding to a grid, with the bits that quantizing and dequantizing one after the other would give.
#include <algorithm>

#include "dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/quantization_routines.cpp"
#include <hwy/foreach_target.h>
// The order of these two matters.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace graft::cpu::simd::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> floats;
constexpr Index k_width = hn::MaxLanes(floats);

HWY_INLINE void requantize_vector(const QuantizationGrid& grid, const float* input, float* output) {
  // A sum with this has no bits left for a fraction. Unlike a rounding instruction, it also turns -0 into 0.
  const auto shifter = hn::Set(floats, 0x1.8p23F);
  const auto scale = hn::Set(floats, grid.scale);
  const auto exact = hn::Div(hn::LoadU(floats, input), scale);
  const auto within = hn::Min(hn::Max(exact, hn::Set(floats, grid.lowest)), hn::Set(floats, grid.highest));
  const auto steps = hn::IfThenElse(hn::Eq(exact, exact), within, hn::Set(floats, grid.for_nan));
  hn::StoreU(hn::Mul(hn::Sub(hn::Add(steps, shifter), shifter), scale), floats, output);
}

void requantize_row(const QuantizationGrid& given, const float* input, float* output, Index count) {
  const QuantizationGrid grid = given;  // A copy cannot overlap the output, so it stays in registers.
  const Index whole = count - count % k_width;
  for (Index i = 0; i < whole; i += k_width) requantize_vector(grid, input + i, output + i);
  if (whole == count) return;
  float edge[k_width] = {};
  std::copy(input + whole, input + count, edge);
  requantize_vector(grid, edge, edge);
  std::copy_n(edge, count - whole, output + whole);
}

constexpr QuantizationRoutines k_quantization_routines = {requantize_row};

}  // namespace
}  // namespace graft::cpu::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace graft::cpu::simd {

const QuantizationRoutines& quantization_routines() { return GRAFT_DISPATCH(k_quantization_routines); }

}  // namespace graft::cpu::simd
#endif
