// Matrix products of 16-bit integers with 32-bit sums, which wrap.
#pragma once

#include <vector>

#include "matrix_product.hpp"

namespace graft::cpu {

/// A right operand in panels, with the elements of each two rows side by side: one instruction multiplies such a pair
/// and adds it up. If all elements fit in a byte and the CPU multiplies bytes, four rows lie side by side instead.
class PackedIntegers {
 public:
  PackedIntegers(Matrix<const std::int16_t> source, Index depth, Index columns);

  /// C[rows, columns] = A[rows, depth] B. Both A and C are row-major without gaps.
  void multiply(const std::int16_t* a, Index rows, std::int32_t* c, int threads) const;

 private:
  Index depth_;
  Index columns_;
  AlignedBytes panels_;
  /// Empty unless the panels hold bytes.
  std::vector<std::int32_t> column_sums_;
};

}  // namespace graft::cpu
