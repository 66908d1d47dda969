// A pooling is a filter of the staged plane, or a reduction where one window covers all of it.
#include "pooling.hpp"

#include <algorithm>
#include <limits>

#include "reductions.hpp"
#include "simd/routines.hpp"
#include "staged_plane.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

void list_divisors(const Pooling& pooling, float* divisors) {
  const auto& axes = pooling.window.axes;
  const auto counted = [&](int i, Index output) {
    const WindowAxis& axis = axes[i];
    const auto [begin, end] = steps_within(output * axis.stride - axis.pad, axis.dilation, axis.taps,
                                           -pooling.counted_before[i], axis.input + pooling.counted_after[i]);
    return static_cast<float>(std::max<Index>(end - begin, 1));
  };
  const Scratch<float> across(axes[2].output);
  for (Index x = 0; x < axes[2].output; ++x) across[x] = counted(2, x);
  for (Index row = 0; row < axes[0].output * axes[1].output; ++row) {
    const float rows = counted(0, row / axes[1].output) * counted(1, row % axes[1].output);
    for (Index x = 0; x < axes[2].output; ++x) *divisors++ = rows * across[x];
  }
}

bool covers_whole_plane(const WindowAxis& axis) {
  return axis.output == 1 && axis.pad == 0 && axis.dilation == 1 && axis.taps >= axis.input && axis.input > 0;
}

}  // namespace

void pool(const Pooling& pooling, const float* input, float* output, int threads) {
  const auto& routines = simd::row_routines<float>();
  const Index inputs = pooling.window.inputs();
  const Index outputs = pooling.window.outputs();
  const Scratch<float> divisors(pooling.average ? outputs : 0);
  if (pooling.average) list_divisors(pooling, divisors.data());
  if (std::all_of(pooling.window.axes.begin(), pooling.window.axes.end(), covers_whole_plane)) {
    reduce(pooling.average ? ReductionKind::sum : ReductionKind::maximum, {pooling.planes, inputs}, input, output,
           threads);
    if (pooling.average) routines.binary(BinaryKind::divide, output, 1, divisors.data(), 0, output, pooling.planes);
    return;
  }
  const StagedPlane layout(pooling.window);
  const std::vector<float> ones(pooling.average ? pooling.window.taps() : 0, 1);
  threads = threads_for(threads, pooling.planes * inputs, k_elements_per_thread / 4);
  parallel_ranges(threads, pooling.planes, 1, [&](Index begin, Index end) {
    const Scratch<float> staged(layout.size());
    const Scratch<float> row(layout.size());
    std::fill_n(staged.data(), layout.size(), pooling.average ? 0 : -std::numeric_limits<float>::infinity());
    for (Index plane = begin; plane < end; ++plane) {
      float* results = output + plane * outputs;
      layout.stage(input + plane * inputs, staged.data());
      layout.filter(staged.data(), pooling.average ? ones.data() : nullptr, row.data());
      layout.collect(row.data(), results);
      if (pooling.average) routines.binary(BinaryKind::divide, results, 1, divisors.data(), 1, results, outputs);
    }
  });
}

}  // namespace graft::cpu
