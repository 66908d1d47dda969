// Shapes and strides at run time, without the heap: broadcasting, and walking several tensors row by row.
#pragma once

#include "launch.hpp"
#include "shape.hpp"

namespace graft {

/// Dimensions, strides or axes.
class Extents {
 public:
  Extents() = default;
  explicit Extents(Sizes values) { append(values); }

  Extents(size_t count, int64_t value) {
    while (size_ < count) push_back(value);
  }

  size_t size() const { return size_; }
  int64_t& operator[](size_t index) { return values_[index]; }
  int64_t operator[](size_t index) const { return values_[index]; }
  int64_t* begin() { return values_.data(); }
  int64_t* end() { return values_.data() + size_; }
  operator Sizes() const { return {values_.data(), size_}; }

  void push_back(int64_t value) {
    if (size_ == GRAFT_MAX_RANK)
      raise_error("ValueError", text("an array has at most ", GRAFT_MAX_RANK, " dimensions"));
    values_[size_++] = value;
  }

  void append(Sizes values) {
    for (const int64_t value : values) push_back(value);
  }

  void insert(size_t index, int64_t value) {
    push_back(value);
    std::rotate(begin() + index, end() - 1, end());
  }

  void erase(size_t index) {
    std::rotate(begin() + index, begin() + index + 1, end());
    --size_;
  }

 private:
  std::array<int64_t, GRAFT_MAX_RANK> values_;
  size_t size_ = 0;
};

inline bool same_sizes(Sizes a, Sizes b) { return std::equal(a.begin(), a.end(), b.begin(), b.end()); }

/// Saturates, so that an absurd shape matches no real one.
inline int64_t count_of(Sizes dims) {
  int64_t count = 1;
  for (const int64_t size : dims) {
    if (__builtin_mul_overflow(count, size, &count)) count = INT64_MAX;
  }
  return count;
}

/// An int operand. A u64 beyond the range of i64 saturates.
inline int64_t int_of(const GraftValue& value) {
  if (!is_object(value) && value.dtype == GRAFT_I64) return value.as.integer;
  const int64_t integer = integer_of(value);
  return integer < 0 && value.dtype == GRAFT_U64 ? INT64_MAX : integer;
}

/// An ints operand with at most one integer per axis.
inline Extents extents_of(const GraftValue& value) {
  Extents values;
  if (value.kind == GRAFT_KIND_TUPLE || value.kind == GRAFT_KIND_LIST) {
    for (const GraftValue& item : elements_of(value)) values.push_back(int_of(item));
    return values;
  }
  const TensorView view(value);
  for (int64_t i = 0; i < view.count(); ++i) {
    values.push_back(read_integer(view.dtype, view.at(view.rank() == 1 ? i * view.strides[0] : 0)));
  }
  return values;
}

/// The dimensions of a tensor, or none of a scalar. It does not touch the elements.
inline Sizes sizes_of(const GraftValue& value) {
  return value.kind == GRAFT_KIND_TENSOR ? Sizes(tensor_of(value).dims, tensor_of(value).rank) : Sizes();
}

inline Sizes strides_of(const GraftValue& value) {
  return value.kind == GRAFT_KIND_TENSOR ? Sizes(tensor_of(value).strides, tensor_of(value).rank) : Sizes();
}

/// Whether different indices are sure to name different elements, which they do not with a stride of 0.
inline bool has_distinct_elements(Sizes dims, Sizes strides) {
  const auto encloses = [&](size_t a, size_t b) { return std::abs(strides[a]) >= std::abs(strides[b]) * dims[b]; };
  for (size_t a = 0; a < dims.size(); ++a) {
    if (dims[a] > 1 && strides[a] == 0) return count_of(dims) == 0;
    for (size_t b = 0; b < a; ++b) {
      if (dims[a] > 1 && dims[b] > 1 && !encloses(a, b) && !encloses(b, a)) return count_of(dims) == 0;
    }
  }
  return true;
}

inline Extents row_major_strides(Sizes dims) {
  Extents strides(dims.size(), 1);
  if (count_of(dims) == 0) return strides;
  for (size_t axis = dims.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * dims[axis];
  return strides;
}

/// The shape to which both broadcast.
inline Extents broadcast_sizes(Sizes a, Sizes b) {
  const Sizes shorter = a.size() < b.size() ? a : b;
  Extents dims(a.size() < b.size() ? b : a);
  for (size_t axis = 0; axis < shorter.size(); ++axis) {
    int64_t& size = dims[dims.size() - shorter.size() + axis];
    if (size == 1) size = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != size) {
      raise_error("ValueError",
                  text("operands could not be broadcast together with shapes ", shape_text(a), ' ', shape_text(b)));
    }
  }
  return dims;
}

/// The strides with which a tensor reads as one of the shape `target`. As in an assignment, it may have further
/// leading axes of size 1.
inline Extents broadcast_strides(Sizes dims, Sizes strides, Sizes target) {
  Extents result(target.size(), 0);
  for (size_t back = 1; back <= dims.size(); ++back) {
    const size_t axis = dims.size() - back;
    if (dims[axis] == 1) continue;
    if (back > target.size() || dims[axis] != target[target.size() - back]) {
      raise_error("ValueError", text("could not broadcast input array from shape ", shape_text(dims), " into shape ",
                                     shape_text(target)));
    }
    result[target.size() - back] = strides[axis];
  }
  return result;
}

/// A shape with its -1 worked out, for a tensor of `count` elements.
inline Extents reshaped_sizes(Extents dims, int64_t count) {
  const auto is_open = [](int64_t size) { return size < 0; };
  int64_t* open = std::find_if(dims.begin(), dims.end(), is_open);
  const Extents requested = dims;
  if (open != dims.end()) {
    *open = 1;
    if (std::any_of(open, dims.end(), is_open)) raise_error("ValueError", "can only specify one unknown dimension");
  }
  const int64_t stated = count_of(dims);
  if (open == dims.end() ? stated != count : stated == 0 || count % stated != 0) {
    raise_error("ValueError", text("cannot reshape array of size ", count, " into shape ", shape_text(requested)));
  }
  if (open != dims.end()) *open = count / stated;
  return dims;
}

/// The strides with which a tensor reads as one of the shape `target`, in row-major order. Nothing if it takes a copy.
inline std::optional<Extents> reshaped_strides(Sizes dims, Sizes strides, Sizes target) {
  Extents result(target.size(), 1);
  if (count_of(dims) == 0) return result;
  size_t source = dims.size();
  // The new axes are cut from runs of evenly spaced elements, innermost first.
  int64_t run = 1;
  int64_t step = 1;
  for (size_t axis = target.size(); axis-- > 0;) {
    while (run % target[axis] != 0) {
      if (dims[--source] == 1) continue;
      if (run == 1) step = strides[source];
      if (strides[source] != step * run) return std::nullopt;
      run *= dims[source];
    }
    result[axis] = step;
    step *= target[axis];
    run /= target[axis];
  }
  return result;
}

/// The axis and the shape of a concatenation, or of a stack along a new axis.
inline std::pair<size_t, Extents> joined_sizes(std::span<const GraftValue> parts, int64_t given_axis, bool stacks) {
  if (parts.empty()) raise_error("ValueError", text("need at least one array to ", stacks ? "stack" : "concatenate"));
  const Sizes first = sizes_of(parts[0]);
  const size_t axis = normalize_axis(given_axis, first.size() + (stacks ? 1 : 0));
  Extents dims(first);
  for (const GraftValue& part : parts.subspan(1)) {
    const Sizes sizes = sizes_of(part);
    Extents expected(first);
    if (!stacks && sizes.size() == first.size()) expected[axis] = sizes[axis];
    if (!same_sizes(sizes, expected)) {
      raise_error("ValueError", text("arrays of the shapes ", shape_text(first), " and ", shape_text(sizes),
                                     " cannot be joined along axis ", axis));
    }
    if (!stacks && __builtin_add_overflow(dims[axis], sizes[axis], &dims[axis]))
      raise_error("ValueError", "array is too big");
  }
  if (stacks) dims.insert(axis, std::ssize(parts));
  return {axis, dims};
}

/// Where a tensor's elements go when it is padded. Negative widths crop it.
struct Padding {
  Extents dims;      // of the result
  Extents kept;      // of the part that is copied
  int64_t from = 0;  // that part's offset in the tensor
  int64_t to = 0;    // and in the row-major result

  Padding(Sizes sizes, Sizes strides, Sizes before, Sizes after) : dims(sizes), kept(sizes) {
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      int64_t added = 0;
      if (__builtin_add_overflow(before[axis], after[axis], &added) ||
          __builtin_add_overflow(dims[axis], added, &dims[axis]) || dims[axis] < 0) {
        raise_error("ValueError", "the widths to pad give a negative or too large dimension");
      }
      for (const int64_t width : {before[axis], after[axis]}) kept[axis] += std::clamp<int64_t>(width, -kept[axis], 0);
    }
    if (count_of(dims) == INT64_MAX) raise_error("ValueError", "array is too big");
    for (size_t axis = 0; axis < sizes.size() && count_of(kept) != 0; ++axis) {
      from -= std::min<int64_t>(before[axis], 0) * strides[axis];
      to = to * dims[axis] + std::max<int64_t>(before[axis], 0);
    }
  }
};

/// The axes of a matrix product's operand that come before its matrices.
inline Sizes batch_of(Sizes dims) { return dims.first(dims.size() < 2 ? 0 : dims.size() - 2); }

/// The sizes in NumPy's product of two tensors of rank 1 or more. A vector counts as one row, or as one column.
struct ProductSizes {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Extents batch;
  Extents result;

  ProductSizes(Sizes a, Sizes b)
      : rows(a.size() > 1 ? a[a.size() - 2] : 1), depth(a.back()), columns(b.size() > 1 ? b.back() : 1) {
    if (b[batch_of(b).size()] != depth) {
      raise_error("ValueError", text("matmul: the shapes ", shape_text(a), " and ", shape_text(b),
                                     " differ in their core dimension"));
    }
    result = batch = broadcast_sizes(batch_of(a), batch_of(b));
    if (a.size() > 1) result.push_back(rows);
    if (b.size() > 1) result.push_back(columns);
  }
};

/// Visits the elements of tensors of one shape in row-major order, a row at a time. Neighbouring axes that every
/// tensor walks evenly count as one, so rows are as long as they can be.
///
///   for (Rows rows(dims, {a.strides, b.strides}); rows; ++rows) use(rows.offset(0), rows.step(0), rows.length());
class Rows {
 public:
  static constexpr size_t k_most_tensors = 4;

  Rows(Sizes dims, std::initializer_list<Sizes> strides) : Rows(dims, std::span(strides.begin(), strides.size())) {}

  Rows(Sizes dims, std::span<const Sizes> strides) : empty_(count_of(dims) == 0), done_(empty_) {
    axes_[0] = {1, 0, {}};
    for (size_t axis = dims.size(); axis-- > 0 && !empty_;) {
      if (dims[axis] == 1) continue;
      Axis added{dims[axis], 0, {}};
      for (size_t i = 0; i < strides.size(); ++i) added.strides.at(i) = strides[i][axis];
      add(added);
    }
  }

  explicit operator bool() const { return !done_; }
  int64_t length() const { return axes_[0].size; }
  /// Both count elements.
  int64_t offset(size_t tensor) const { return offsets_[tensor]; }
  int64_t step(size_t tensor) const { return axes_[0].strides[tensor]; }

  void operator++() {
    for (size_t outer = 1; outer < rank_; ++outer) {
      Axis& axis = axes_[outer];
      const bool wraps = ++axis.position == axis.size;
      for (size_t i = 0; i < k_most_tensors; ++i) offsets_[i] += axis.strides[i] * (wraps ? 1 - axis.size : 1);
      if (!wraps) return;
      axis.position = 0;
    }
    done_ = true;
  }

  /// After the last row, starts over.
  void restart() { done_ = empty_; }

 private:
  struct Axis {
    int64_t size;
    int64_t position;
    std::array<int64_t, k_most_tensors> strides;
  };

  void add(const Axis& outer) {
    Axis& inner = axes_[rank_ - 1];
    bool even = true;
    for (size_t i = 0; i < k_most_tensors; ++i) even = even && outer.strides[i] == inner.strides[i] * inner.size;
    if (inner.size == 1) {
      inner = outer;
    } else if (even) {
      inner.size *= outer.size;
    } else {
      axes_[rank_++] = outer;
    }
  }

  std::array<Axis, GRAFT_MAX_RANK> axes_;  // the innermost first
  std::array<int64_t, k_most_tensors> offsets_{};
  size_t rank_ = 1;
  bool empty_;
  bool done_;
};

}  // namespace graft
