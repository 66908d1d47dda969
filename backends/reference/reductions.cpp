// Kernels that reduce, order and multiply matrices.
#include <numeric>

#include "kernels.hpp"

namespace graft::reference {
namespace {

/// Calls `use(row of a, row of b)` for each line along an axis. The tensors have the same other dimensions.
void for_each_line(const TensorView& a, const TensorView& b, size_t axis, const std::function<void(Row, Row)>& use) {
  if (a.dims[axis] == 0) return;
  const Extents a_strides = without_axis(a.strides, axis);
  const Extents b_strides = without_axis(b.strides, axis);
  for (Rows rows(without_axis(a.dims, axis), {a_strides, b_strides}); rows; ++rows) {
    for (int64_t i = 0; i < rows.length(); ++i) {
      use({a.dtype, row_of(a, rows, 0).from(i).data, a.strides[axis]},
          {b.dtype, row_of(b, rows, 1).from(i).data, b.strides[axis]});
    }
  }
}

// Reductions

/// In NumPy's order, whose error grows with the logarithm of the count. The depth does too.
template <class T>
T pairwise_sum(Row row, int64_t count) {
  constexpr int64_t k_lanes = 8;
  constexpr int64_t k_block = 128;
  if (count > k_block) {
    const int64_t half = count / 2 / k_lanes * k_lanes;
    return pairwise_sum<T>(row, half) + pairwise_sum<T>(row.from(half), count - half);
  }
  Chunk chunk;
  const T* values = static_cast<const T*>(widened(row, count, chunk));
  std::array<T, k_lanes> lanes{};
  int64_t i = 0;
  for (; i + k_lanes <= count; i += k_lanes) {
    for (int64_t lane = 0; lane < k_lanes; ++lane) lanes[lane] += values[i + lane];
  }
  T total = ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]));
  for (; i < count; ++i) total += values[i];
  return total;
}

/// Combines a row into wide totals: into one if their step is 0, else element by element.
template <class T, class Formula>
void accumulate(Row totals, Row values, int64_t count) {
  T* total = static_cast<T*>(totals.data);
  if constexpr (std::is_floating_point_v<T> && std::is_same_v<const Formula, decltype(k_add)>) {
    if (totals.step == 0) {
      *total += pairwise_sum<T>(values, count);
      return;
    }
  }
  Chunk chunk;
  for (int64_t done = 0; done < count; done += Chunk::k_length) {
    const int64_t length = std::min(Chunk::k_length, count - done);
    const T* next = static_cast<const T*>(widened(values.from(done), length, chunk));
    if (totals.step == 0) {
      *total = std::accumulate(next, next + length, *total, Formula());
    } else {
      for (int64_t i = 0; i < length; ++i, total += totals.step) *total = Formula()(*total, next[i]);
    }
  }
}

/// Writes the running totals down the columns of a wide matrix without gaps. The two may be the same memory.
template <class T, class Formula>
void scan(const void* from, void* to, int64_t rows, int64_t columns) {
  const T* values = static_cast<const T*>(from);
  T* totals = static_cast<T*>(to);
  if (columns == 1) {
    std::partial_sum(values, values + rows, totals, Formula());
    return;
  }
  for (int64_t i = 0; i < columns; ++i) totals[i] = values[i];
  for (int64_t i = columns; i < rows * columns; ++i) totals[i] = Formula()(totals[i - columns], values[i]);
}

struct Reducer {
  void (*accumulate)(Row totals, Row values, int64_t count);
  void (*scan)(const void* from, void* to, int64_t rows, int64_t columns);
  std::optional<int64_t> identity;
};

template <class Formula>
Reducer reducer_for(DType dtype, Formula /*formula*/, std::optional<int64_t> identity = std::nullopt) {
  return with_wide_type(dtype, [&]<class T>(T) { return Reducer{accumulate<T, Formula>, scan<T, Formula>, identity}; });
}

Reducer reducer_for(const Application& application) {
  const std::string_view kind = application.attr("kind").string("sum");
  const DType dtype = application.result.dtype();
  if (kind == "sum") return reducer_for(dtype, k_add, 0);
  if (kind == "product") return reducer_for(dtype, k_multiply, 1);
  return kind == "minimum" ? reducer_for(dtype, k_minimum) : reducer_for(dtype, k_maximum);
}

/// The shape of a reduction's result, with and without the reduced axes.
struct ReducedShape {
  Extents kept;
  Extents dropped;
  bool nothing_to_reduce = false;

  ReducedShape(Sizes dims, uint32_t axes) : kept(dims) {
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (has_axis(axes, axis)) {
        kept[axis] = 1;
        nothing_to_reduce = nothing_to_reduce || dims[axis] == 0;
      } else {
        dropped.push_back(dims[axis]);
      }
    }
  }
};

/// Walks `x` in the order of its memory, which is both fast and the order in which NumPy rounds.
void accumulate_all(const Reducer& reducer, const TensorView& x, const TensorView& totals) {
  Extents dims(x.dims);
  Extents from(x.strides);
  Extents to = broadcast_strides(totals.dims, totals.strides, x.dims);
  for (size_t next = 1; next < dims.size(); ++next) {
    for (size_t axis = next; axis > 0 && std::abs(from[axis - 1]) < std::abs(from[axis]); --axis) {
      for (Extents* values : {&dims, &from, &to}) std::swap((*values)[axis - 1], (*values)[axis]);
    }
  }
  for (Rows rows(dims, {from, to}); rows; ++rows) {
    reducer.accumulate(row_of(totals, rows, 1), row_of(x, rows, 0), rows.length());
  }
}

Kernel prepare_reduce(const Application& application) {
  return [reducer = reducer_for(application), keep = application.attr("keepdims").boolean(false)](Launch& launch) {
    const TensorView x = launch.tensor(0);
    const uint32_t axes = axis_set(extents_of(launch.input(1)), x.rank());
    const ReducedShape shape(x.dims, axes);
    if (shape.nothing_to_reduce && !reducer.identity) {
      raise_error("ValueError", "zero-size array to a reduction operation which has no identity");
    }
    const Extents strides = row_major_strides(shape.kept);
    const TensorView result = rearranged(launch.make_result(keep ? shape.kept : shape.dropped), shape.kept, strides);
    if (axes == 0) return assign(x, result);
    const DType wide = wide_of(x.dtype);
    const TensorView totals = x.dtype == wide ? result : temporary(launch, wide, shape.kept);
    if (reducer.identity) {
      assign(TensorView(int_value(*reducer.identity)), totals);
    } else {
      assign(rearranged(x, shape.kept, x.strides), totals);
    }
    accumulate_all(reducer, x, totals);
    if (x.dtype != wide) assign(totals, result);
  };
}

Kernel prepare_cumulate(const Application& application) {
  return [reducer = reducer_for(application)](Launch& launch) {
    const TensorView x = launch.tensor(0);
    const size_t axis = axis_input(launch, 1, x.rank());
    const TensorView result = launch.make_result(x.dims);
    if (x.count() == 0) return;
    const DType wide = wide_of(x.dtype);
    const TensorView totals = result.dtype == wide ? result : temporary(launch, wide, x.dims);
    const TensorView values = x.dtype == wide && x.is_contiguous() ? x : totals;
    if (values.data != x.data) assign(x, values);
    const int64_t columns = count_of(x.dims.subspan(axis + 1));
    for (int64_t first = 0, count = x.count(); first < count; first += x.dims[axis] * columns) {
      reducer.scan(values.at(first), totals.at(first), x.dims[axis], columns);
    }
    if (result.dtype != wide) assign(totals, result);
  };
}

// Order

constexpr uint64_t k_top_bit = uint64_t{1} << 63;
constexpr uint64_t k_nan_key = UINT64_MAX;

/// Writes unsigned numbers that are ordered as the elements are, with NaN last and both zeros equal.
void write_keys(Row row, std::span<uint64_t> keys) {
  convert(row, {is_float(row.dtype) ? DType::F64 : wide_of(row.dtype), keys.data()}, std::ssize(keys));
  if (is_signed(row.dtype)) {
    for (uint64_t& key : keys) key ^= k_top_bit;
  } else if (is_float(row.dtype)) {
    for (uint64_t& key : keys) {
      const bool is_nan = std::isnan(std::bit_cast<double>(key));
      key = key >= k_top_bit ? -key : key + k_top_bit;
      if (is_nan) key = k_nan_key;
    }
  }
}

std::span<uint64_t> new_keys(Launch& launch, int64_t count) {
  return {temporary(launch, DType::U64, std::array{count}).as<uint64_t>(), static_cast<size_t>(count)};
}

Kernel prepare_arg_reduce(const Application& application) {
  const bool smallest = application.attr("kind").string("maximum") == "minimum";
  const bool last = application.attr("last").boolean(false);
  return [smallest, last, keep = application.attr("keepdims").boolean(false)](Launch& launch) {
    const TensorView x = launch.tensor(0);
    const size_t axis = axis_input(launch, 1, x.rank());
    const ReducedShape shape(x.dims, 1U << axis);
    if (shape.nothing_to_reduce) {
      raise_error("ValueError", text("attempt to get ", smallest ? "argmin" : "argmax", " of an empty sequence"));
    }
    const Extents strides = row_major_strides(shape.kept);
    const TensorView result = rearranged(launch.make_result(keep ? shape.kept : shape.dropped), shape.kept, strides);
    const std::span<uint64_t> keys = new_keys(launch, x.dims[axis]);
    for_each_line(x, result, axis, [&](Row from, Row to) {
      write_keys(from, keys);
      // NaN wins in both directions.
      for (uint64_t& key : keys) key = smallest && !(is_float(x.dtype) && key == k_nan_key) ? ~key : key;
      *static_cast<int64_t*>(to.data) = last ? keys.rend() - std::max_element(keys.rbegin(), keys.rend()) - 1
                                             : std::max_element(keys.begin(), keys.end()) - keys.begin();
    });
  };
}

/// A key and its position. No two entries tie, so their order is the stable one.
using Entry = std::pair<uint64_t, int64_t>;

void sort_lines(Launch& launch, bool positions) {
  const TensorView x = launch.tensor(0);
  const size_t axis = axis_input(launch, 1, x.rank());
  const TensorView result = launch.make_result(x.dims);
  if (x.count() == 0) return;
  const std::span<uint64_t> keys = new_keys(launch, x.dims[axis]);
  const std::span entries(launch.workspace<Entry>(keys.size()), keys.size());
  for_each_line(x, result, axis, [&](Row from, Row to) {
    launch.poll();
    write_keys(from, keys);
    for (size_t i = 0; i < keys.size(); ++i) entries[i] = {keys[i], i};
    std::sort(entries.begin(), entries.end());
    for (Entry& entry : entries) {
      convert(positions ? Row{DType::I64, &entry.second} : from.from(entry.second), to, 1);
      to = to.from(1);
    }
  });
}

Kernel prepare_top_positions(const Application& application) {
  return [largest = application.attr("largest").boolean(true)](Launch& launch) {
    const TensorView x = launch.tensor(0);
    const size_t axis = axis_input(launch, 1, x.rank());
    const int64_t count = int_of(launch.input(2));
    if (count < 0 || count > x.dims[axis]) raise_error("ValueError", "the count of top elements is out of range");
    Extents dims(x.dims);
    dims[axis] = count;
    const TensorView result = launch.make_result(dims);
    if (result.count() == 0) return;
    const std::span<uint64_t> keys = new_keys(launch, x.dims[axis]);
    const std::span entries(launch.workspace<Entry>(keys.size()), keys.size());
    for_each_line(x, result, axis, [&](Row from, Row to) {
      launch.poll();
      write_keys(from, keys);
      for (size_t i = 0; i < keys.size(); ++i) entries[i] = {largest ? ~keys[i] : keys[i], i};
      std::partial_sort(entries.begin(), entries.begin() + count, entries.end());
      for (int64_t i = 0; i < count; ++i) *static_cast<int64_t*>(to.from(i).data) = entries[i].second;
    });
  };
}

Kernel prepare_search_sorted(const Application& application) {
  return [right = application.attr("right").boolean(false)](Launch& launch) {
    const TensorView sorted = launch.tensor(0);
    const TensorView values = dense(launch, launch.tensor(1), sorted.dtype);
    const std::span keys(launch.make_result(values.dims).as<uint64_t>(), static_cast<size_t>(values.count()));
    write_keys({values.dtype, values.data}, keys);
    for (uint64_t& key : keys) {
      int64_t low = 0;
      for (int64_t high = sorted.dims[0]; low < high;) {
        const int64_t middle = low + (high - low) / 2;
        uint64_t probe = 0;
        write_keys({sorted.dtype, sorted.at(middle * sorted.strides[0])}, {&probe, 1});
        if (probe < key || (right && probe == key)) {
          low = middle + 1;
        } else {
          high = middle;
        }
      }
      key = static_cast<uint64_t>(low);
    }
  };
}

// Matrix products

/// Multiplies wide matrices without gaps. Floats are summed in double precision.
template <class T>
void multiply_matrices(const Launch& launch, const T* a, const T* b, Row result, const ProductSizes& sizes) {
  using Sum = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;
  const int64_t depth = sizes.depth;
  const int64_t columns = sizes.columns;
  Sum* sums = launch.workspace<Sum>(static_cast<size_t>(columns));
  for (int64_t row = 0; row < sizes.rows; ++row, a += depth) {
    launch.poll();
    std::fill_n(sums, columns, Sum{});
    for (int64_t k = 0; k < depth; ++k) {
      const auto factor = static_cast<Sum>(a[k]);
      for (int64_t column = 0; column < columns; ++column)
        sums[column] += factor * static_cast<Sum>(b[k * columns + column]);
    }
    convert({std::is_integral_v<T> ? DType::U64 : DType::F64, sums}, result.from(row * columns), columns);
  }
}

void run_matmul(Launch& launch) {
  const DType dtype = launch.result_dtype();
  const TensorView a = dense(launch, launch.tensor(0), wide_of(dtype));
  const TensorView b = dense(launch, launch.tensor(1), wide_of(dtype));
  const ProductSizes sizes(a.dims, b.dims);
  Row result{dtype, launch.make_result(sizes.result).data};
  if (count_of(sizes.result) == 0) return;
  const Extents a_strides = broadcast_strides(batch_of(a.dims), a.strides, sizes.batch);
  const Extents b_strides = broadcast_strides(batch_of(b.dims), b.strides, sizes.batch);
  for (Rows rows(sizes.batch, {a_strides, b_strides}); rows; ++rows) {
    for (int64_t i = 0; i < rows.length(); ++i, result = result.from(sizes.rows * sizes.columns)) {
      const void* left = row_of(a, rows, 0).from(i).data;
      const void* right = row_of(b, rows, 1).from(i).data;
      with_wide_type(dtype, [&]<class T>(T) {
        using Element = const Wrapping<T>;
        multiply_matrices(launch, static_cast<Element*>(left), static_cast<Element*>(right), result, sizes);
      });
    }
  }
}

constexpr PlainKernel k_reductions_kernels[] = {
    {"sort", [](Launch& launch) { sort_lines(launch, false); }},
    {"argsort", [](Launch& launch) { sort_lines(launch, true); }},
    {"matmul", run_matmul},
};

}  // namespace

void add_reductions(const Backend& backend) {
  add_kernels(backend, k_reductions_kernels);
  backend.add_kernel({.operation = "reduce", .prepare = prepare_reduce});
  backend.add_kernel({.operation = "cumulate", .prepare = prepare_cumulate});
  backend.add_kernel({.operation = "arg_reduce", .prepare = prepare_arg_reduce});
  backend.add_kernel({.operation = "top_positions", .prepare = prepare_top_positions});
  backend.add_kernel({.operation = "search_sorted", .prepare = prepare_search_sorted});
}

}  // namespace graft::reference
