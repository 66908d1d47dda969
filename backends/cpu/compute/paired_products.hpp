// Two products of one matrix with vectors. Reading the matrix takes all the time of each, so they share one pass.
#pragma once

#include "matrix_product.hpp"

namespace graft::cpu {

/// dots = A x, and then totals = factors A, where factors = weight_of_dots * dots + weight_of_y * y. A term whose
/// weight is 0 is left out. All vectors are contiguous.
template <typename T>
struct PairedProducts {
  Index rows;
  Index columns;
  Matrix<const T> a;
  const T* x;
  const T* y;
  T weight_of_dots;
  T weight_of_y;
  T* dots;
  T* totals;

  T factor(Index row) const {
    if (weight_of_dots == 0) return weight_of_y * y[row];
    return weight_of_y == 0 ? weight_of_dots * dots[row] : weight_of_dots * dots[row] + weight_of_y * y[row];
  }
};

template <typename T>
void multiply_paired(const PairedProducts<T>& pair, int threads);

}  // namespace graft::cpu
