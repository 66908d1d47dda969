// Kernels that sort, select and search.
#include <graft/ops.hpp>

#include "compute/ordering.hpp"
#include "compute/thread_pool.hpp"
#include "slabs.hpp"

namespace graft::cpu {
namespace {

/// The type in which elements are compared. It holds them exactly.
DType compared_as(DType dtype) {
  if (size_of(dtype) < sizeof(int32_t)) return DType::I32;
  return dtype == DType::U32 ? DType::I64 : dtype;
}

/// Calls `body(T{})` with the C++ type of one that `compared_as` gives, and lets it be cancelled.
template <typename Body>
void with_compared(const Launch& launch, DType dtype, const Body& body) {
  const auto poll = [&] { launch.poll(); };
  const PollScope cancellable(poll);
  switch (dtype) {
    case DType::I32: return body(int32_t{});
    case DType::I64: return body(int64_t{});
    case DType::U64: return body(uint64_t{});
    default: return with_float(dtype, body);
  }
}

TensorView temporary_like(Launch& launch, const TensorView& x, DType dtype) {
  return TensorView(launch.hold(launch.new_tensor(dtype, x.dims)));
}

/// An input without gaps, in the type in which it is compared.
TensorView compared_input(Launch& launch, size_t index) {
  const TensorView x = launch.tensor(index);
  if (compared_as(x.dtype) == x.dtype) return without_gaps(launch, x);
  const TensorView wide = temporary_like(launch, x, compared_as(x.dtype));
  cast_tensor(launch, x, wide);
  return wide;
}

/// Input 0, and the axis that input 1 names.
struct Lines {
  TensorView x;
  size_t axis;
  AxisSplit shape;

  explicit Lines(Launch& launch)
      : x(compared_input(launch, 0)),
        axis(normalize_axis(int_of(launch.input(1)), x.rank())),
        shape(split_at(x.dims, axis, axis + 1)) {}
};

/// Writes some positions for each line of a slab.
using FindPositions = FunctionRef<void(const AxisSplit& shape, const void* values, Index* positions)>;

/// Halves `x` across its lines until the parts are slabs, or single lines. `result` has the rank of `x`.
void find_in_slabs(const Launch& launch, const TensorView& x, size_t axis, const TensorView& result,
                   FindPositions find) {
  const DType dtype = compared_as(x.dtype);
  if (!is_dense(x, dtype) && x.count() > std::max(k_slab_elements, x.dims[axis])) {
    size_t cut = 0;
    while (cut == axis || x.dims[cut] == 1) ++cut;
    return for_each_half(x, cut, [&](const TensorView& half, Index start) {
      Extents dims(half.dims);
      dims[axis] = result.dims[axis];
      TensorView part = result;
      part.data = result.at(start * result.strides[cut]);
      part.dims = dims;
      launch.poll();
      find_in_slabs(launch, half, axis, part, find);
    });
  }
  const Slab values(launch, x, dtype);
  const AxisSplit shape = split_at(x.dims, axis, axis + 1);
  if (result.is_contiguous()) return find(shape, values.data(), result.as<Index>());
  const Scratch<Index> positions(result.count());
  find(shape, values.data(), positions.data());
  const Extents strides = row_major_strides(result.dims);
  TensorView found = result;
  found.data = positions.data();
  found.strides = strides;
  copy_tensor(launch, found, result);
}

/// Makes a result of `count` positions along an axis of input 0. Without `keep`, the count is 1 and the axis goes.
void find_positions(Launch& launch, size_t axis, Index count, bool keep, FindPositions find) {
  TensorView x = launch.tensor(0);
  Extents kept(x.dims);
  kept[axis] = count;
  Extents dims = kept;
  if (!keep) dims.erase(axis);
  TensorView result = launch.make_result(dims);
  if (result.count() == 0) return;
  const Extents strides = row_major_strides(kept);
  result.dims = kept;
  result.strides = strides;
  // Along a broadcast axis all elements tie, and the first ones win.
  if (x.strides[axis] == 0) x.dims = kept;
  find_in_slabs(launch, x, axis, result, find);
}

const char* object_to_order(const Application& application) {
  constexpr int64_t k_fewest_elements = 8;
  const Type x = application.operand(0);
  if (x.dtype() == DType::F16 || x.dtype() == DType::BF16) return "it does not compare 16-bit floats";
  const bool few = !x.is_tensor() || x.element_count().value_or(k_fewest_elements) < k_fewest_elements;
  return few ? "the array is too small" : nullptr;
}

void run_sort(Launch& launch) {
  const Lines lines(launch);
  const TensorView result = launch.make_result(lines.x.dims);
  if (result.count() == 0) return;
  const TensorView sorted = result.dtype == lines.x.dtype ? result : temporary_like(launch, result, lines.x.dtype);
  with_compared(launch, sorted.dtype, [&]<typename T>(T) {
    Ordering<T>::sort(lines.shape, lines.x.as<T>(), sorted.as<T>(), threads_of(launch));
  });
  if (sorted.dtype != result.dtype) cast_tensor(launch, sorted, result);
}

void run_argsort(Launch& launch) {
  const Lines lines(launch);
  const TensorView result = launch.make_result(lines.x.dims);
  if (result.count() == 0) return;
  with_compared(launch, lines.x.dtype, [&]<typename T>(T) {
    Ordering<T>::argsort(lines.shape, lines.x.as<T>(), result.as<Index>(), threads_of(launch));
  });
}

Kernel prepare_top_positions(const Application& application) {
  return [largest = ops::top_positions.largest(application)](Launch& launch) {
    const TensorView x = launch.tensor(0);
    const size_t axis = normalize_axis(int_of(launch.input(1)), x.rank());
    const int64_t count = int_of(launch.input(2));
    if (count < 0 || count > x.dims[axis]) raise_error("ValueError", "the count of top elements is out of range");
    find_positions(launch, axis, count, true, [&](const AxisSplit& shape, const void* values, Index* positions) {
      with_compared(launch, compared_as(x.dtype), [&]<typename T>(T) {
        Ordering<T>::top_positions(shape, static_cast<const T*>(values), count, largest, positions, threads_of(launch));
      });
    });
  };
}

const char* object_to_arg_reduce(const Application& application) {
  return ops::arg_reduce.last(application) ? "it finds only the first position" : object_to_order(application);
}

Kernel prepare_arg_reduce(const Application& application) {
  const bool largest = ops::arg_reduce.kind(application) == "maximum";
  return [largest, keep = ops::reduce.keepdims(application)](Launch& launch) {
    const TensorView x = launch.tensor(0);
    const size_t axis = normalize_axis(int_of(launch.input(1)), x.rank());
    if (x.dims[axis] == 0) {
      raise_error("ValueError", text("attempt to get ", largest ? "argmax" : "argmin", " of an empty sequence"));
    }
    find_positions(launch, axis, 1, keep, [&](const AxisSplit& shape, const void* values, Index* positions) {
      with_compared(launch, compared_as(x.dtype), [&]<typename T>(T) {
        find_extremes(shape, static_cast<const T*>(values), largest, positions, threads_of(launch));
      });
    });
  };
}

const char* object_to_search(const Application& application) {
  const DType dtype = application.operand(0).dtype();
  // Widening the whole sorted array could cost far more than a few searches.
  return compared_as(dtype) == dtype ? unless_worth_vectors(application) : "it does not search narrow elements";
}

Kernel prepare_search_sorted(const Application& application) {
  return [right = ops::search_sorted.right(application)](Launch& launch) {
    const TensorView sorted = launch.tensor(0);
    const TensorView values = compared_input(launch, 1);
    const TensorView result = launch.make_result(values.dims);
    with_compared(launch, sorted.dtype, [&]<typename T>(T) {
      Ordering<T>::search_sorted(sorted.as<T>(), sorted.strides[0], sorted.dims[0],
                                 {values.as<T>(), static_cast<size_t>(values.count())}, right, result.as<Index>(),
                                 threads_of(launch));
    });
  };
}

}  // namespace

void add_order_kernels(const Backend& backend) {
  backend.add_kernel({ops::sort, 0, object_to_order, {}, run_sort});
  backend.add_kernel({ops::argsort, 0, object_to_order, {}, run_argsort});
  backend.add_kernel({ops::top_positions, 0, object_to_order, prepare_top_positions});
  backend.add_kernel({ops::arg_reduce, 0, object_to_arg_reduce, prepare_arg_reduce});
  backend.add_kernel({ops::search_sorted, 0, object_to_search, prepare_search_sorted});
}

}  // namespace graft::cpu
