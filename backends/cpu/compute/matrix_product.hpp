// Matrix products of float and double, with work on the result fused in.
#pragma once

#include "basics.hpp"
#include "functions.hpp"
#include "memory.hpp"

namespace graft::cpu {

template <typename T>
struct Matrix {
  T* data = nullptr;
  Index row_stride = 0;
  Index column_stride = 1;

  T& operator()(Index row, Index column) const { return data[row * row_stride + column * column_stride]; }
  Matrix from(Index row, Index column) const {
    return {data + row * row_stride + column * column_stride, row_stride, column_stride};
  }
  Matrix transposed() const { return {data, column_stride, row_stride}; }
};

/// c(i, j) = activation(sum * scale * row_scale[i] + row_bias[i] + column_bias[j] + residual(i, j)).
/// Null parts are left out. None of them may overlap C.
template <typename T>
struct Epilogue {
  T scale = 1;
  const T* row_scale = nullptr;
  const T* row_bias = nullptr;
  const T* column_bias = nullptr;
  const T* residual = nullptr;
  Index residual_row_stride = 0;
  UnaryFunction activation;

  /// The same work, for the part of C that starts at the given element.
  Epilogue from(Index row, Index column) const {
    Epilogue part = *this;
    if (row_scale != nullptr) part.row_scale += row;
    if (row_bias != nullptr) part.row_bias += row;
    if (column_bias != nullptr) part.column_bias += column;
    if (residual != nullptr) part.residual += row * residual_row_stride + column;
    return part;
  }
};

/// A right operand in the order in which the product reads it. Worth making for a constant.
template <typename T>
class PackedMatrix {
 public:
  PackedMatrix(Matrix<const T> source, Index depth, Index columns, int threads);

  const T* panels() const { return static_cast<const T*>(memory_.get()); }
  AlignedBytes take() && { return std::move(memory_); }

 private:
  AlignedBytes memory_;
};

/// C[rows, columns] = epilogue(A[rows, depth] B[depth, columns]). The rows of C are contiguous and overlap no operand.
template <typename T>
struct Product {
  Index rows = 0;
  Index columns = 0;
  Index depth = 0;
  Matrix<const T> a;
  Matrix<const T> b;
  /// The panels of a PackedMatrix. If given, they stand for `b`.
  const T* packed_b = nullptr;
  T* c = nullptr;
  Index c_row_stride = 0;
  Epilogue<T> epilogue;
  /// What lies below the diagonal of C may be left out.
  bool upper_only = false;
};

/// Here and throughout the library, `threads` is an upper bound, and 0 means all that the process may use.
template <typename T>
void multiply(const Product<T>& product, int threads);

/// The same into a dense C, for a product so small that preparing it would take as long. False if it is larger.
template <typename T>
bool try_multiply_small(Index rows, Index columns, Index depth, const Matrix<const T>& a, const Matrix<const T>& b,
                        T* c);

/// Products of one size that are independent of each other.
template <typename T>
void multiply_batch(Index count, FunctionRef<Product<T>(Index)> product_at, int threads);

/// A part of the right operand.
struct PanelRange {
  Index first_row;
  Index rows;
  Index first_column;
  Index columns;
};

/// A product whose right operand exists nowhere as a whole. `pack` writes the part that it is asked for as panels of
/// `panel_width` columns, one after the other. The last one is padded to whole vectors.
template <typename T>
void multiply_generated(const Product<T>& product, FunctionRef<void(const PanelRange&, T*)> pack, int threads);

/// Applies an epilogue to sums that are already in C.
template <typename T>
void apply_epilogue(const Epilogue<T>& epilogue, T* c, Index c_row_stride, Index rows, Index columns);

/// Multiply-adds that keep a thread busy for a few microseconds.
constexpr Index k_products_per_thread = Index{1} << 17;

}  // namespace graft::cpu
