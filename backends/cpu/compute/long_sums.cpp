// A long product has three levels: registers sum a block, C sums a run of blocks, and the runs are added in pairs.
#include "long_sums.hpp"

#include <algorithm>

#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

/// The depth of the recursion is the logarithm of the number of runs.
template <typename T>
void add_halves(const Terms& terms, Index begin, Index end, Matrix<T> totals,
                FunctionRef<void(Index, Index, Matrix<T>)> sum_run) {
  if (end - begin <= terms.longest_run) return sum_run(begin, end, totals);
  poll_within_task();
  const Index middle = begin + round_up((end - begin) / 2, terms.step);
  add_halves(terms, begin, middle, totals, sum_run);
  const Scratch<T> rest(terms.rows * terms.columns);
  add_halves(terms, middle, end, {rest.data(), terms.columns}, sum_run);
  const bool one_row = totals.row_stride == terms.columns;
  for (Index row = 0; row < (one_row ? 1 : terms.rows); ++row) {
    simd::row_routines<T>().binary(BinaryKind::add, &totals(row, 0), 1, &rest[row * terms.columns], 1, &totals(row, 0),
                                   one_row ? terms.rows * terms.columns : terms.columns);
  }
}

}  // namespace

template <typename T>
void add_pairwise(const Terms& terms, Matrix<T> totals, FunctionRef<void(Index, Index, Matrix<T>)> sum_run) {
  add_halves(terms, 0, terms.count, totals, sum_run);
}

Index block_depth(Index depth, Index wanted) {
  // Deep blocks pass over C less often, and shallow ones round less.
  constexpr Index k_long_product = 2048;
  constexpr Index k_deepest_block = 768;
  constexpr Index k_deepest_long_block = 192;
  return balanced_piece(depth, std::min(wanted, depth > k_long_product ? k_deepest_long_block : k_deepest_block));
}

template <typename T>
void multiply_in_blocks(const simd::Block<T>& whole, Index step, FunctionRef<void(simd::Block<T>&, Index)> supply) {
  constexpr Index k_blocks_per_run = 32;
  const auto sum_run = [&](Index begin, Index end, Matrix<T> sums) {
    for (Index k = begin; k < end; k += step) {
      simd::Block<T> block = whole;
      block.depth = std::min(step, end - k);
      block.a = whole.a.from(0, k);
      block.c = sums.data;
      block.c_row_stride = sums.row_stride;
      block.accumulate = k > begin;
      if (begin > 0 || k + step < whole.depth) block.epilogue = nullptr;
      supply(block, k);
      simd::product_routines<T>().multiply_block(block);
    }
  };
  const Terms terms{whole.depth, k_blocks_per_run * step, step, whole.rows, whole.columns};
  add_pairwise<T>(terms, {whole.c, whole.c_row_stride}, sum_run);
  if (terms.count > terms.longest_run && whole.epilogue != nullptr)
    apply_epilogue(*whole.epilogue, whole.c, whole.c_row_stride, whole.rows, whole.columns);
}

template void add_pairwise(const Terms&, Matrix<float>, FunctionRef<void(Index, Index, Matrix<float>)>);
template void add_pairwise(const Terms&, Matrix<double>, FunctionRef<void(Index, Index, Matrix<double>)>);
template void multiply_in_blocks(const simd::Block<float>&, Index, FunctionRef<void(simd::Block<float>&, Index)>);
template void multiply_in_blocks(const simd::Block<double>&, Index, FunctionRef<void(simd::Block<double>&, Index)>);

}  // namespace graft::cpu
