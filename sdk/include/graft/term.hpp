// Tensor formulas for expansions, written with the operators of C++ and built from the primitives of tensor_ops.
//
//   const Term x(builder, arguments[0]);
//   return x / (1 + (-x).apply(ops::exp));
#pragma once

#include "builder.hpp"
#include "ops/tensor.hpp"

namespace graft {

/// A node, or a C++ number that takes the element type of the term it meets.
class Operand {
 public:
  Operand(Node node) : node_(node) {}
  Operand(std::integral auto value) : integer_(static_cast<int64_t>(value)) {}
  Operand(double value) : real_(value), is_real_(true) {}

  Node resolve(const Builder& builder, DType dtype = DType::I64) const {
    if (node_) return node_;
    if (dtype == DType::I64) return builder.integer(is_real_ ? static_cast<int64_t>(real_) : integer_);
    return is_real_ ? builder.scalar(dtype, real_) : builder.scalar(dtype, integer_);
  }

 protected:
  Node node_;

 private:
  int64_t integer_ = 0;
  double real_ = 0;
  bool is_real_ = false;
};

using Operands = std::vector<Operand>;

inline Operands operator+(Operands first, const Operands& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// A typed node with the builder that continues from it. Sizes are terms too: Python ints, which fold when known.
class Term : public Operand {
 public:
  Term(const Builder& builder, Node node) : Operand(node), builder_(builder) {}

  operator Node() const { return node_; }
  Node node() const { return node_; }
  const Builder& builder() const { return builder_; }
  Type type() const { return node_.type(); }
  DType dtype() const { return type().dtype(); }
  int64_t rank() const { return static_cast<int64_t>(type().rank()); }
  bool is_none() const { return type().is(Kind::None); }
  /// The value of a bool or integer scalar, if it is known.
  std::optional<int64_t> known() const { return type().integer(); }

  // Other terms of the same builder

  Term term(Node other) const { return {builder_, other}; }
  /// A number becomes a Python int.
  Term integer(const Operand& value) const { return term(value.resolve(builder_)); }
  /// A number takes this term's element type.
  Term like(const Operand& value) const { return term(value.resolve(builder_, dtype())); }

  /// A tuple in which numbers become Python ints.
  Term tuple(const Operands& items) const {
    Nodes nodes;
    for (const Operand& item : items) nodes.push_back(integer(item));
    return term(builder_.tuple(nodes));
  }

  /// This term is the first operand. Numbers among the others take its element type.
  Term apply(std::string_view op, const Operands& others = {}, const Entries& attrs = {}) const {
    Nodes nodes{node_};
    for (const Operand& other : others) nodes.push_back(like(other));
    return term(builder_.apply(op, nodes, attrs));
  }

  // Elements

  Term cast(DType to) const { return to == dtype() ? *this : apply(ops::cast, {}, {{"dtype", to}}); }
  /// 16-bit floats as f32, for formulas of several steps.
  Term widened() const { return is_float(dtype()) && size_of(dtype()) == 2 ? cast(DType::F32) : *this; }
  Term minimum(const Operand& other) const { return apply(ops::minimum, {other}); }
  Term maximum(const Operand& other) const { return apply(ops::maximum, {other}); }
  Term clamp(const Operand& low, const Operand& high) const { return maximum(low).minimum(high); }
  Term floor_divide(const Operand& by) const { return like(by).known() == 1 ? *this : apply(ops::floor_divide, {by}); }

  /// This term where the condition holds.
  Term where(const Term& condition, const Operand& otherwise) const {
    return condition.apply(ops::select, {*this, like(otherwise)});
  }

  Term equals(const Operand& other) const {
    const bool proved = same_dim(type().as_dim(), like(other).type().as_dim());
    return proved ? term(builder_.boolean(true)) : apply(ops::equal, {other});
  }

  /// This term, after a ValueError unless all of the condition holds.
  Term checked(const Term& condition, const std::string& message) const {
    if (condition.known() == 1) return *this;
    if (condition.known() == 0) raise_error("ValueError", message);
    return apply(ops::check, {condition}, {{"error", "ValueError"}, {"message", message}});
  }

  /// The only element, as a Python int or float.
  Term number() const {
    const Term wide = cast(is_float(dtype()) ? DType::F64 : DType::I64);
    return wide.type().is(Kind::Number) ? wide : wide.apply(ops::to_scalar, {}, {{"python", true}});
  }

  // Shapes

  Term dim(int64_t axis) const {
    const int64_t size = type().dim(axis);
    return is_fixed(size) ? integer(size) : apply(ops::dim, {integer(axis)});
  }

  /// The sizes of the axes from `first` to before `last`.
  Operands dims(int64_t first, int64_t last) const {
    Operands sizes;
    for (int64_t axis = first; axis < last; ++axis) sizes.push_back(dim(axis));
    return sizes;
  }

  Operands dims(int64_t first = 0) const { return dims(first, rank()); }

  Term product(const Operands& sizes) const {
    Term result = integer(1);
    for (const Operand& size : sizes) result = result * size;
    return result;
  }

  Term reshape(const Operands& sizes) const { return apply(ops::reshape, {tuple(sizes)}); }
  Term broadcast(const Operands& sizes) const { return apply(ops::broadcast, {tuple(sizes)}); }
  Term transpose(const Dims& order) const { return apply(ops::transpose, {builder_.integers(order)}); }
  Term expand_dims(const Dims& axes) const { return apply(ops::expand_dims, {builder_.integers(axes)}); }
  Term index(int64_t axis, const Operand& at) const { return apply(ops::index, {integer(axis), integer(at)}); }
  Term gather(const Term& indices, int64_t axis) const { return apply(ops::gather, {indices, integer(axis)}); }

  Term slice(int64_t axis, const Operand& start, const Operand& stop, int64_t step = 1) const {
    return apply(ops::slice, {integer(axis), integer(start), integer(stop), integer(step)});
  }

  /// Both axes are counted from the front.
  Term move_axis(int64_t from, int64_t to) const {
    Dims order = axes(0, rank());
    order.erase(order.begin() + from);
    order.insert(order.begin() + to, from);
    return from == to ? *this : transpose(order);
  }

  /// Adds axes of size 1, so that this term's first axis is number `axis` of `total`.
  Term placed_at(int64_t axis, int64_t total) const {
    Dims added = axes(0, axis);
    for (int64_t next = axis + rank(); next < total; ++next) added.push_back(next);
    return added.empty() ? *this : expand_dims(added);
  }

  // New tensors

  /// A tensor of this term's element type.
  Term full(const Operands& sizes, const Operand& value) const { return tuple(sizes).apply(ops::full, {like(value)}); }
  Term iota(const Operand& count) const { return integer(count).apply(ops::iota); }
  Term concat(const Operands& rest, int64_t axis) const { return joined(ops::concat, rest, axis); }
  Term stack(const Operands& rest, int64_t axis) const { return joined(ops::stack, rest, axis); }
  Term matmul(const Term& right) const { return apply(ops::matmul, {right}); }

  /// Pads the last axes, one for each of the sizes given.
  Term pad(const Operands& before, const Operands& after, const Operand& value) const {
    const Operands all = before + after;
    if (std::all_of(all.begin(), all.end(), [&](auto& size) { return integer(size).known() == 0; })) return *this;
    const Operands unpadded(type().rank() - std::min(before.size(), type().rank()), 0);
    return apply(ops::pad, {tuple(unpadded + before), tuple(unpadded + after), value});
  }

  Term reduce(std::string_view kind, const Dims& over, bool keepdims = true) const {
    return apply(ops::reduce, {builder_.integers(over)}, {{"kind", kind}, {"keepdims", keepdims}});
  }

  Term mean(const Dims& over, bool keepdims = true) const {
    Term count = integer(1);
    for (const int64_t axis : over) count = count * dim(axis);
    return reduce("sum", over, keepdims) / count.cast(dtype());
  }

  /// The numbers from `first` to before `last`.
  static Dims axes(int64_t first, int64_t last) {
    Dims all;
    for (int64_t axis = first; axis < last; ++axis) all.push_back(axis);
    return all;
  }

  // Operators. One side must be a term.

  Term operator-() const { return apply(ops::negate); }
  friend Term operator+(const Term& a, const Operand& b) { return a.combine(ops::add, b, 0); }
  friend Term operator-(const Term& a, const Operand& b) { return a.combine(ops::subtract, b, 0); }
  friend Term operator*(const Term& a, const Operand& b) { return a.known() == 1 ? a.like(b) : a.times(b); }
  friend Term operator/(const Term& a, const Operand& b) { return a.apply(ops::divide, {b}); }
  friend Term operator<(const Term& a, const Operand& b) { return a.apply(ops::less, {b}); }
  friend Term operator<=(const Term& a, const Operand& b) { return a.apply(ops::less_equal, {b}); }
  friend Term operator>(const Term& a, const Operand& b) { return a.apply(ops::greater, {b}); }
  friend Term operator>=(const Term& a, const Operand& b) { return a.apply(ops::greater_equal, {b}); }
  friend Term operator&(const Term& a, const Term& b) { return a.apply(ops::bit_and, {b}); }
  friend Term operator|(const Term& a, const Term& b) { return a.apply(ops::bit_or, {b}); }
  friend Term operator+(double a, const Term& b) { return b + a; }
  friend Term operator*(double a, const Term& b) { return b * a; }
  friend Term operator-(double a, const Term& b) { return b.like(a) - b; }
  friend Term operator/(double a, const Term& b) { return b.like(a) / b; }

 private:
  Term times(const Operand& other) const { return combine(ops::multiply, other, 1); }

  /// Leaves out a neutral integer, so that a symbolic size keeps its name.
  Term combine(std::string_view op, const Operand& other, int64_t neutral) const {
    const Term right = like(other);
    return right.known() == neutral ? *this : apply(op, {right});
  }

  Term joined(std::string_view op, const Operands& rest, int64_t axis) const {
    return tuple(Operands{*this} + rest).apply(op, {integer(axis)});
  }

  Builder builder_;
};

using Terms = std::vector<Term>;

}  // namespace graft
