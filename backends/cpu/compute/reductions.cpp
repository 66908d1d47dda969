// Work along the last axis goes row by row. Along another axis, a reduction combines whole rows, and the others
// transpose strips of columns into rows and back.
#include "reductions.hpp"

#include <algorithm>

#include "long_sums.hpp"
#include "simd/routines.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

/// Up to so many rows are added one after the other, as NumPy does with any number of them.
constexpr Index k_most_rows_in_order = 4096;
constexpr Index k_rows_per_run = 32;

constexpr BinaryKind combining_function(ReductionKind kind) {
  if (kind == ReductionKind::sum) return BinaryKind::add;
  return kind == ReductionKind::maximum ? BinaryKind::maximum : BinaryKind::minimum;
}

/// Calls `body(outer, column, columns)` for strips of at most `width` columns.
template <typename Body>
void for_each_strip(const AxisSplit& split, Index width, int threads, const Body& body) {
  const Index strips = divide_up(split.inner, width);
  parallel_ranges(threads, split.outer * strips, 1, [&](Index begin, Index end) {
    for (Index index = begin; index < end; ++index) {
      const Index column = index % strips * width;
      body(index / strips, column, std::min(width, split.inner - column));
    }
  });
}

template <typename T>
void reduce_rows(ReductionKind kind, Index rows, Index length, const T* input, T* output, int threads) {
  const auto reduce_row = simd::row_routines<T>().reduce;
  // Long rows are cut at fixed places, whatever the number of threads.
  const Index pieces = divide_up(length, k_elements_per_thread);
  const Scratch<T> partial(pieces > 1 ? rows * pieces : 0);
  T* results = pieces > 1 ? partial.data() : output;
  parallel_ranges(threads, rows * pieces, 1, [&](Index begin, Index end) {
    for (Index index = begin; index < end; ++index) {
      const Index first = index % pieces * k_elements_per_thread;
      results[index] =
          reduce_row(kind, input + index / pieces * length + first, std::min(k_elements_per_thread, length - first));
    }
  });
  for (Index row = 0; pieces > 1 && row < rows; ++row) output[row] = reduce_row(kind, results + row * pieces, pieces);
}

/// Applies `transform(input row, output row)` to every line along the axis.
template <typename T>
void transform_lines(const AxisSplit& split, const T* input, T* output, int threads,
                     FunctionRef<void(const T*, T*)> transform) {
  threads = threads_for(threads, split.count(), k_elements_per_thread / 4);
  if (split.inner == 1) {
    return parallel_ranges(threads, split.outer, 1, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row) transform(input + row * split.length, output + row * split.length);
    });
  }
  for_each_strip(split, 16, threads, [&](Index outer, Index column, Index columns) {
    const Index start = outer * split.length * split.inner + column;
    const Scratch<T> lines(columns * split.length);
    copy_matrix<T>({input + start, 1, split.inner}, {lines.data(), split.length}, columns, split.length);
    for (Index line = 0; line < columns; ++line) transform(&lines[line * split.length], &lines[line * split.length]);
    copy_matrix<T>({lines.data(), 1, split.length}, {output + start, split.inner}, split.length, columns);
  });
}

}  // namespace

template <typename T>
void reduce(ReductionKind kind, const AxisSplit& split, const T* input, T* output, int threads) {
  if (split.count() == 0) return;
  threads = threads_for(threads, split.count(), k_elements_per_thread);
  if (split.inner == 1) return reduce_rows(kind, split.outer, split.length, input, output, threads);
  const auto combine = simd::row_routines<T>().binary;
  const Index width =
      balanced_piece(split.inner, std::min<Index>(2048, divide_up(split.inner * split.outer, threads)), 16);
  for_each_strip(split, width, threads, [&](Index outer, Index column, Index columns) {
    const T* rows = input + outer * split.length * split.inner + column;
    T* results = output + outer * split.inner + column;
    const auto fold = [&](Index begin, Index end, Matrix<T> totals) {
      // A sum starts from +0, as NumPy's does, so that one of negative zeros is positive.
      const bool from_zero = kind == ReductionKind::sum;
      from_zero ? std::fill_n(totals.data, columns, T{0}) : std::copy_n(rows, columns, totals.data);
      for (Index row = from_zero ? begin : 1; row < end; ++row) {
        combine(combining_function(kind), totals.data, 1, rows + row * split.inner, 1, totals.data, columns);
      }
    };
    if (kind != ReductionKind::sum || split.length <= k_most_rows_in_order) return fold(0, split.length, {results});
    add_pairwise<T>({split.length, k_rows_per_run, 1, 1, columns}, {results}, fold);
  });
}

template <typename T>
void softmax(const AxisSplit& split, const T* input, T* output, bool logarithm, int threads) {
  const auto softmax_row = simd::row_routines<T>().softmax;
  transform_lines<T>(split, input, output, threads,
                     [&](const T* from, T* to) { softmax_row(from, to, split.length, logarithm); });
}

template <typename T>
void normalize(const AxisSplit& split, const Normalization<T>& normalization, const T* input, T* output, int threads) {
  const auto normalize_row = simd::row_routines<T>().normalize;
  transform_lines<T>(split, input, output, threads, [&](const T* from, T* to) {
    normalize_row(from, normalization.scale, normalization.bias, normalization.epsilon, normalization.subtract_mean, to,
                  split.length);
  });
}

template void reduce(ReductionKind, const AxisSplit&, const float*, float*, int);
template void reduce(ReductionKind, const AxisSplit&, const double*, double*, int);
template void softmax(const AxisSplit&, const float*, float*, bool, int);
template void softmax(const AxisSplit&, const double*, double*, bool, int);
template void normalize(const AxisSplit&, const Normalization<float>&, const float*, float*, int);
template void normalize(const AxisSplit&, const Normalization<double>&, const double*, double*, int);

}  // namespace graft::cpu
