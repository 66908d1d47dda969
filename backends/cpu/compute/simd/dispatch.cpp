// Finds the best instruction set of this CPU.
#include <atomic>

#include "routines.hpp"

namespace graft::cpu::simd {
namespace {

std::atomic<InstructionSet> chosen = best_instruction_set();

}  // namespace

InstructionSet best_instruction_set() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))) {
    return InstructionSet::baseline;
  }
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                      __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  return avx512 ? InstructionSet::avx512 : InstructionSet::avx2;
#else
  return InstructionSet::baseline;
#endif
}

InstructionSet instruction_set() { return chosen.load(std::memory_order_relaxed); }

void use_instruction_set(InstructionSet set) { chosen = set; }

}  // namespace graft::cpu::simd
