// The kernels that round floats to the steps of an integer type.
#include "compute/quantization.hpp"
#include "../fused_ops.hpp"

#include <graft/ops/quantized.hpp>

#include "../activation.hpp"
#include "../requantization.hpp"
#include "compute/reductions.hpp"
#include "compute/simd/packed_routines.hpp"
#include "compute/strided_copy.hpp"
#include "compute/thread_pool.hpp"
#include "kernels.hpp"

namespace graft::cpu {
namespace {

Kernel prepare_requantize(const Application& application) {
  const Requantization given = Requantization::read(application.attrs);
  const auto steps_to = [&](double stored) { return static_cast<float>(stored - given.zero_point); };
  // A cast stores NaN as 0.
  const QuantizationGrid grid{static_cast<float>(given.scale), steps_to(given.lowest()), steps_to(given.highest()),
                              steps_to(0)};
  return [grid, activation = read_activation(application.attr("activation"))](Launch& launch) {
    const TensorView x = without_gaps(launch, launch.tensor(0));
    finish_fused(launch, x.dims, 1, activation,
                 [&](const TensorView& target, const void* residual, const UnaryFunction& function) {
                   const Epilogue<float> epilogue{.residual = static_cast<const float*>(residual),
                                                  .activation = function};
                   requantize(grid, epilogue, x.as<float>(), target.as<float>(), x.count(), threads_of(launch));
                 });
  };
}

/// Like a cast, it stores NaN as 0.
float within_byte(float steps) { return steps > 0 ? std::min<float>(steps, UINT8_MAX) : 0; }

void run_byte_grid(Launch& launch) {
  const TensorView x = without_gaps(launch, launch.tensor(0));
  float low = 0;
  float high = 0;
  if (x.count() > 0) {
    reduce(ReductionKind::minimum, {1, x.count()}, x.as<float>(), &low, threads_of(launch));
    reduce(ReductionKind::maximum, {1, x.count()}, x.as<float>(), &high, threads_of(launch));
  }
  // With the extreme first, these keep a NaN.
  low = std::min(low, 0.0F);
  high = std::max(high, 0.0F);
  auto* const grid = launch.make_result(std::array<Index, 1>{2}).as<float>();
  grid[0] = high == low ? 1 : (high - low) / UINT8_MAX;
  grid[1] = within_byte(std::nearbyint(-low / grid[0]));
}

void run_round_to_grid(Launch& launch) {
  constexpr Index k_cache_line = 64;
  const TensorView x = without_gaps(launch, launch.tensor(0));
  const auto* const grid = without_gaps(launch, launch.tensor(1)).as<float>();
  auto* const bytes = launch.make_result(x.dims).as<uint8_t>();
  const int threads = threads_for(threads_of(launch), x.count(), k_elements_per_thread);
  parallel_ranges(threads, x.count(), k_cache_line, [&](Index begin, Index end) {
    simd::byte_routines().round_to_bytes(x.as<float>() + begin, end - begin, grid[0], grid[1], bytes + begin);
  });
}

}  // namespace

void add_quantization_kernels(const Backend& backend) {
  backend.add_kernel({fused::requantize, dtype_set(DType::F32), {}, prepare_requantize});
  backend.add_kernel({.operation = ops::byte_grid, .run = run_byte_grid});
  backend.add_kernel({.operation = ops::round_to_grid, .run = run_round_to_grid});
}

}  // namespace graft::cpu
