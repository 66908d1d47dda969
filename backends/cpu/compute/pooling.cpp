// Pooling is separable. For each output row, the input rows of its windows are combined into one line. The lines are
// laid end to end, with padding that is neutral, and combined with shifted copies of themselves.
#include "pooling.hpp"

#include <algorithm>
#include <limits>

#include "reductions.hpp"
#include "simd/routines.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

/// The first tap of an output that lies in [low, high) of the input, and the one after the last.
std::pair<Index, Index> taps_within(const WindowAxis& axis, Index output, Index low, Index high) {
  const Index start = output * axis.stride - axis.pad;
  return {divide_up(std::max<Index>(low - start, 0), axis.dilation),
          std::min(axis.taps, divide_up(std::max<Index>(high - start, 0), axis.dilation))};
}

void list_divisors(const Pooling& pooling, float* divisors) {
  const auto& axes = pooling.window.axes;
  const auto counted = [&](int i, Index output) {
    const auto [begin, end] =
        taps_within(axes[i], output, -pooling.counted_before[i], axes[i].input + pooling.counted_after[i]);
    return static_cast<float>(std::max<Index>(end - begin, 1));
  };
  for (Index row = 0; row < axes[0].output * axes[1].output; ++row) {
    const float rows = counted(0, row / axes[1].output) * counted(1, row % axes[1].output);
    for (Index x = 0; x < axes[2].output; ++x) *divisors++ = rows * counted(2, x);
  }
}

void pool_plane(const Pooling& pooling, const float* plane, float* output) {
  const auto& [deep, high, wide] = pooling.window.axes;
  const auto combine = simd::row_routines<float>().binary;
  const BinaryKind kind = pooling.average ? BinaryKind::add : BinaryKind::maximum;
  const Index rows = deep.output * high.output;
  const Index pitch = wide.reach();
  const Index columns = std::min(wide.input, pitch - wide.pad);
  const Scratch<float> lines(rows * pitch);
  std::fill_n(lines.data(), rows * pitch, pooling.average ? 0 : -std::numeric_limits<float>::infinity());
  for (Index row = 0; row < rows && columns > 0; ++row) {
    const auto [first_z, end_z] = taps_within(deep, row / high.output, 0, deep.input);
    const auto [first_y, end_y] = taps_within(high, row % high.output, 0, high.input);
    float* line = &lines[row * pitch + wide.pad];
    const float* so_far = nullptr;
    for (Index z = first_z; z < end_z; ++z) {
      const Index layer = row / high.output * deep.stride + z * deep.dilation - deep.pad;
      for (Index y = first_y; y < end_y; ++y) {
        const float* next =
            plane + (layer * high.input + row % high.output * high.stride + y * high.dilation - high.pad) * wide.input;
        if (so_far != nullptr) combine(kind, so_far, 1, next, 1, line, columns);
        so_far = so_far != nullptr ? line : next;
      }
    }
    if (so_far != nullptr && so_far != line) std::copy_n(so_far, columns, line);
  }
  const Index length = rows * pitch - (wide.taps - 1) * wide.dilation;
  const Scratch<float> windows(length);
  const float* so_far = lines.data();
  for (Index tap = 1; tap < wide.taps; ++tap) {
    combine(kind, std::exchange(so_far, windows.data()), 1, &lines[tap * wide.dilation], 1, windows.data(), length);
  }
  copy_matrix<float>({so_far, pitch, wide.stride}, {output, wide.output}, rows, wide.output);
}

bool covers_whole_plane(const WindowAxis& axis) {
  return axis.output == 1 && axis.pad == 0 && axis.dilation == 1 && axis.taps >= axis.input && axis.input > 0;
}

}  // namespace

void pool(const Pooling& pooling, const float* input, float* output, int threads) {
  const Index inputs = pooling.window.inputs();
  const Index outputs = pooling.window.outputs();
  const Scratch<float> divisors(pooling.average ? outputs : 0);
  if (pooling.average) list_divisors(pooling, divisors.data());
  const auto divide = simd::row_routines<float>().binary;
  if (std::all_of(pooling.window.axes.begin(), pooling.window.axes.end(), covers_whole_plane)) {
    reduce(pooling.average ? ReductionKind::sum : ReductionKind::maximum, {pooling.planes, inputs}, input, output,
           threads);
    if (pooling.average) divide(BinaryKind::divide, output, 1, divisors.data(), 0, output, pooling.planes);
    return;
  }
  threads = threads_for(threads, pooling.planes * inputs, k_elements_per_thread / 2);
  parallel_ranges(threads, pooling.planes, 1, [&](Index begin, Index end) {
    for (Index plane = begin; plane < end; ++plane) {
      float* results = output + plane * outputs;
      pool_plane(pooling, input + plane * inputs, results);
      if (pooling.average) divide(BinaryKind::divide, results, 1, divisors.data(), 1, results, outputs);
    }
  });
}

}  // namespace graft::cpu
