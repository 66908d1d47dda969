// Axes, indices and dimensions, for type rules, expansions and kernels. Errors are those that NumPy raises.
//
// An "int" operand is an integer scalar or an integer tensor of one element. An "ints" operand is a tuple of those,
// an integer tensor of rank 1 and fixed length, or one int.
#pragma once

#include "builder.hpp"
#include "ops/tensor.hpp"

namespace graft {

// Axes and indices

/// A shape as Python prints it, with `?` for what is not fixed.
inline std::string shape_text(std::span<const int64_t> dims) {
  std::string out = "(";
  for (const int64_t size : dims) out += text(out.size() > 1 ? ", " : "", is_fixed(size) ? text(size) : "?");
  return out + (dims.size() == 1 ? ",)" : ")");
}

/// A negative axis counts from the end.
inline size_t normalize_axis(int64_t axis, size_t rank) {
  const auto count = static_cast<int64_t>(rank);
  if (axis < -count || axis >= count) {
    raise_error("ValueError", text("axis ", axis, " is out of bounds for array of dimension ", rank));
  }
  return static_cast<size_t>(axis < 0 ? axis + count : axis);
}

/// The axes as a set of bits. None may be repeated.
inline uint32_t axis_set(std::span<const int64_t> axes, size_t rank) {
  uint32_t set = 0;
  for (const int64_t axis : axes) {
    const uint32_t bit = 1U << normalize_axis(axis, rank);
    if ((set & bit) != 0) raise_error("ValueError", text("axis ", axis, " is repeated"));
    set |= bit;
  }
  return set;
}

constexpr bool has_axis(uint32_t set, size_t axis) { return ((set >> axis) & 1U) != 0; }

/// A negative index counts from the end. `axis` is for the message.
inline int64_t normalize_index(int64_t index, int64_t size, size_t axis) {
  if (index < -size || index >= size) {
    raise_error("IndexError", text("index ", index, " is out of bounds for axis ", axis, " with size ", size));
  }
  return index < 0 ? index + size : index;
}

struct SliceRange {
  int64_t start;
  int64_t count;
};

/// What Python's `[start:stop:step]` takes from `size` elements.
inline SliceRange resolve_slice(int64_t size, std::optional<int64_t> start, std::optional<int64_t> stop, int64_t step) {
  if (step == 0) raise_error("ValueError", "slice step cannot be zero");
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = size + low;
  const auto clamped = [&](int64_t bound) { return std::clamp(bound < 0 ? bound + size : bound, low, high); };
  const int64_t first = start ? clamped(*start) : (step > 0 ? low : high);
  const int64_t end = stop ? clamped(*stop) : (step > 0 ? high : low);
  if (step > 0 ? first >= end : first <= end) return {0, 0};
  return {first, (end - first + (step > 0 ? -1 : 1)) / step + 1};
}

// Reading operands from their types

inline bool is_int(Type type) { return type.is_numeric() && is_integer(type.dtype()) && type.element_count() == 1; }

/// The elements of a bool or integer scalar or tensor, if they are known.
inline std::optional<std::vector<int64_t>> known_elements(Type type) {
  if (!type.is_numeric() || is_float(type.dtype())) return std::nullopt;
  if (type.element_count() == 0) return std::vector<int64_t>();
  if (!type.value()) return std::nullopt;
  if (type.is_scalar()) return std::vector{type.value().integer()};
  const std::span<const std::byte> bytes = type.value().bytes();
  std::vector<int64_t> values;
  for (size_t at = 0; at < bytes.size(); at += size_of(type.dtype())) {
    values.push_back(read_integer(type.dtype(), &bytes[at]));
  }
  return values;
}

/// The value of an int operand, if it is known. A u64 beyond the range of i64 saturates.
inline std::optional<int64_t> known_int(Type type) {
  if (!is_int(type)) type_error(text("expected an integer, got ", type));
  if (!type.value()) return std::nullopt;
  const int64_t value = type.is_scalar() ? type.value().integer() : known_elements(type)->front();
  return value < 0 && type.dtype() == DType::U64 ? INT64_MAX : value;
}

/// An int operand read as a dimension: its value if known and not negative, its symbol, or unknown.
inline int64_t int_as_dim(Type type) {
  const auto known = known_int(type);
  return known ? std::max(*known, k_unknown_dim) : type.as_dim();
}

/// The types of the integers in an ints operand, which may be known or symbolic.
inline Types int_items(Type ints) {
  constexpr int64_t k_longest = 1024;
  if (ints.is(Kind::Tuple)) {
    for (const Type item : ints.children()) known_int(item);
    return ints.children();
  }
  if (is_int(ints)) return {ints};
  if (!ints.is_tensor() || ints.rank() != 1 || !is_integer(ints.dtype())) {
    if (ints.is(Kind::List)) refuse("the length of a shape or of a list of axes must be fixed", "use a tuple");
    type_error(text("expected a sequence of integers, got ", ints));
  }
  if (!is_fixed(ints.dim(0)) || ints.dim(0) > k_longest) {
    refuse(text("the length of a shape or of a list of axes must be fixed and small, got ", ints));
  }
  const Module module = ints.module();
  Types items(static_cast<size_t>(ints.dim(0)), module.int_type());
  if (const auto values = known_elements(ints)) {
    for (size_t i = 0; i < items.size(); ++i) items[i] = items[i].with_value(module.literal((*values)[i]));
  }
  return items;
}

/// The values of an ints operand, if all are known.
inline std::optional<std::vector<int64_t>> known_ints(Type ints) {
  std::vector<int64_t> values;
  for (const Type item : int_items(ints)) {
    const auto value = known_int(item);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

// Dimensions

/// Two dimensions that must be equal: the one that says more. Sets `may_fail` unless they are certain to be.
/// Nothing if they are certain to differ.
inline std::optional<int64_t> unify_dims(int64_t a, int64_t b, bool& may_fail) {
  if (is_fixed(a) && is_fixed(b) && a != b) return std::nullopt;
  may_fail = may_fail || !same_dim(a, b);
  return is_fixed(b) || a == k_unknown_dim ? b : a;
}

/// NumPy's broadcasting. Sets `may_fail` where the dimensions do not prove that it succeeds.
inline Dims broadcast_dims(std::span<const int64_t> a, std::span<const int64_t> b, bool& may_fail) {
  Dims dims(std::max(a.size(), b.size()));
  for (size_t back = 1; back <= dims.size(); ++back) {
    const int64_t x = back <= a.size() ? a[a.size() - back] : 1;
    const int64_t y = back <= b.size() ? b[b.size() - back] : 1;
    int64_t& size = dims[dims.size() - back];
    if (x == 1 || y == 1 || same_dim(x, y)) {
      size = x == 1 ? y : x;
    } else if (is_fixed(x) && is_fixed(y)) {
      raise_error("ValueError",
                  text("operands could not be broadcast together with shapes ", shape_text(a), ' ', shape_text(b)));
    } else {
      may_fail = true;
      size = std::max({x, y, k_unknown_dim});
    }
  }
  return dims;
}

// For expansions

/// The size of one axis, as a Python int.
inline Node dim_of(const Builder& builder, Node x, int64_t axis) {
  return builder.apply(ops::dim, {x, builder.integer(axis)});
}

/// The sizes of all axes, as Python ints.
inline Nodes dims_of(const Builder& builder, Node x) {
  Nodes sizes;
  for (size_t axis = 0; axis < x.type().rank(); ++axis) sizes.push_back(dim_of(builder, x, static_cast<int64_t>(axis)));
  return sizes;
}

/// `x` itself if it has the element type.
inline Node cast_to(const Builder& builder, Node x, DType dtype) {
  return x.type().dtype() == dtype ? x : builder.apply(ops::cast, {x}, {{"dtype", dtype}});
}

/// `x` itself if it is a tensor.
inline Node as_tensor(const Builder& builder, Node x) {
  return x.type().is_tensor() ? x : builder.apply(ops::to_tensor, {x});
}

}  // namespace graft
