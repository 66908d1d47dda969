// Seeded random sizes and values for the tests of the tuned loops.
#pragma once

#include <catch2/catch.hpp>
#include <random>
#include <vector>

#include "backends/cpu/compute/simd/routines.hpp"

namespace graft::cpu {

class Dice {
 public:
  Index between(Index low, Index high) { return low + static_cast<Index>(engine_() % (high - low + 1)); }
  bool chance(Index one_in) { return between(1, one_in) == 1; }
  Index pick(std::initializer_list<Index> choices) { return choices.begin()[between(0, std::ssize(choices) - 1)]; }

  /// Small integers, whose sums are exact in any order.
  template <typename T>
  std::vector<T> values(Index count) {
    std::vector<T> result(count);
    for (T& value : result) value = static_cast<T>(between(-3, 3));
    return result;
  }

  /// Between -1 and 1, with all their digits, so that every rounding shows.
  std::vector<float> reals(Index count) {
    std::vector<float> result(count);
    for (float& value : result) value = static_cast<float>(between(-(1 << 29), 1 << 29)) / (1 << 29);
    return result;
  }

 private:
  std::minstd_rand engine_{1};
};

inline void for_each_instruction_set(FunctionRef<void()> body) {
  for (int set = 0; set <= static_cast<int>(simd::best_instruction_set()); ++set) {
    CAPTURE(set);
    simd::use_instruction_set(static_cast<simd::InstructionSet>(set));
    body();
  }
}

}  // namespace graft::cpu
