// A typed node with arithmetic, so that a lowering reads like its formula: `x * sigmoid(x * 1.702)`.
#pragma once

#include <graft/builder.hpp>
#include <graft/ops.hpp>

namespace graft::onnx {

class Value;
using Values = std::vector<Value>;

/// A tensor, perhaps held as scalars (see scalars.hpp), and the place where nodes that use it are made.
class Value : public Node {
 public:
  Value(const Builder& builder, Node node) : Node(node), builder_(builder) {}

  const Builder& builder() const { return builder_; }
  /// The type of the tensor that it stands for.
  Type tensor_type() const;
  DType dtype() const { return tensor_type().dtype(); }
  int64_t rank() const { return static_cast<int64_t>(tensor_type().rank()); }
  /// The value of an integer or bool scalar, if it is known now.
  std::optional<int64_t> known() const { return type().integer(); }

  /// `op(*this, others...)`.
  Value apply(std::string_view op, const Nodes& others = {}, const Entries& attrs = {}) const;
  /// A constant of this value's element type. It is a Python number if this is one.
  Value like(double number) const;
  Value like(int64_t number) const;

  /// A dimension as a Python int; a negative axis counts from the end.
  Value dim(int64_t axis) const;
  Values dims() const;
  /// The product of the dimensions from `first` up to `last`.
  Value size(int64_t first, int64_t last) const;

  Value tensor() const;
  Value cast(DType element) const;
  Value reshape(const Values& sizes) const;
  Value broadcast(const Values& sizes) const;
  Value transpose(const Dims& order) const;
  Value move_axis(int64_t from, int64_t to) const;
  Value expand_dims(const Dims& axes) const;
  Value squeeze(const Dims& axes) const;
  /// Drops the axis.
  Value index(int64_t axis, int64_t position) const;
  /// As in Python; a bound may be None.
  Value slice(int64_t axis, Node start, Node stop, int64_t step = 1) const;
  Value gather(Node indices, int64_t axis) const;
  /// `kind` is sum, product, minimum, maximum or mean.
  Value reduce(std::string_view kind, const Dims& axes, bool keepdims) const;
  /// This value, after a run-time check that all of `condition` is true. Use the result, or the check is lost.
  Value checked(Node condition, std::string_view message, std::string_view error = "ValueError") const;

 private:
  Value wrap(Node node) const { return {builder_, node}; }

  Builder builder_;
};

/// The second operand of arithmetic: a value, or a number that takes the first operand's element type.
class Operand {
 public:
  Operand(const Value& value) : value_(value) {}
  Operand(double number) : real_(number) {}
  Operand(std::integral auto number) : integer_(static_cast<int64_t>(number)) {}

  Value beside(const Value& other) const {
    if (value_) return *value_;
    return integer_ ? other.like(*integer_) : other.like(real_);
  }

 private:
  std::optional<Value> value_;
  std::optional<int64_t> integer_;
  double real_ = 0;
};

/// An elementwise primitive. Integer identities such as `x + 0` and `x * 1` keep a symbolic dimension.
Value binary(std::string_view op, const Value& a, const Operand& b);
Value select(const Value& condition, const Value& if_true, const Operand& if_false);

inline Value operator+(const Value& a, const Operand& b) { return binary(ops::add, a, b); }
inline Value operator-(const Value& a, const Operand& b) { return binary(ops::subtract, a, b); }
inline Value operator*(const Value& a, const Operand& b) { return binary(ops::multiply, a, b); }
/// Truncates on integers.
inline Value operator/(const Value& a, const Operand& b) { return binary(ops::divide, a, b); }
/// Has the sign of the divisor.
inline Value operator%(const Value& a, const Operand& b) { return binary(ops::remainder, a, b); }
inline Value operator<(const Value& a, const Operand& b) { return binary(ops::less, a, b); }
inline Value operator<=(const Value& a, const Operand& b) { return binary(ops::less_equal, a, b); }
inline Value operator>(const Value& a, const Operand& b) { return binary(ops::greater, a, b); }
inline Value operator>=(const Value& a, const Operand& b) { return binary(ops::greater_equal, a, b); }
inline Value operator&(const Value& a, const Operand& b) { return binary(ops::bit_and, a, b); }
inline Value operator|(const Value& a, const Operand& b) { return binary(ops::bit_or, a, b); }
inline Value operator-(const Value& a) { return a.apply(ops::negate); }
inline Value operator~(const Value& a) { return a.apply(ops::bit_not); }
/// `==` compares handles, so elementwise equality has a name.
inline Value equal(const Value& a, const Operand& b) { return binary(ops::equal, a, b); }
inline Value minimum(const Value& a, const Operand& b) { return binary(ops::minimum, a, b); }
inline Value maximum(const Value& a, const Operand& b) { return binary(ops::maximum, a, b); }
inline Value floor_divide(const Value& a, const Operand& b) { return binary(ops::floor_divide, a, b); }

/// The values of integer scalars, if all are known now.
std::optional<Dims> known_values(const Values& values);
Value concatenate(const Values& parts, int64_t axis);

inline Nodes nodes_of(const Values& values) { return {values.begin(), values.end()}; }

}  // namespace graft::onnx
