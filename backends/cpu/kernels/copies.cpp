// Kernels that only move elements: copy, write, full, concat and gather.
#include <graft/growth.hpp>
#include <graft/ops.hpp>

#include "compute/strided_copy.hpp"
#include "kernels.hpp"

namespace graft::cpu {
namespace {

void run_copy(Launch& launch) { copy_tensor(launch, launch.tensor(0), launch.make_result(launch.tensor(0).dims)); }

const char* object_to_write(const Application& application) {
  const Type target = application.operand(ops::write.target);
  const Type values = application.operand(ops::write.values);
  if (!target.is_tensor() || !values.is_numeric() || values.dtype() != target.dtype()) return "it converts its values";
  return target.element_count().value_or(INT64_MAX) < k_elements_per_thread ? "the target is too small for threads"
                                                                            : nullptr;
}

void run_write(Launch& launch) {
  const TensorView target = launch.writable();
  copy_tensor(launch, apart_from_target(launch, ops::write.values), target);
}

const char* object_to_full(const Application& application) {
  const Type value = application.operand(ops::full.value);
  const bool plain = value.is_scalar() && value.dtype() == application.result.dtype();
  return plain ? unless_worth_vectors(application) : "its value is not a scalar";
}

/// Threads share the work, which for a large array is mostly the first touch of its pages.
void run_full(Launch& launch) {
  Extents dims = extents_of(launch.input(ops::full.shape));
  if (std::any_of(dims.begin(), dims.end(), [](Index size) { return size < 0; }))
    raise_error("ValueError", "negative dimensions are not allowed");
  copy_tensor(launch, launch.tensor(ops::full.value), launch.make_result(dims));
}

const char* object_to_concat(const Application& application) {
  const Type parts = application.operand(0);
  const bool plain = parts.is(Kind::Tuple) && !parts.children().empty() && parts.child().rank() > 0;
  return plain ? unless_worth_vectors(application) : "its operand is not a tuple of arrays";
}

void run_concat(Launch& launch) {
  const std::span<const GraftValue> parts = elements_of(launch.input(0));
  Extents dims(sizes_of(parts[0]));
  const size_t axis = normalize_axis(int_of(launch.input(1)), dims.size());
  for (const GraftValue& part : parts.subspan(1)) {
    Extents sizes(sizes_of(part));
    const Index added = std::exchange(sizes[axis], dims[axis]);
    if (!same_sizes(sizes, dims)) {
      raise_error("ValueError", text("cannot concatenate arrays of shapes ", shape_text(sizes_of(parts[0])), " and ",
                                     shape_text(sizes_of(part)), " along axis ", axis));
    }
    if (__builtin_add_overflow(dims[axis], added, &dims[axis])) raise_error("ValueError", "array is too big");
  }
  const bool has_first = make_longer(launch, parts[0], dims, axis);
  TensorView rest(launch.raw().result);
  if (rest.count() == 0) return;
  for (const GraftValue& part : parts) {
    rest.dims = sizes_of(part);
    if (!has_first || &part != parts.data()) copy_tensor(launch, TensorView(part), rest);
    rest.data = rest.at(rest.dims[axis] * rest.strides[axis]);
  }
}

const char* object_to_gather(const Application& application) {
  const Type indices = application.operand(1);
  const bool plain = indices.is_tensor() && (indices.dtype() == DType::I64 || indices.dtype() == DType::I32);
  return plain ? unless_worth_vectors(application) : "its indices are not an array of int32 or int64";
}

/// Whether all are in [0, size). Collecting signs takes no branch.
bool all_below(std::span<const Index> indices, Index size) {
  uint64_t signs = 0;
#pragma GCC unroll 4
  for (const uint64_t index : indices) signs |= index | (size - 1 - index);
  return static_cast<Index>(signs) >= 0;
}

/// The indices, checked and counted from the front. They last for this launch.
std::span<const Index> positions_along(Launch& launch, const TensorView& indices, Index size, size_t axis) {
  const TensorView given = without_gaps(launch, indices);
  if (given.dtype == DType::I64) {
    const std::span<const Index> all(given.as<Index>(), given.count());
    if (all_below(all, size)) return all;
  }
  const std::span positions(TensorView(launch.hold(launch.new_tensor(DType::I64, given.dims))).as<Index>(),
                            given.count());
  for (size_t i = 0; i < positions.size(); ++i) {
    const Index index = given.dtype == DType::I64 ? given.as<int64_t>()[i] : given.as<int32_t>()[i];
    positions[i] = index >= 0 && index < size ? index : normalize_index(index, size, axis);
  }
  return positions;
}

void run_gather(Launch& launch) {
  const TensorView x = launch.tensor(0);
  const size_t axis = normalize_axis(int_of(launch.input(2)), x.rank());
  const std::span<const Index> positions = positions_along(launch, launch.tensor(1), x.dims[axis], axis);
  Extents dims(x.dims.first(axis));
  dims.append(launch.tensor(1).dims);
  dims.append(x.dims.subspan(axis + 1));
  const TensorView result = launch.make_result(dims);
  if (result.count() == 0) return;
  if (x.is_contiguous() || x.dims[axis] <= 4 * std::ssize(positions)) {
    return gather_along(split_at(x.dims, axis, axis + 1), size_of(x.dtype), without_gaps(launch, x).data, positions,
                        result.data, threads_of(launch));
  }
  // Closing the gaps of all of x would cost far more than copying the few parts that are wanted.
  Extents part(x.dims);
  part[axis] = std::ssize(positions);
  Extents strides = row_major_strides(part);
  part[axis] = 1;
  for (size_t i = 0; i < positions.size(); ++i) {
    copy_strided(part, size_of(x.dtype), {x.at(positions[i] * x.strides[axis]), x.strides.data()},
                 {result.at(static_cast<Index>(i) * strides[axis]), strides.begin()}, threads_of(launch));
  }
}

}  // namespace

void copy_tensor(const Launch& launch, const TensorView& source, const TensorView& target) {
  Extents strides = strides_as(source, target.dims);
  copy_strided(target.dims, size_of(target.dtype), {source.data, strides.begin()}, {target.data, target.strides.data()},
               threads_of(launch));
}

TensorView without_gaps(Launch& launch, const TensorView& tensor) {
  if (tensor.is_contiguous()) return tensor;
  const TensorView copy(launch.hold(launch.new_tensor(tensor.dtype, tensor.dims)));
  copy_tensor(launch, tensor, copy);
  return copy;
}

TensorView apart_from_target(Launch& launch, size_t index) {
  const TensorView values = launch.tensor(index);
  if (!is_object(launch.input(index))) return values;
  const GraftBuffer& a = *tensor_of(launch.input(0)).buffer;
  const GraftBuffer& b = *tensor_of(launch.input(index)).buffer;
  const auto start = [](const GraftBuffer& buffer) { return reinterpret_cast<uintptr_t>(buffer.data); };
  if (start(a) >= start(b) + b.size || start(b) >= start(a) + a.size) return values;
  const TensorView copy(launch.hold(launch.new_tensor(values.dtype, values.dims)));
  copy_tensor(launch, values, copy);
  return copy;
}

void add_copy_kernels(const Backend& backend) {
  backend.add_kernel({ops::write, 0, object_to_write, {}, run_write});
  backend.add_kernel({ops::copy, 0, unless_worth_vectors, {}, run_copy});
  backend.add_kernel({ops::full, 0, object_to_full, {}, run_full});
  backend.add_kernel({ops::concat, 0, object_to_concat, {}, run_concat});
  backend.add_kernel({ops::gather, 0, object_to_gather, {}, run_gather});
}

}  // namespace graft::cpu
