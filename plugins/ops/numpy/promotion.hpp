// NumPy 2's rules for the element type of a result.
#pragma once

#include <graft/type.hpp>

namespace graft::numpy {

/// The smallest element type that holds both.
DType promote(DType a, DType b);

/// As np.result_type: a Python number counts only by its kind.
DType result_dtype(const Types& operands);

/// The smallest float that holds them, in which the functions of real numbers compute.
DType real_result_dtype(const Types& operands);

/// Whether NumPy's rule "same_kind" allows the cast.
bool is_same_kind_cast(DType from, DType to);

/// The values of a bool or integer type that a Python int can have.
struct IntegerRange {
  int64_t lowest;
  int64_t highest;

  explicit IntegerRange(DType dtype);
  bool contains(int64_t value) const { return lowest <= value && value <= highest; }
};

}  // namespace graft::numpy
