// Kernels that tell shapes, make views and build tensors.
#include <graft/ops.hpp>
#include <numbers>

#include "kernels.hpp"

namespace graft::reference {
namespace {

Extents shape_input(const Launch& launch, size_t index) {
  Extents dims = extents_of(launch.input(index));
  if (std::any_of(dims.begin(), dims.end(), [](int64_t size) { return size < 0; })) {
    raise_error("ValueError", "negative dimensions are not allowed");
  }
  return dims;
}

// Shapes

void run_memory_id(Launch& launch) {
  launch.set_result(int_value(std::bit_cast<int64_t>(tensor_of(launch.input(0)).buffer)));
}

void run_can_write_each(Launch& launch) {
  const GraftValue& x = launch.input(0);
  const bool is_writable = (tensor_of(x).flags & GRAFT_TENSOR_READ_ONLY) == 0;
  launch.set_result(bool_value(is_writable && has_distinct_elements(sizes_of(x), strides_of(x))));
}

void run_dim(Launch& launch) {
  const Sizes dims = sizes_of(launch.input(0));
  launch.set_result(int_value(dims[axis_input(launch, 1, dims.size())]));
}

void run_shape(Launch& launch) {
  const Sizes dims = sizes_of(launch.input(0));
  std::copy(dims.begin(), dims.end(), launch.make_result(std::array{std::ssize(dims)}).as<int64_t>());
}

// Views

/// The arrangement of input 0, to be edited into that of the result.
struct View {
  Extents dims;
  Extents strides;
  int64_t offset = 0;
  uint16_t added_flags = 0;

  void drop_axis(size_t axis) {
    dims.erase(axis);
    strides.erase(axis);
  }
};

GraftValue copy_of(const Launch& launch, const GraftValue& value) {
  const TensorView source(value);
  const GraftValue copy = launch.new_tensor(source.dtype, source.dims);
  assign(source, TensorView(copy));
  return copy;
}

template <void (*Edit)(const Launch&, View&)>
void run_view(Launch& launch) {
  const GraftValue& x = launch.input(0);
  View view{Extents(sizes_of(x)), Extents(strides_of(x))};
  Edit(launch, view);
  const GraftValue base = is_object(x) ? x : launch.hold(copy_of(launch, x));
  const GraftValue result = launch.new_view(base, view.dims, view.strides, count_of(view.dims) == 0 ? 0 : view.offset);
  tensor_of(result).flags |= view.added_flags;
  launch.set_result(result);
}

void transpose(const Launch& launch, View& view) {
  const Sizes dims = sizes_of(launch.input(0));
  const Extents axes = extents_of(launch.input(1));
  if (axes.size() != dims.size()) raise_error("ValueError", "axes don't match array");
  axis_set(axes, dims.size());
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const size_t source = normalize_axis(axes[axis], dims.size());
    view.dims[axis] = dims[source];
    view.strides[axis] = strides_of(launch.input(0))[source];
  }
}

void slice(const Launch& launch, View& view) {
  const auto bound = [&](size_t i) {
    return launch.has_input(i) ? std::optional(int_of(launch.input(i))) : std::nullopt;
  };
  const size_t axis = axis_input(launch, 1, view.dims.size());
  const int64_t step = bound(4).value_or(1);
  const SliceRange range = resolve_slice(view.dims[axis], bound(2), bound(3), step);
  view.offset = range.start * view.strides[axis];
  view.dims[axis] = range.count;
  if (range.count > 1) view.strides[axis] *= step;
}

void index(const Launch& launch, View& view) {
  const size_t axis = axis_input(launch, 1, view.dims.size());
  view.offset = normalize_index(int_of(launch.input(2)), view.dims[axis], axis) * view.strides[axis];
  view.drop_axis(axis);
}

void broadcast(const Launch& launch, View& view) {
  const Extents dims = shape_input(launch, 1);
  if (count_of(dims) == INT64_MAX) raise_error("ValueError", "array is too big");
  view = {dims, broadcast_strides(view.dims, view.strides, dims), 0, GRAFT_TENSOR_READ_ONLY};
}

void expand_dims(const Launch& launch, View& view) {
  const Extents axes = extents_of(launch.input(1));
  const size_t rank = view.dims.size() + axes.size();
  const uint32_t added = axis_set(axes, rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (!has_axis(added, axis)) continue;
    view.dims.insert(axis, 1);
    view.strides.insert(axis, 0);
  }
}

void squeeze(const Launch& launch, View& view) {
  const uint32_t dropped = axis_set(extents_of(launch.input(1)), view.dims.size());
  for (size_t axis = view.dims.size(); axis-- > 0;) {
    if (!has_axis(dropped, axis)) continue;
    if (view.dims[axis] != 1) {
      raise_error("ValueError", "cannot select an axis to squeeze out which has size not equal to one");
    }
    view.drop_axis(axis);
  }
}

void diagonal(const Launch& launch, View& view) {
  const size_t row = view.dims.size() - 2;
  const size_t column = row + 1;
  const int64_t shift = std::clamp(int_of(launch.input(1)), -view.dims[row], view.dims[column]);
  const size_t shortened = shift < 0 ? row : column;
  view.dims[shortened] -= std::abs(shift);
  view.offset = std::abs(shift) * view.strides[shortened];
  view.dims[row] = std::min(view.dims[row], view.dims[column]);
  view.strides[row] += view.strides[column];
  view.drop_axis(column);
  view.added_flags = GRAFT_TENSOR_READ_ONLY;
}

void run_reshape(Launch& launch) {
  const GraftValue& x = launch.input(0);
  const Extents dims = reshaped_sizes(extents_of(launch.input(1)), count_of(sizes_of(x)));
  if (const auto strides = reshaped_strides(sizes_of(x), strides_of(x), dims); strides && is_object(x)) {
    return launch.set_result(launch.new_view(x, dims, *strides));
  }
  // A view's operand may be in a device's memory, from where only the runtime can copy it.
  const GraftValue copy =
      is_object(x) ? tensor_value(Launch::checked(launch.runtime().tensor_copy(launch.context(), &tensor_of(x))))
                   : copy_of(launch, x);
  launch.set_result(launch.new_view(launch.hold(copy), dims, row_major_strides(dims)));
  if (is_object(x)) tensor_of(launch.raw().result).flags |= tensor_of(x).flags & GRAFT_TENSOR_MUTABLE;
}

// New tensors

void run_copy(Launch& launch) { launch.set_result(copy_of(launch, launch.input(0))); }

void fill(const TensorView& value, const TensorView& result) {
  convert({value.dtype, value.data, 0}, {result.dtype, result.data}, result.count());
}

void run_full(Launch& launch) {
  const TensorView value = single(launch, 1);
  fill(value, launch.make_result(shape_input(launch, 0)));
}

void run_iota(Launch& launch) {
  const int64_t count = std::max<int64_t>(int_of(launch.input(0)), 0);
  auto* elements = launch.make_result(std::array{count}).as<int64_t>();
  for (int64_t i = 0; i < count; ++i) elements[i] = i;
}

void run_pack(Launch& launch) {
  const TensorView result = launch.make_result(std::array{std::ssize(launch.inputs())});
  for (size_t i = 0; i < launch.inputs().size(); ++i) {
    convert({result.dtype, single(launch, i).data}, {result.dtype, result.at(static_cast<int64_t>(i))}, 1);
  }
}

template <bool Stacks>
void run_join(Launch& launch) {
  const std::span<const GraftValue> parts = elements_of(launch.input(0));
  const auto [axis, dims] = joined_sizes(parts, int_of(launch.input(1)), Stacks);
  const TensorView result = launch.make_result(dims);
  if (result.count() == 0) return;
  const Extents strides = Stacks ? without_axis(result.strides, axis) : Extents(result.strides);
  int64_t position = 0;
  for (const GraftValue& part : parts) {
    assign(TensorView(part), rearranged(result, sizes_of(part), strides, position * result.strides[axis]));
    position += Stacks ? 1 : sizes_of(part)[axis];
  }
}

void run_pad(Launch& launch) {
  const TensorView x = launch.tensor(0);
  const TensorView value = single(launch, 3);
  const Padding padding(x.dims, x.strides, extents_of(launch.input(1)), extents_of(launch.input(2)));
  const TensorView result = launch.make_result(padding.dims);
  fill(value, result);
  assign(rearranged(x, padding.kept, x.strides, padding.from),
         rearranged(result, padding.kept, result.strides, padding.to));
}

/// A multiple of 2^-digits in [0, 1), by SplitMix64.
double next_uniform(uint64_t& state, int digits) {
  uint64_t bits = state += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return std::ldexp(static_cast<double>((bits ^ (bits >> 31)) >> (64 - digits)), -digits);
}

/// The precision of a floating-point type. A uniform number with more could round up to 1.
int digits_of(DType dtype) {
  switch (dtype) {
    case DType::BF16: return 8;
    case DType::F16: return 11;
    case DType::F32: return 24;
    default: return 53;
  }
}

/// By the Box-Muller transform.
double next_normal(uint64_t& state) {
  const double radius = std::sqrt(-2 * std::log(1 - next_uniform(state, digits_of(DType::F64))));
  return radius * std::cos(2 * std::numbers::pi * next_uniform(state, digits_of(DType::F64)));
}

Kernel prepare_random(const Application& application) {
  return [normal = ops::random.distribution(application) == "normal"](Launch& launch) {
    const TensorView result = launch.make_result(shape_input(launch, 0));
    uint64_t& state = launch.context()->random_state;
    for (int64_t i = 0, count = result.count(); i < count; ++i) {
      write_real(result.dtype, result.at(i),
                 normal ? next_normal(state) : next_uniform(state, digits_of(result.dtype)));
    }
  };
}

constexpr PlainKernel k_layout_kernels[] = {
    {ops::dim, run_dim},
    {ops::memory_id, run_memory_id},
    {ops::can_write_each, run_can_write_each},
    {ops::shape, run_shape},
    {ops::reshape, run_reshape},
    {ops::transpose, run_view<transpose>},
    {ops::slice, run_view<slice>},
    {ops::index, run_view<index>},
    {ops::broadcast, run_view<broadcast>},
    {ops::expand_dims, run_view<expand_dims>},
    {ops::squeeze, run_view<squeeze>},
    {ops::diagonal, run_view<diagonal>},
    {ops::copy, run_copy},
    {ops::full, run_full},
    {ops::iota, run_iota},
    {ops::pack, run_pack},
    {ops::concat, run_join<false>},
    {ops::stack, run_join<true>},
    {ops::pad, run_pad},
};

}  // namespace

void add_layout(const Backend& backend) {
  add_kernels(backend, k_layout_kernels);
  backend.add_kernel({.operation = ops::random, .prepare = prepare_random});
}

}  // namespace graft::reference
