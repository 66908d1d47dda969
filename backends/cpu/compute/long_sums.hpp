// Sums of many terms, ordered so that their rounding error grows with the logarithm of the count, not with the count.
// The order depends only on the sizes that are given here, never on the threads.
#pragma once

#include "simd/routines.hpp"

namespace graft::cpu {

/// Terms that are matrices of one size, and how they may be divided.
struct Terms {
  Index count;
  /// The most terms that are summed in one run. It is at least two steps.
  Index longest_run;
  /// Every run begins at a multiple of this.
  Index step;
  Index rows;
  Index columns;
};

/// Halves the terms until they are runs, and adds the halves. `sum_run(begin, end, sums)` writes the sums of one run.
/// The rows of `totals` and `sums` are contiguous.
template <typename T>
void add_pairwise(const Terms& terms, Matrix<T> totals, FunctionRef<void(Index, Index, Matrix<T>)> sum_run);

/// The depth of the blocks of a product, each of which is summed in registers. It is at most about `wanted`.
Index block_depth(Index depth, Index wanted);

/// Computes a product of any depth in blocks that are `step` deep. `supply(block, k)` says where the B of the block
/// that starts at row k lies.
template <typename T>
void multiply_in_blocks(const simd::Block<T>& whole, Index step, FunctionRef<void(simd::Block<T>&, Index)> supply);

}  // namespace graft::cpu
