// Kernels that sort, select and search.
#include "compute/ordering.hpp"
#include "compute/thread_pool.hpp"
#include "kernels.hpp"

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

  Extents dims_with_length(int64_t length) const {
    Extents dims(x.dims);
    dims[axis] = length;
    return dims;
  }
};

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
  return [largest = application.attr("largest").boolean(true)](Launch& launch) {
    const Lines lines(launch);
    const int64_t count = int_of(launch.input(2));
    if (count < 0 || count > lines.shape.length) raise_error("ValueError", "the count of top elements is out of range");
    const TensorView result = launch.make_result(lines.dims_with_length(count));
    if (result.count() == 0) return;
    with_compared(launch, lines.x.dtype, [&]<typename T>(T) {
      Ordering<T>::top_positions(lines.shape, lines.x.as<T>(), count, largest, result.as<Index>(), threads_of(launch));
    });
  };
}

const char* object_to_arg_reduce(const Application& application) {
  return application.attr("last").boolean(false) ? "it finds only the first position" : object_to_order(application);
}

Kernel prepare_arg_reduce(const Application& application) {
  const bool largest = application.attr("kind").string("maximum") == "maximum";
  return [largest, keep = application.attr("keepdims").boolean(false)](Launch& launch) {
    const Lines lines(launch);
    if (lines.shape.length == 0) {
      raise_error("ValueError", text("attempt to get ", largest ? "argmax" : "argmin", " of an empty sequence"));
    }
    Extents dims = lines.dims_with_length(1);
    if (!keep) dims.erase(lines.axis);
    const TensorView result = launch.make_result(dims);
    if (result.count() == 0) return;
    with_compared(launch, lines.x.dtype, [&]<typename T>(T) {
      find_extremes(lines.shape, lines.x.as<T>(), largest, result.as<Index>(), threads_of(launch));
    });
  };
}

const char* object_to_search(const Application& application) {
  const DType dtype = application.operand(0).dtype();
  // Widening the whole sorted array could cost far more than a few searches.
  return compared_as(dtype) == dtype ? unless_worth_vectors(application) : "it does not search narrow elements";
}

Kernel prepare_search_sorted(const Application& application) {
  return [right = application.attr("right").boolean(false)](Launch& launch) {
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
  backend.add_kernel({"sort", 0, object_to_order, {}, run_sort});
  backend.add_kernel({"argsort", 0, object_to_order, {}, run_argsort});
  backend.add_kernel({"top_positions", 0, object_to_order, prepare_top_positions});
  backend.add_kernel({"arg_reduce", 0, object_to_arg_reduce, prepare_arg_reduce});
  backend.add_kernel({"search_sorted", 0, object_to_search, prepare_search_sorted});
}

}  // namespace graft::cpu
