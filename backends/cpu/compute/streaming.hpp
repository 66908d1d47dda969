// Writes that go past the caches. An ordinary write first reads the cache line that it is about to replace, which for a
// result too large to stay in the cache is a third of all traffic or more.
#pragma once

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "basics.hpp"

namespace graft::cpu {

/// Smaller results may still be in the cache when they are next used.
constexpr Index k_least_streamed_bytes = Index{24} << 20;

/// A thread must call `finish_streaming` before another one may read the target.
inline void stream_bytes(void* target, const void* source, Index bytes) {
  auto* to = static_cast<char*>(target);
  const auto* from = static_cast<const char*>(source);
  Index done = 0;
#ifdef __SSE2__
  constexpr Index k_line = 64;
  done = std::min(bytes, static_cast<Index>(-reinterpret_cast<std::uintptr_t>(to) % k_line));
  std::memcpy(to, from, done);
  for (; done + k_line <= bytes; done += k_line) {
#pragma GCC unroll 4
    for (Index part = 0; part < k_line; part += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + done + part),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done + part)));
    }
  }
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

inline void finish_streaming() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

}  // namespace graft::cpu
