// Type rules of the operations that ask for shapes, make views, and build tensors.
#include "rules.hpp"

namespace graft::tensor_ops {
namespace {

/// Nothing is known of a sum that does not fit.
int64_t add_dims(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return a + b;
  int64_t sum = 0;
  return is_fixed(a) && is_fixed(b) && !__builtin_add_overflow(a, b, &sum) ? sum : k_unknown_dim;
}

/// The dimensions that a shape operand asks for.
Dims requested_dims(Application& application, size_t index) {
  Dims dims;
  for (const Type item : int_items(application.operand(index))) {
    if (known_int(item).value_or(0) < 0) raise_error("ValueError", "negative dimensions are not allowed");
    dims.push_back(int_as_dim(item));
    application.may_fail(dims.back() == k_unknown_dim);
  }
  return dims;
}

// Shapes

Type infer_dim(Application& application) {
  const Type x = numeric(application, 0);
  const auto axis = known_axis(application, 1, x.rank());
  return application.module().dim_type(axis ? x.dims()[*axis] : k_unknown_dim);
}

Type infer_shape(Application& application) {
  const std::span<const int64_t> dims = numeric(application, 0).dims();
  const Module module = application.module();
  const Type type = module.tensor_type(DType::I64, {static_cast<int64_t>(dims.size())});
  const bool foldable =
      std::all_of(dims.begin(), dims.end(), is_fixed) && !module.attr("mutable_arrays").boolean(false);
  return foldable ? type.with_value(module.bytes(dims.data(), dims.size_bytes())) : type;
}

// Views

Type view_of(Type x, const Dims& dims) {
  check_rank(dims.size());
  return x.is_tensor() ? x.with_dims(dims) : tensor_like(x, dims);
}

/// A product of dimensions.
struct Monomial {
  int64_t factor = 1;
  Dims symbols;
  size_t unknowns = 0;

  void multiply(int64_t dim) {
    if (is_symbol(dim)) {
      symbols.push_back(dim);
    } else if (!is_fixed(dim)) {
      ++unknowns;
    } else if (__builtin_mul_overflow(factor, dim, &factor)) {
      factor = 1;
      unknowns += 2;
    }
  }

  bool is_number() const { return factor == 0 || (symbols.empty() && unknowns == 0); }

  int64_t as_dim() const {
    if (is_number()) return factor;
    return factor == 1 && unknowns == 0 && symbols.size() == 1 ? symbols[0] : k_unknown_dim;
  }

  /// Nothing unless the division is certain to be exact.
  std::optional<Monomial> divided_by(const Monomial& divisor) const {
    if (divisor.unknowns != 0 || divisor.factor == 0 || factor % divisor.factor != 0) return std::nullopt;
    Monomial quotient{factor / divisor.factor, symbols, unknowns};
    for (const int64_t symbol : divisor.symbols) {
      const auto found = std::find(quotient.symbols.begin(), quotient.symbols.end(), symbol);
      if (found == quotient.symbols.end()) return std::nullopt;
      quotient.symbols.erase(found);
    }
    return quotient;
  }
};

/// The shape operand of a reshape.
struct NewShape {
  Dims dims;
  Monomial stated;            // the product of the fixed and symbolic dimensions
  std::vector<size_t> open;   // the axes that are -1, or known only at run time
  bool has_wildcard = false;  // one of them is certain to be -1

  explicit NewShape(Type ints) {
    for (const Type item : int_items(ints)) {
      const bool wildcard = known_int(item).value_or(0) < 0;
      if (wildcard && has_wildcard) raise_error("ValueError", "can only specify one unknown dimension");
      has_wildcard = has_wildcard || wildcard;
      dims.push_back(int_as_dim(item));
      if (dims.back() == k_unknown_dim) {
        open.push_back(dims.size() - 1);
      } else {
        stated.multiply(dims.back());
      }
    }
  }
};

Type infer_reshape(Application& application) {
  const Type x = numeric(application, 0);
  NewShape shape(application.operand(1));
  Monomial total;
  for (const int64_t size : x.dims()) total.multiply(size);
  const std::optional<Monomial> rest = total.divided_by(shape.stated);
  const bool numbers = total.is_number() && shape.stated.is_number();
  bool proved = false;
  if (shape.open.empty()) {
    proved = numbers ? total.factor == shape.stated.factor : rest && rest->as_dim() == 1;
  } else if (shape.open.size() == 1 && rest) {
    // A symbol may be zero, and then the rest is not determined.
    const bool determined = shape.stated.symbols.empty();
    if (determined || shape.has_wildcard) shape.dims[shape.open[0]] = rest->as_dim();
    proved = determined && shape.has_wildcard;
  }
  if (numbers && !proved && shape.open.size() == (shape.has_wildcard ? 1 : 0)) {
    raise_error("ValueError",
                text("cannot reshape array of size ", total.factor, " into shape ", shape_text(shape.dims)));
  }
  application.may_fail(!proved);
  // Where the strides allow no view, it makes a new array.
  if (x.is_mutable() && x.rank() > 1) application.effects |= effect::read | effect::allocate;
  return view_of(x, shape.dims);
}

Type infer_transpose(Application& application) {
  const Type x = numeric(application, 0);
  if (int_items(application.operand(1)).size() != x.rank()) raise_error("ValueError", "axes don't match array");
  const auto axes = known_ints(application.operand(1));
  application.may_fail(!axes);
  if (!axes) return view_of(x, unknown_dims(x.rank()));
  axis_set(*axes, x.rank());
  Dims dims;
  for (const int64_t axis : *axes) dims.push_back(x.dim(axis));
  return view_of(x, dims);
}

int64_t sliced_dim(int64_t size, Type start, Type stop, int64_t step) {
  const auto bound = [](Type type) { return type.is(Kind::None) ? std::nullopt : known_int(type); };
  const auto first = bound(start);
  const auto end = bound(stop);
  const bool open_start = start.is(Kind::None);
  const bool open_stop = stop.is(Kind::None);
  if (size == 0) return 0;
  if (is_fixed(size) && (first || open_start) && (end || open_stop)) return resolve_slice(size, first, end, step).count;
  const bool forward =
      step == 1 && (open_start || first == 0) && (open_stop || end == INT64_MAX || same_dim(int_as_dim(stop), size));
  const bool backward = step == -1 && (open_start || first == -1) && (open_stop || end.value_or(0) <= -INT64_MAX);
  return forward || backward ? size : k_unknown_dim;
}

Type infer_slice(Application& application) {
  const Type x = numeric(application, 0);
  const auto axis = known_axis(application, 1, x.rank());
  for (size_t i = 2; i < 5; ++i) {
    const Type bound = application.operand(i);
    if (!bound.is(Kind::None) && !is_int(bound)) type_error("slice indices must be integers or None");
  }
  const auto step = application.operand(4).is(Kind::None) ? 1 : known_int(application.operand(4));
  if (step == 0) raise_error("ValueError", "slice step cannot be zero");
  application.may_fail(!step);
  if (!axis) return view_of(x, unknown_dims(x.rank()));
  Dims dims = x.shape();
  dims[*axis] = step ? sliced_dim(dims[*axis], application.operand(2), application.operand(3), *step) : k_unknown_dim;
  return view_of(x, dims);
}

Type infer_index(Application& application) {
  const Type x = numeric(application, 0);
  if (x.rank() == 0) raise_error("IndexError", "too many indices for array");
  const auto axis = known_axis(application, 1, x.rank());
  known_int(application.operand(2));
  if (!axis) return view_of(x, unknown_dims(x.rank() - 1));
  expect_index(application, application.operand(2), x, *axis);
  return view_of(x, without_axes(x.dims(), 1U << *axis));
}

Type infer_broadcast(Application& application) {
  const Type x = numeric(application, 0);
  Dims dims = requested_dims(application, 1);
  if (dims.size() < x.rank()) raise_error("ValueError", "input operand has more dimensions than the requested shape");
  expect_broadcast(application, x.dims(), dims);
  for (size_t axis = 0; axis < x.rank(); ++axis) {
    if (x.dims()[axis] != 1 && is_fixed(x.dims()[axis])) dims[dims.size() - x.rank() + axis] = x.dims()[axis];
  }
  return view_of(x, dims);
}

Type infer_expand_dims(Application& application) {
  const Type x = numeric(application, 0);
  const size_t rank = x.rank() + int_items(application.operand(1)).size();
  check_rank(rank);
  const auto axes = known_ints(application.operand(1));
  application.may_fail(!axes);
  if (!axes) return view_of(x, unknown_dims(rank));
  const uint32_t added = axis_set(*axes, rank);
  Dims dims;
  for (size_t axis = 0, source = 0; axis < rank; ++axis) dims.push_back(has_axis(added, axis) ? 1 : x.dims()[source++]);
  return view_of(x, dims);
}

Type infer_squeeze(Application& application) {
  const Type x = numeric(application, 0);
  const size_t count = int_items(application.operand(1)).size();
  const auto axes = known_ints(application.operand(1));
  application.may_fail(!axes);
  if (!axes && count > x.rank()) raise_error("ValueError", "more axes to squeeze than the array has");
  if (!axes) return view_of(x, unknown_dims(x.rank() - count));
  const uint32_t dropped = axis_set(*axes, x.rank());
  for (const int64_t axis : *axes) {
    if (is_fixed(x.dim(axis)) && x.dim(axis) != 1) {
      raise_error("ValueError", "cannot select an axis to squeeze out which has size not equal to one");
    }
    application.may_fail(x.dim(axis) != 1);
  }
  return view_of(x, without_axes(x.dims(), dropped));
}

Type infer_diagonal(Application& application) {
  const Type x = numeric(application, 0);
  if (x.rank() < 2) raise_error("ValueError", "diag requires an array of at least two dimensions");
  const auto offset = known_int(application.operand(1));
  const int64_t rows = x.dim(-2);
  const int64_t columns = x.dim(-1);
  Dims dims(x.dims().begin(), x.dims().end() - 1);
  if (offset && is_fixed(rows) && is_fixed(columns)) {
    const int64_t shift = std::clamp(*offset, -rows, columns);
    dims.back() = shift < 0 ? std::min(rows + shift, columns) : std::min(rows, columns - shift);
  } else if (offset != 0 || rows != columns) {
    dims.back() = k_unknown_dim;
  }
  return view_of(x, dims);
}

// New tensors

Type infer_copy(Application& application) {
  const Type x = numeric(application, 0);
  return tensor_like(x, x.shape());
}

Type infer_full(Application& application) {
  return tensor_like(single(application, 1), requested_dims(application, 0));
}

Type infer_iota(Application& application) {
  const Type count = application.operand(0);
  return application.module().tensor_type(DType::I64, {known_int(count).value_or(0) < 0 ? 0 : int_as_dim(count)});
}

Type infer_pack(Application& application) {
  const size_t count = application.operands.size();
  for (size_t i = 0; i < count; ++i) expect_same_dtype(application, single(application, i), application.operand(0));
  const DType dtype = count == 0 ? DType::I64 : application.operand(0).dtype();
  return application.module().tensor_type(dtype, {static_cast<int64_t>(count)});
}

/// The types of the arrays to join: each one's, or the one that all in a list have.
Types joined_types(Application& application) {
  const Type sequence = application.operand(0);
  const std::string_view name = application.op.name();
  if (!sequence.is(Kind::Tuple) && !sequence.is(Kind::List)) {
    type_error(text("'", name, "' expects a tuple or a list of arrays, got ", sequence));
  }
  reads(application, sequence);
  application.may_fail(sequence.is(Kind::List));
  const Types parts = sequence.is(Kind::List) ? sequence.child().alternatives() : sequence.children().to_vector();
  if (parts.empty()) raise_error("ValueError", text("need at least one array to ", name));
  for (const Type part : parts) {
    if (!part.is_numeric()) type_error(text("'", name, "' expects arrays, got ", part));
    expect_same_dtype(application, part, parts[0]);
    if (part.rank() == parts[0].rank()) continue;
    if (sequence.is(Kind::List)) refuse(text("the arrays in a list to ", name, " must have one rank, got ", sequence));
    raise_error("ValueError", "all the input arrays must have same number of dimensions");
  }
  return parts;
}

/// The dimensions in which the parts must agree, and their sum along `summed`.
Dims joined_dims(Application& application, const Types& parts, std::optional<size_t> summed) {
  Dims dims = parts[0].shape();
  bool may_fail = false;
  for (const Type part : std::span(parts).subspan(1)) {
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      const int64_t size = part.dims()[axis];
      const auto joined = axis == summed ? add_dims(dims[axis], size) : unify_dims(dims[axis], size, may_fail);
      if (!joined) {
        raise_error("ValueError", text("the input arrays must match along dimension ", axis, ", but have the sizes ",
                                       dims[axis], " and ", size));
      }
      dims[axis] = *joined;
    }
  }
  application.may_fail(may_fail);
  return dims;
}

Type infer_concat(Application& application) {
  const Types parts = joined_types(application);
  if (parts[0].rank() == 0) raise_error("ValueError", "zero-dimensional arrays cannot be concatenated");
  const auto axis = known_axis(application, 1, parts[0].rank());
  if (!axis) return tensor_like(parts[0], unknown_dims(parts[0].rank()));
  Dims dims = joined_dims(application, parts, axis);
  if (application.operand(0).is(Kind::List)) dims[*axis] = k_unknown_dim;
  return tensor_like(parts[0], dims);
}

Type infer_stack(Application& application) {
  const Types parts = joined_types(application);
  const auto axis = known_axis(application, 1, parts[0].rank() + 1);
  Dims dims = joined_dims(application, parts, std::nullopt);
  if (!axis) return tensor_like(parts[0], unknown_dims(dims.size() + 1));
  const int64_t count = application.operand(0).is(Kind::List) ? k_unknown_dim : static_cast<int64_t>(parts.size());
  dims.insert(dims.begin() + static_cast<ptrdiff_t>(*axis), count);
  return tensor_like(parts[0], dims);
}

Type infer_pad(Application& application) {
  const Type x = numeric(application, 0);
  const Types before = int_items(application.operand(1));
  const Types after = int_items(application.operand(2));
  expect_same_dtype(application, x, single(application, 3));
  if (before.size() != x.rank() || after.size() != x.rank()) {
    raise_error("ValueError", text("an array of dimension ", x.rank(), " needs as many widths to pad"));
  }
  Dims dims = x.shape();
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const auto low = known_int(before[axis]);
    const auto high = known_int(after[axis]);
    int64_t added = 0;
    int64_t& size = dims[axis];
    if (!low || !high || __builtin_add_overflow(*low, *high, &added)) {
      application.may_fail();
      size = k_unknown_dim;
    } else if (added < 0 && is_fixed(size)) {
      size += added;
      if (size < 0) raise_error("ValueError", "negative dimensions are not allowed");
    } else {
      application.may_fail(added < 0);
      size = added < 0 ? k_unknown_dim : add_dims(size, added);
    }
  }
  return tensor_like(x, dims);
}

Type infer_random(Application& application) {
  const DType dtype = application.attr("dtype").dtype();
  if (!is_float(dtype)) type_error(text("'random' makes floating-point numbers, not ", dtype));
  return tensor_like(application.module().scalar_type(dtype), requested_dims(application, 0));
}

constexpr Primitive k_layout_primitives[] = {
    {ops::dim, infer_dim, GRAFT_OP_SHAPE_ONLY},
    {ops::shape, infer_shape, GRAFT_OP_SHAPE_ONLY},
    {ops::reshape, infer_reshape, GRAFT_OP_VIEW},
    {ops::transpose, infer_transpose, GRAFT_OP_VIEW},
    {ops::slice, infer_slice, GRAFT_OP_VIEW},
    {ops::index, infer_index, GRAFT_OP_VIEW},
    {ops::broadcast, infer_broadcast, GRAFT_OP_VIEW},
    {ops::expand_dims, infer_expand_dims, GRAFT_OP_VIEW},
    {ops::squeeze, infer_squeeze, GRAFT_OP_VIEW},
    {ops::diagonal, infer_diagonal, GRAFT_OP_VIEW},
    {ops::copy, infer_copy},
    {ops::full, infer_full},
    {ops::iota, infer_iota},
    {ops::pack, infer_pack},
    {ops::concat, infer_concat},
    {ops::stack, infer_stack},
    {ops::pad, infer_pad},
    {ops::random, infer_random, 0, effect::io},
};

}  // namespace

void add_layout(const Plugin& plugin) { add_primitives(plugin, k_layout_primitives); }

}  // namespace graft::tensor_ops
