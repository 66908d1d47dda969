// The statements that compute one element, in what OpenCL C and CUDA C++ have in common.
#pragma once

#include <graft/ir.hpp>

namespace graft::gpu {

/// The type of elements in memory, and of a variable that holds one. They differ for f16, which is computed as f32.
const char* storage_type(DType dtype);
const char* variable_type(DType dtype);

/// Expressions for the value of an element in memory, for a scalar from the word that holds its bits, and for that
/// word.
std::string loaded(DType dtype, const std::string& element);
std::string from_bits(DType dtype, const std::string& word);
std::string to_bits(DType dtype, const std::string& variable);

/// Grows one value at a time. Tensor i is `x<i>`, read at the offset `o<i>`; scalar i is `arguments.scalars[i]`.
/// The statements hold no sizes and no constants, so one compiled kernel serves many nodes.
class Formula {
 public:
  struct Value {
    std::string name;
    DType dtype = DType::Invalid;
  };

  static std::vector<OpName> operations();
  /// Whether `apply` knows the elementwise operation, for its last operand's and its result's element type.
  static bool has(std::string_view operation, DType operand, DType result);

  /// Each of these takes the next tensor or scalar.
  Value load(DType dtype);
  Value scalar(DType dtype);
  /// The offset itself, in a tensor that has no memory.
  Value position();
  /// Takes a tensor, and two scalars: the size and the stride of the axis that `index` counts along.
  Value gather(DType dtype, const Value& index);

  Value apply(std::string_view operation, const std::vector<Value>& operands, DType result);

  const std::vector<DType>& tensors() const { return tensors_; }
  size_t scalar_count() const { return scalar_count_; }
  size_t value_count() const { return value_count_; }
  const std::string& statements() const { return statements_; }
  /// The value that was made last.
  const Value& result() const { return result_; }

  /// A statement that sets `target` to the operation on the operands.
  static std::string assignment(const Value& target, std::string_view operation, const std::vector<Value>& operands);

 private:
  Value define(DType dtype, const std::string& expression);
  Value load_at(DType dtype, const std::string& further);
  std::string next_scalar() { return text("arguments.scalars[", scalar_count_++, ']'); }

  std::vector<DType> tensors_;
  size_t scalar_count_ = 0;
  size_t value_count_ = 0;
  std::string statements_;
  Value result_;
};

}  // namespace graft::gpu
