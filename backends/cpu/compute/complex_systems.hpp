// Solves linear systems of complex numbers by Gaussian elimination, with the largest pivot of each column.
#pragma once

#include "matrix_product.hpp"

namespace graft::cpu {

template <typename T>
struct ComplexMatrix {
  Matrix<T> real;
  Matrix<T> imag;
};

/// A[size, size] X[size, columns] = B[size, columns]
struct ComplexSystem {
  Index size;
  Index columns;
  ComplexMatrix<const double> a;
  ComplexMatrix<const double> b;
  ComplexMatrix<double> x;
};

/// False, with X unwritten, if a pivot is zero.
bool solve(const ComplexSystem& system, int threads);

}  // namespace graft::cpu
