// A benchmark: prints what one call of a trivial program costs through the embedding API, in nanoseconds.
#include <chrono>
#include <cstdio>
#include <graft/embed.hpp>

int main() {
  using namespace graft::embed;
  constexpr int64_t k_calls = 2'000'000;
  const Program program(TRIVIAL_PROGRAM, {.entries = {{"main", {{"x", "int"}}}}});
  Instance instance(program);
  const GraftEntry& entry = program.entry();
  int64_t count = 0;
  const auto start = std::chrono::steady_clock::now();
  while (count < k_calls) count = instance.call(entry, {count}).integer();
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  std::printf("%.0f\n", time.count() / k_calls);
}
