// Chooses among Highway's per-target copies of a table. Include it before any Highway header.
//
// Highway's own dispatch needs libhwy.so, whose loading calibrates a timer for 4 ms. Its headers alone cost nothing.
#pragma once

// Each further target would add a third to the build time, for CPUs that are rare.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#if !defined(__x86_64__) || defined(__AVX2__)
#define HWY_COMPILE_ONLY_STATIC
#define GRAFT_DISPATCH(table) HWY_NAMESPACE::table
#else
#define GRAFT_DISPATCH(table)                                  \
  (instruction_set() == InstructionSet::avx512 ? N_AVX3::table \
   : instruction_set() == InstructionSet::avx2 ? N_AVX2::table \
                                               : HWY_NAMESPACE::table)
#endif

// An array of vectors stays in registers only if every loop over it is unrolled.
#define GRAFT_UNROLLED _Pragma("GCC unroll 16")

#include "routines.hpp"
