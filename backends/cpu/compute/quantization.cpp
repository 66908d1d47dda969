// Works in pieces, so that the epilogue finds each in the cache.
#include "quantization.hpp"

#include <algorithm>

#include "simd/routines.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {

void requantize(const QuantizationGrid& grid, const Epilogue<float>& epilogue, const float* input, float* output,
                Index count, int threads) {
  constexpr Index k_piece = 2048;
  const bool finishes = epilogue.residual != nullptr || !epilogue.activation.is_identity();
  parallel_ranges(threads_for(threads, count, k_elements_per_thread), count, k_piece, [&](Index begin, Index end) {
    for (; begin < end; begin += k_piece) {
      const Index length = std::min(k_piece, end - begin);
      simd::quantization_routines().requantize(grid, input + begin, output + begin, length);
      if (!finishes) continue;
      Epilogue<float> part = epilogue;
      if (part.residual != nullptr) part.residual += begin;
      apply_epilogue(part, output + begin, length, 1, length);
    }
  });
}

}  // namespace graft::cpu
