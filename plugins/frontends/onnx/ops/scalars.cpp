// Takes small tensors apart, moves their elements, and packs them again.
#include "scalars.hpp"

#include <graft/ops.hpp>
#include <graft/shape.hpp>
#include <numeric>

namespace graft::onnx {
namespace {

constexpr std::string_view k_record_prefix = "onnx ";
/// The longest tensor that is read element by element, such as the sizes of a Split.
constexpr int64_t k_max_read = 4096;

bool is_python_type(DType dtype) { return dtype == DType::I64 || dtype == DType::Bool; }

int64_t product(std::span<const int64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

Dims strides_of(const Dims& shape) {
  Dims strides(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) strides[axis] = product(std::span(shape).subspan(axis + 1));
  return strides;
}

Dims coordinates(int64_t position, const Dims& shape) {
  Dims index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) index[axis] = position % shape[axis];
  return index;
}

/// Scalars of a new shape, where `source(index)` turns an index into that of the element to take.
Scalars rearranged(const Scalars& from, const Dims& shape, const std::function<Dims(Dims)>& source) {
  Scalars result{from.dtype, shape};
  const Dims strides = strides_of(from.shape);
  for (int64_t position = 0, count = product(shape); position < count; ++position) {
    const Dims index = source(coordinates(position, shape));
    const int64_t at = std::inner_product(index.begin(), index.end(), strides.begin(), int64_t{0});
    result.items.push_back(from.items.at(static_cast<size_t>(at)));
  }
  return result;
}

Node known_element(const Builder& builder, Type tensor, int64_t position) {
  const DType dtype = tensor.dtype();
  const std::byte* data = &tensor.value().bytes()[static_cast<size_t>(position) * size_of(dtype)];
  if (is_float(dtype)) return builder.scalar(dtype, read_real(dtype, data));
  const int64_t value = read_integer(dtype, data);
  if (dtype == DType::Bool) return builder.boolean(value != 0);
  return dtype == DType::I64 ? builder.integer(value) : builder.scalar(dtype, value);
}

Node known_tensor(const Builder& builder, const Scalars& scalars) {
  const size_t width = size_of(scalars.dtype);
  std::string data(scalars.items.size() * width, '\0');
  for (size_t i = 0; i < scalars.items.size(); ++i) {
    const Attr value = scalars.items[i].type().value();
    is_float(scalars.dtype) ? write_real(scalars.dtype, &data[i * width], value.real())
                            : write_integer(scalars.dtype, &data[i * width], value.integer());
  }
  return builder.tensor(scalars.dtype, scalars.shape, data.data());
}

bool all_known(const Nodes& items) {
  return std::all_of(items.begin(), items.end(), [](Node item) { return item.type().is_known(); });
}

/// The name has the element type and the shape, so that only records that agree in those are ever joined.
Node record_of(const Builder& builder, const Scalars& scalars) {
  Nodes operands{builder.integers(scalars.shape)};
  for (const Node item : scalars.items) operands.push_back(scalar_of(builder, item));
  const Type type = builder.module().tensor_type(scalars.dtype, scalars.shape);
  return builder.apply(ops::tuple, operands, {{"name", text(k_record_prefix, type)}});
}

}  // namespace

bool is_scalars_record(Type type) { return type.is(Kind::Tuple) && type.name().starts_with(k_record_prefix); }

bool has_scalars(Type type) {
  if (!type.is_tensor()) return type.is_scalar() || is_scalars_record(type);
  return type.value() && type.element_count() <= k_max_scalars;
}

bool prefers_scalars(Type type) { return has_scalars(type) && !(type.is_tensor() && is_float(type.dtype())); }

Type tensor_type_of(Type type) {
  if (type.is_tensor()) return type;
  if (type.is_scalar()) return type.module().tensor_type(type.dtype(), {});
  if (is_scalars_record(type)) return type.module().tensor_type(type.child(1).dtype(), *known_ints(type.child(0)));
  type_error(text("expected a tensor, got ", type.is(Kind::None) ? "an empty optional" : "a sequence"));
}

Node tensor_of(const Builder& builder, Node value) {
  if (value.type().is_tensor()) return value;
  const Scalars scalars = Scalars::of(builder, value);
  if (all_known(scalars.items)) return known_tensor(builder, scalars);
  if (scalars.shape.empty()) return builder.apply(ops::to_tensor, {value});
  const Node flat = builder.apply(ops::pack, scalars.items);
  return scalars.shape.size() == 1 ? flat : builder.apply(ops::reshape, {flat, builder.integers(scalars.shape)});
}

Node scalar_of(const Builder& builder, Node value) {
  const Type type = tensor_type_of(value.type());
  if (type.element_count().value_or(1) != 1) refuse(text("expected one element, got ", type.without_value()));
  if (has_scalars(value.type())) value = Scalars::of(builder, value).items[0];
  const bool python = is_python_type(type.dtype());
  if (value.type().is(python ? Kind::Number : Kind::Scalar)) return value;
  return builder.apply(ops::to_scalar, {value}, {{"python", python}});
}

Node keeping_length(const Builder& builder, Node value) {
  const Type type = value.type();
  const bool is_short =
      type.is_tensor() && type.rank() == 1 && type.dim(0) > 0 && type.dim(0) <= k_max_computed_scalars;
  return is_short && is_integer(type.dtype()) ? record_of(builder, Scalars::of(builder, value)) : value;
}

Scalars Scalars::of(const Builder& builder, Node value) {
  const Type type = tensor_type_of(value.type());
  Scalars scalars{type.dtype(), type.shape()};
  if (value.type().is_scalar()) return {type.dtype(), {}, {value}};
  const int64_t count = type.element_count().value_or(k_max_read + 1);
  if (count > k_max_read) {
    refuse(text("the number of elements of ", type.without_value(), " must be fixed here, and at most ", k_max_read),
           "fix the sizes of the model's inputs with --type");
  }
  for (int64_t position = 0; position < count; ++position) {
    if (value.is(ops::tuple)) {
      scalars.items.push_back(value.operand(static_cast<size_t>(position) + 1));
    } else if (!value.type().is_tensor()) {
      scalars.items.push_back(builder.item(value, position + 1));
    } else if (type.value()) {
      scalars.items.push_back(known_element(builder, type, position));
    } else {
      Nodes operands{value};
      for (const int64_t index : coordinates(position, scalars.shape)) operands.push_back(builder.integer(index));
      scalars.items.push_back(scalar_of(builder, type.rank() == 0
                                                     ? builder.apply(ops::to_scalar, {value}, {{"python", false}})
                                                     : builder.apply(ops::read_element, operands)));
    }
  }
  return scalars;
}

Node Scalars::node(const Builder& builder) const {
  if (shape.empty()) return items.at(0);
  if (all_known(items)) return known_tensor(builder, *this);
  const Node record = record_of(builder, *this);
  return std::ssize(items) <= k_max_scalars ? record : tensor_of(builder, record);
}

Scalars Scalars::transposed(const Dims& order) const {
  Dims sizes;
  for (const int64_t axis : order) sizes.push_back(shape.at(static_cast<size_t>(axis)));
  return rearranged(*this, sizes, [&](const Dims& index) {
    Dims source(index.size());
    for (size_t axis = 0; axis < index.size(); ++axis) source[static_cast<size_t>(order[axis])] = index[axis];
    return source;
  });
}

Scalars Scalars::broadcast(const Dims& sizes) const {
  return rearranged(*this, sizes, [&](Dims index) {
    index.erase(index.begin(), index.end() - std::ssize(shape));
    for (size_t axis = 0; axis < shape.size(); ++axis) index[axis] = shape[axis] == 1 ? 0 : index[axis];
    return index;
  });
}

Scalars Scalars::taken(size_t axis, const Dims& positions) const {
  Dims sizes = shape;
  sizes.at(axis) = std::ssize(positions);
  return rearranged(*this, sizes, [&](Dims index) {
    index[axis] = positions[static_cast<size_t>(index[axis])];
    return index;
  });
}

Scalars Scalars::joined(const std::vector<Scalars>& parts, size_t axis) {
  Scalars result{parts.at(0).dtype, parts[0].shape};
  const int64_t rows = product(std::span(result.shape).first(axis));
  result.shape[axis] = 0;
  for (const Scalars& part : parts) result.shape[axis] += part.shape[axis];
  for (int64_t row = 0; row < rows; ++row) {
    for (const Scalars& part : parts) {
      const int64_t length = std::ssize(part.items) / rows;
      result.items.insert(result.items.end(), part.items.begin() + row * length,
                          part.items.begin() + (row + 1) * length);
    }
  }
  return result;
}

}  // namespace graft::onnx
