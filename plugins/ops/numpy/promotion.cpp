// NumPy 2's rules for the element type of a result.
#include "promotion.hpp"

namespace graft::numpy {
namespace {

/// Python's kinds of number, in ascending order.
int number_kind(DType dtype) {
  if (dtype == DType::Bool) return 0;
  return is_float(dtype) ? 2 : 1;
}

bool holds(DType wide, DType narrow) {
  if (wide == narrow || narrow == DType::Bool) return true;
  return size_of(wide) > size_of(narrow) && is_same_kind_cast(narrow, wide);
}

}  // namespace

DType promote(DType a, DType b) {
  if (holds(a, b)) return a;
  if (holds(b, a)) return b;
  for (const DType wider : {DType::I16, DType::I32, DType::I64, DType::F32}) {
    if (holds(wider, a) && holds(wider, b)) return wider;
  }
  return DType::F64;
}

DType result_dtype(const Types& operands) {
  DType strong = DType::Bool;
  DType weak = DType::Bool;
  // Each integer meets a float on its own: int8, uint8 and float16 give float16, though the first two give int16.
  for (const Type operand : operands) {
    if (!operand.is(Kind::Number) && is_float(operand.dtype())) strong = operand.dtype();
  }
  for (const Type operand : operands) {
    DType& so_far = operand.is(Kind::Number) ? weak : strong;
    so_far = promote(so_far, operand.dtype());
  }
  return number_kind(weak) > number_kind(strong) ? weak : strong;
}

DType real_result_dtype(const Types& operands) {
  DType dtype = DType::F16;
  for (const Type operand : operands) {
    if (operand.is(Kind::Number)) return promote(result_dtype(operands), DType::F16);
    dtype = promote(dtype, operand.dtype());
  }
  return dtype;
}

bool is_same_kind_cast(DType from, DType to) {
  constexpr std::string_view k_families = "buif";
  return k_families.find(info(from).family) <= k_families.find(info(to).family);
}

IntegerRange::IntegerRange(DType dtype) : lowest(0), highest(1) {
  if (dtype == DType::Bool) return;
  const size_t value_bits = 8 * size_of(dtype) - (is_signed(dtype) ? 1 : 0);
  highest = value_bits >= 63 ? INT64_MAX : (int64_t{1} << value_bits) - 1;
  lowest = is_signed(dtype) ? -highest - 1 : 0;
}

}  // namespace graft::numpy
