// Sorting, selecting and searching in contiguous arrays. NaN counts as the largest value, both zeros are equal, and
// equal values keep their order.
#pragma once

#include "strided_loop.hpp"

namespace graft::cpu {

/// For float, double, int32_t, int64_t and uint64_t.
template <typename T>
struct Ordering {
  static void sort(const AxisSplit& shape, const T* input, T* output, int threads);
  static void argsort(const AxisSplit& shape, const T* input, Index* positions, int threads);

  /// The positions of the `count` largest or smallest values of each line, the most extreme first.
  static void top_positions(const AxisSplit& shape, const T* input, Index count, bool largest, Index* positions,
                            int threads);

  /// Where each value would be inserted: before its equals, or with `right` after them.
  static void search_sorted(const T* sorted, Index stride, Index length, std::span<const T> values, bool right,
                            Index* positions, int threads);

  /// The same on one thread. `use(first, positions)` gets the results for a few values at a time, in order.
  static void search_in_pieces(const T* sorted, Index stride, Index length, std::span<const T> values, bool right,
                               FunctionRef<void(Index, std::span<const Index>)> use);
};

/// The first position of the largest or smallest value of each line, which is not empty. NaN wins in both directions.
template <typename T>
void find_extremes(const AxisSplit& shape, const T* input, bool largest, Index* positions, int threads);

}  // namespace graft::cpu
