// The machine that code is generated for: all that decides which instructions and vectors it may use.
#pragma once

#include <array>
#include <graft/error.hpp>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace graft::native {

inline constexpr const char* k_triple = "x86_64-unknown-linux-gnu";

/// The usual width of a vector. LLVM splits one that the processor does not have.
inline constexpr unsigned k_vector_bytes = 32;

/// Whether the processor has vectors of twice that width.
inline bool has_wide_vectors() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
#else
  return false;
#endif
}

struct Processor {
  /// What the instruction CPUID says that the processor has.
  std::vector<unsigned> features;
  /// The register XCR0: the sets of registers that the operating system has enabled. A kernel or a hypervisor may leave
  /// AVX or AVX-512 off on a processor that has them, and their instructions then trap.
  uint64_t enabled_state = 0;

  static Processor current() {
    Processor processor;
#ifdef __x86_64__
    using Leaf = std::array<unsigned, 2>;
    for (const auto& [leaf, subleaf] : {Leaf{1, 0}, Leaf{7, 0}, Leaf{7, 1}, Leaf{0x80000001, 0}}) {
      unsigned a = 0, b = 0, c = 0, d = 0;
      __get_cpuid_count(leaf, subleaf, &a, &b, &c, &d);
      processor.features.insert(processor.features.end(), {a, leaf == 1 ? 0 : b, c, d});  // Leaf 1 names the core in b.
      if (leaf != 1 || (c & bit_OSXSAVE) == 0) continue;
      asm("xgetbv" : "=a"(a), "=d"(d) : "c"(0));
      processor.enabled_state = (uint64_t{d} << 32) | a;
    }
#endif
    return processor;
  }

  std::string text() const {
    std::string words = graft::text(' ', enabled_state);
    for (const unsigned word : features) words += graft::text(' ', word);
    return words;
  }
};

}  // namespace graft::native
