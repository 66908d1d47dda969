// The kernels of the operations that cpu-join makes.
#include "../joined_ops.hpp"
#include "compute/ordering.hpp"
#include "compute/paired_products.hpp"
#include "compute/thread_pool.hpp"
#include "kernels.hpp"

namespace graft::cpu {
namespace {

struct PairKernel {
  bool transposed;
  int64_t of_first;
  int64_t of_y;

  void operator()(Launch& launch) const {
    const auto poll = [&] { launch.poll(); };
    const PollScope cancellable(poll);
    with_float(launch.tensor(0).dtype, [&]<typename T>(T) { run<T>(launch); });
  }

  template <typename T>
  void run(Launch& launch) const {
    const TensorView a = launch.tensor(0);
    const size_t down = transposed ? 1 : 0;
    const Index rows = a.dims[down];
    const Index columns = a.dims[1 - down];
    const GraftValue results = launch.hold(launch.new_tuple(2));
    T* const dots = TensorView(elements_of(results)[0] = launch.new_tensor(a.dtype, std::array{rows})).as<T>();
    T* const totals = TensorView(elements_of(results)[1] = launch.new_tensor(a.dtype, std::array{columns})).as<T>();
    const TensorView x = without_gaps(launch, launch.tensor(1));
    TensorView y = launch.tensor(2);
    const Index no_step = 0;
    if (of_first != 0 && y.dims[0] == 1) y.dims = {&rows, 1}, y.strides = {&no_step, 1};
    const bool y_fits = of_y == 0 || y.dims[0] == rows;
    // The stride of a single row or column is arbitrary; 1 lets the product treat it as contiguous.
    const Matrix<const T> matrix{a.as<T>(), rows == 1 ? 1 : a.strides[down], columns == 1 ? 1 : a.strides[1 - down]};
    const auto weight = [](int64_t value) { return static_cast<T>(value); };
    const T* const others = of_y != 0 && y_fits ? without_gaps(launch, y).template as<T>() : nullptr;
    if (x.dims[0] != columns) {
      std::fill_n(dots, rows, T{0});
      std::fill_n(totals, columns, T{0});
    } else if (!y_fits) {
      multiply<T>({rows, 1, columns, matrix, {x.as<T>(), 1}, nullptr, dots, 1}, threads_of(launch));
      std::fill_n(totals, columns, T{0});
    } else if (of_first == 0 && of_y == 1 && matrix.column_stride != 1) {
      // Neither needs the other, so they can trade places, and the matrix is read along its memory.
      multiply_paired<T>({columns, rows, matrix.transposed(), others, x.as<T>(), 0, 1, totals, dots},
                         threads_of(launch));
    } else {
      multiply_paired<T>({rows, columns, matrix, x.as<T>(), others, weight(of_first), weight(of_y), dots, totals},
                         threads_of(launch));
    }
    launch.set_result(retain(results));
  }
};

Kernel prepare_pair(const Application& application) {
  const auto& op = joined::products;
  return PairKernel{op.transposed(application), op.of_first(application), op.of_y(application)};
}

/// As in NumPy, each block of values has totals of its own, which are then added in order.
template <typename Value, typename Amount>
void add_amounts(Launch& launch, bool right, const TensorView& result) {
  constexpr Index k_block = Index{1} << 16;
  constexpr Index k_line = 8;
  const TensorView sorted = launch.tensor(1);
  const TensorView values = without_gaps(launch, launch.tensor(2));
  const TensorView amounts = launch.tensor(3);
  const Index step = strides_as(amounts, values.dims)[0];
  const Index count = values.dims[0];
  const Index bins = result.dims[0];
  const auto add = [&](Index begin, Index end, Amount* totals) {
    const auto use = [&](Index first, std::span<const Index> places) {
      for (size_t i = 0; bins <= sorted.dims[0] && i < places.size(); ++i) normalize_index(places[i], bins, 0);
      const Amount* const next = amounts.as<Amount>() + (begin + first) * step;
      for (Index i = 0, stride = step; i < std::ssize(places); ++i) totals[places[i]] += next[i * stride];
    };
    Ordering<Value>::search_in_pieces(sorted.as<Value>(), sorted.strides[0], sorted.dims[0],
                                      {values.as<Value>() + begin, static_cast<size_t>(end - begin)}, right, use);
  };
  // With many bins, the blocks' totals would be more work than the values.
  if (count <= k_block || bins > k_block / 8) return add(0, count, result.as<Amount>());
  const Index blocks = divide_up(count, k_block);
  const Index stride = round_up(bins, k_line);
  auto* const totals =
      TensorView(launch.hold(launch.new_tensor(result.dtype, std::array{blocks, stride}))).as<Amount>();
  parallel_for(threads_for(threads_of(launch), blocks, 1), blocks, [&](Index block) {
    std::fill_n(totals + block * stride, bins, Amount{0});
    add(block * k_block, std::min(count, (block + 1) * k_block), totals + block * stride);
  });
  for (Index block = 0; block < blocks; ++block) {
    for (Index bin = 0; bin < bins; ++bin) result.as<Amount>()[bin] += totals[block * stride + bin];
  }
}

Kernel prepare_histogram(const Application& application) {
  return [right = joined::histogram.right(application)](Launch& launch) {
    const auto poll = [&] { launch.poll(); };
    const PollScope cancellable(poll);
    const TensorView result = launch.make_result(launch.tensor(0).dims);
    copy_tensor(launch, launch.tensor(0), result);
    with_float(launch.tensor(1).dtype, [&]<typename T>(T) {
      // Unsigned integers wrap around as NumPy's do.
      result.dtype == DType::F64 ? add_amounts<T, double>(launch, right, result)
                                 : add_amounts<T, uint64_t>(launch, right, result);
    });
  };
}

}  // namespace

void add_joined_kernels(const Backend& backend) {
  backend.add_kernel({.operation = joined::products, .prepare = prepare_pair});
  backend.add_kernel({.operation = joined::histogram, .prepare = prepare_histogram});
}

}  // namespace graft::cpu
