// Copies between strided arrays: transposition, slicing, broadcasting and filling are all this one operation.
#pragma once

#include <cstddef>

#include "matrix_product.hpp"
#include "strided_loop.hpp"

namespace graft::cpu {

/// Elements have 1, 2, 4 or 8 bytes. The arrays do not overlap.
void copy_strided(Dimensions dimensions, std::size_t element_size, Strided<const void> source, Strided<void> target,
                  int threads);

/// The same for one matrix, on the calling thread.
void copy_matrix(std::size_t element_size, const void* source, Index source_row_stride, Index source_column_stride,
                 void* target, Index target_row_stride, Index target_column_stride, Index rows, Index columns);

template <typename T>
void copy_matrix(Matrix<const T> source, Matrix<T> target, Index rows, Index columns) {
  copy_matrix(sizeof(T), source.data, source.row_stride, source.column_stride, target.data, target.row_stride,
              target.column_stride, rows, columns);
}

/// target[outer, i, inner] = source[outer, positions[i], inner], for contiguous arrays and valid positions.
void gather_along(const AxisSplit& source_shape, std::size_t element_size, const void* source,
                  std::span<const Index> positions, void* target, int threads);

/// Elements that keep a thread busy for a few microseconds, when little is done with each.
constexpr Index k_elements_per_thread = Index{1} << 14;

}  // namespace graft::cpu
