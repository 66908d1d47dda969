// The matrix product. It goes block by block, and copies no more than a block of an operand, whatever its strides.
#include <bit>
#include <graft/ops.hpp>

#include "kernels.hpp"

namespace graft::reference {
namespace {

constexpr int64_t k_block_rows = 64;
constexpr int64_t k_block_columns = 128;
constexpr int64_t k_block_depth = 64;

struct Matrix {
  DType dtype;
  void* data;
  int64_t row_stride;
  int64_t column_stride;

  Row row(int64_t index) const { return {dtype, Row{dtype, data, row_stride}.from(index).data, column_stride}; }
  Matrix from(int64_t first_row, int64_t first_column) const {
    return {dtype, row(first_row).from(first_column).data, row_stride, column_stride};
  }
  Matrix transposed() const { return {dtype, data, column_stride, row_stride}; }
};

/// Casts along the longer side, which takes fewer calls.
void convert_block(const Matrix& from, const Matrix& to, int64_t rows, int64_t columns) {
  if (rows > columns) return convert_block(from.transposed(), to.transposed(), columns, rows);
  for (int64_t row = 0; row < rows; ++row) convert(from.row(row), to.row(row), columns);
}

/// Floats are summed as double, and integers as uint64_t, which wraps.
template <class Sum>
class Multiplier {
 public:
  Multiplier(const Launch& launch, const ProductSizes& sizes) : launch_(launch), sizes_(sizes) {
    const int64_t rows = std::min(sizes.rows, k_block_rows);
    const int64_t columns = std::min(sizes.columns, k_block_columns);
    const int64_t depth = std::min(sizes.depth, k_block_depth);
    const auto levels = static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(sizes.depth / k_block_depth))) + 1;
    a_ = launch.workspace<Sum>(static_cast<size_t>((rows + columns) * depth + levels * rows * columns));
    b_ = a_ + rows * depth;
    sums_ = b_ + depth * columns;
  }

  void multiply(const Matrix& a, const Matrix& b, const Matrix& c) const {
    for (int64_t row = 0; row < sizes_.rows; row += k_block_rows) {
      for (int64_t column = 0; column < sizes_.columns; column += k_block_columns) {
        const int64_t rows = std::min(k_block_rows, sizes_.rows - row);
        const int64_t columns = std::min(k_block_columns, sizes_.columns - column);
        sum_halves(a.from(row, 0), b.from(0, column), rows, sizes_.depth, columns, sums_);
        convert_block({k_dtype, sums_, columns, 1}, c.from(row, column), rows, columns);
      }
    }
  }

 private:
  static constexpr DType k_dtype = std::is_integral_v<Sum> ? DType::U64 : DType::F64;

  /// Sums the halves of the depth apart, so that the error grows with its logarithm. The second half's sums lie behind
  /// those of the first.
  void sum_halves(const Matrix& a, const Matrix& b, int64_t rows, int64_t depth, int64_t columns, Sum* sums) const {
    if (depth <= k_block_depth) return sum_block(a, b, rows, depth, columns, sums);
    const int64_t half = (depth + 1) / 2;
    Sum* rest = sums + rows * columns;
    sum_halves(a, b, rows, half, columns, sums);
    sum_halves(a.from(0, half), b.from(half, 0), rows, depth - half, columns, rest);
    for (int64_t i = 0; i < rows * columns; ++i) sums[i] += rest[i];
  }

  void sum_block(const Matrix& a, const Matrix& b, int64_t rows, int64_t depth, int64_t columns, Sum* sums) const {
    launch_.poll();
    convert_block(a, {k_dtype, a_, depth, 1}, rows, depth);
    convert_block(b, {k_dtype, b_, columns, 1}, depth, columns);
    std::fill_n(sums, rows * columns, Sum{});
    for (int64_t row = 0; row < rows; ++row, sums += columns) {
      for (int64_t k = 0; k < depth; ++k) {
        const Sum factor = a_[row * depth + k];
        for (int64_t column = 0; column < columns; ++column) sums[column] += factor * b_[k * columns + column];
      }
    }
  }

  const Launch& launch_;
  const ProductSizes& sizes_;
  Sum* a_;
  Sum* b_;
  Sum* sums_;
};

template <class Sum>
void multiply_batch(Launch& launch) {
  const TensorView a = launch.tensor(0);
  const TensorView b = launch.tensor(1);
  const ProductSizes sizes(a.dims, b.dims);
  const TensorView result = launch.make_result(sizes.result);
  if (result.count() == 0) return;
  if (sizes.depth == 0) return assign(TensorView(int_value(0)), result);
  const Multiplier<Sum> multiplier(launch, sizes);
  // A vector is one row on the left, and one column on the right.
  Matrix left{a.dtype, nullptr, a.rank() > 1 ? a.strides[a.rank() - 2] : 0, a.strides.back()};
  Matrix right{b.dtype, nullptr, b.strides[batch_of(b.dims).size()], b.rank() > 1 ? b.strides.back() : 0};
  Matrix product{result.dtype, result.data, sizes.columns, 1};
  const Extents a_strides = broadcast_strides(batch_of(a.dims), a.strides, sizes.batch);
  const Extents b_strides = broadcast_strides(batch_of(b.dims), b.strides, sizes.batch);
  for (Rows rows(sizes.batch, {a_strides, b_strides}); rows; ++rows) {
    for (int64_t i = 0; i < rows.length(); ++i, product = product.from(sizes.rows, 0)) {
      left.data = row_of(a, rows, 0).from(i).data;
      right.data = row_of(b, rows, 1).from(i).data;
      multiplier.multiply(left, right, product);
    }
  }
}

void run_matmul(Launch& launch) {
  is_float(launch.result_dtype()) ? multiply_batch<double>(launch) : multiply_batch<uint64_t>(launch);
}

}  // namespace

void add_products(const Backend& backend) { backend.add_kernel({.operation = ops::matmul, .run = run_matmul}); }

}  // namespace graft::reference
