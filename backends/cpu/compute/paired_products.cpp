#include "paired_products.hpp"

#include <algorithm>

#include "long_sums.hpp"
#include "simd/array_routines.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

template <typename T>
bool suits_one_pass(const PairedProducts<T>& pair) {
  constexpr Index k_least_bytes = Index{1} << 20;
  constexpr Index k_fewest_rows = 256;
  constexpr Index k_fewest_columns = 32;
  constexpr Index k_most_columns = Index{1} << 18;
  return pair.a.column_stride == 1 && pair.rows >= k_fewest_rows && pair.columns >= k_fewest_columns &&
         pair.columns <= k_most_columns && pair.rows * pair.columns >= k_least_bytes / Index{sizeof(T)};
}

/// Each task has totals of its own. Their number follows from the sizes alone, and so does the rounding.
template <typename T>
void multiply_in_one_pass(const PairedProducts<T>& pair, int threads) {
  constexpr Index k_most_tasks = 32;
  constexpr Index k_longest_run = 128;
  constexpr Index k_step = 4;
  const Index share = round_up(std::max(divide_up(pair.rows, k_most_tasks), k_longest_run / 2), k_step);
  const Index tasks = divide_up(pair.rows, share);
  const Index stride = round_up(pair.columns, 64 / Index{sizeof(T)});
  const Scratch<T> totals(tasks * stride);
  threads = threads_for(threads, pair.rows * pair.columns, k_products_per_thread / 4);
  parallel_for(threads, tasks, [&](Index task) {
    const Index first = task * share;
    const auto sum_run = [&](Index begin, Index end, Matrix<T> sums) {
      poll_within_task();
      if constexpr (std::is_same_v<T, float>) {
        simd::array_routines().pair_floats(pair, first + begin, first + end, sums.data);
      } else {
        simd::array_routines().pair_doubles(pair, first + begin, first + end, sums.data);
      }
    };
    add_pairwise<T>({std::min(share, pair.rows - first), k_longest_run, k_step, 1, pair.columns},
                    {&totals[task * stride], stride}, sum_run);
  });
  const T one = 1;
  multiply<T>({1, pair.columns, tasks, {&one, 1, 0}, {totals.data(), stride}, nullptr, pair.totals, pair.columns},
              threads);
}

}  // namespace

template <typename T>
void multiply_paired(const PairedProducts<T>& pair, int threads) {
  if (suits_one_pass(pair)) return multiply_in_one_pass(pair, threads);
  multiply<T>({pair.rows, 1, pair.columns, pair.a, {pair.x, 1}, nullptr, pair.dots, 1}, threads);
  const Scratch<T> factors(pair.rows);
  for (Index row = 0; row < pair.rows; ++row) factors[row] = pair.factor(row);
  multiply<T>({1, pair.columns, pair.rows, {factors.data(), 1}, pair.a, nullptr, pair.totals, pair.columns}, threads);
}

template void multiply_paired(const PairedProducts<float>&, int);
template void multiply_paired(const PairedProducts<double>&, int);

}  // namespace graft::cpu
