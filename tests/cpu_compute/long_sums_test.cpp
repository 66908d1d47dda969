// Long sums of equal terms, whose rounding errors all point one way, stay accurate on every path and instruction set.
#include <optional>

#include "backends/cpu/compute/convolution.hpp"
#include "backends/cpu/compute/reductions.hpp"
#include "dice.hpp"

namespace graft::cpu {
namespace {

/// In a plain loop over these lengths, the error is thousands of times the epsilon.
template <typename T>
void require_accurate(const std::vector<T>& sums, long double exact) {
  const auto [least, most] = std::ranges::minmax(sums);
  REQUIRE(std::max(most - exact, exact - least) / exact < 40 * std::numeric_limits<T>::epsilon());
}

template <typename T>
void check_long_product(Dice& dice) {
  Product<T> p{dice.pick({1, 1, 3, 14}), dice.pick({1, 1, 3, 8, 35}), dice.between(30'000, 40'000)};
  const std::vector<T> values(2 * p.depth * std::max(p.rows, p.columns), T(0.1));
  const auto layout = [&](Index rows, Index columns) {
    const Index step = dice.pick({1, 1, 2, 0});
    return dice.chance(2) ? Matrix<const T>{values.data(), columns * step, step}
                          : Matrix<const T>{values.data(), step, rows * step};
  };
  p.a = layout(p.rows, p.depth);
  p.b = layout(p.depth, p.columns);
  std::optional<PackedMatrix<T>> packed;
  if (dice.chance(4)) p.packed_b = packed.emplace(p.b, p.depth, p.columns, 0).panels();
  std::vector<T> sums(p.rows * p.columns);
  p.c = sums.data(), p.c_row_stride = p.columns, p.epilogue.scale = 2;
  multiply(p, 0);
  CAPTURE(sizeof(T), p.rows, p.columns, p.a.column_stride, p.b.row_stride, packed.has_value());
  require_accurate(sums, 2.0L * T(0.1) * T(0.1) * p.depth);
  const std::vector<T> shared = sums;
  multiply(p, 1);
  REQUIRE((sums == shared));
}

TEST_CASE("long products are accurate, with the same bits on any number of threads") {
  for_each_instruction_set([] {
    Dice dice;
    for (int turn = 0; turn < 60; ++turn)
      turn % 3 != 0 ? check_long_product<float>(dice) : check_long_product<double>(dice);
  });
}

TEST_CASE("long sums along any axis and long filters are accurate") {
  for_each_instruction_set([] {
    constexpr Index k_length = 50'000;
    const std::vector<float> values(8 * k_length, 0.1F);
    for (const AxisSplit& split : {AxisSplit{1, 8 * k_length, 1}, {2, k_length, 3}}) {
      std::vector<float> sums(split.outer * split.inner);
      reduce(ReductionKind::sum, split, values.data(), sums.data(), 0);
      require_accurate(sums, static_cast<long double>(0.1F) * split.length);
    }
    for (const Index stride : {1, 2}) {
      for (const Index filters : {1, 4}) {
        Convolution c{.output_channels = filters, .input = values.data(), .weights = values.data()};
        c.window.axes[2] = {.input = 2 * k_length, .output = 20, .taps = k_length, .stride = stride};
        std::vector<float> sums(filters * 20);
        c.output = sums.data();
        convolve(c, 0);
        CAPTURE(stride, filters);
        require_accurate(sums, static_cast<long double>(0.1F) * 0.1F * k_length);
      }
    }
  });
}

}  // namespace
}  // namespace graft::cpu
