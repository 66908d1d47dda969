// A and B are copied into panels of a few columns. One thread factorizes the next panel of A, and all threads then
// apply its steps to the later panels, also those of B. At the end each panel of B is solved on its own, from the last
// row up.
#include "complex_systems.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

#include "simd/array_routines.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

class ComplexSolver {
 public:
  ComplexSolver(const ComplexSystem& system, int threads)
      : system_(system),
        size_(system.size),
        threads_(threads),
        own_panels_(divide_up(size_, k_width)),
        all_panels_(own_panels_ + divide_up(system.columns, k_width)),
        panels_(all_panels_ * size_ * k_row),
        lower_(size_ * k_row),
        upper_(2 * size_ * size_),
        reciprocals_(2 * size_) {}

  bool solve() {
    for_panels(0, all_panels_, 2, [&](Index panel) { fill(panel); });
    for (Index panel = 0; panel < own_panels_; ++panel) {
      if (!factorize(panel)) return false;
      for_panels(panel + 1, all_panels_, k_width, [&](Index later) { repeat_steps(panel, later); });
    }
    for_panels(own_panels_, all_panels_, size_ / 2, [&](Index panel) { substitute(panel); });
    return true;
  }

 private:
  using Complex = std::complex<double>;
  static constexpr Index k_width = simd::k_complex_panel;
  static constexpr Index k_row = 2 * k_width;

  /// `depth` is about the number of complex products for each element.
  void for_panels(Index begin, Index end, Index depth, FunctionRef<void(Index)> body) const {
    const int threads = threads_for(threads_, (end - begin) * size_ * k_width * depth * 4, k_products_per_thread);
    parallel_for(threads, end - begin, [&](Index index) { body(begin + index); });
  }

  double* row_of(Index panel, Index row) const { return &panels_[(panel * size_ + row) * k_row]; }
  Index first_column(Index panel) const { return (panel < own_panels_ ? panel : panel - own_panels_) * k_width; }
  Index width_of(Index panel) const {
    return std::min(k_width, (panel < own_panels_ ? size_ : system_.columns) - first_column(panel));
  }

  void fill(Index panel) const {
    const ComplexMatrix<const double>& source = panel < own_panels_ ? system_.a : system_.b;
    double* const rows = row_of(panel, 0);
    const Index width = width_of(panel);
    if (width < k_width) std::fill_n(rows, size_ * k_row, 0.0);
    copy_matrix(source.real.from(0, first_column(panel)), Matrix<double>{rows, k_row}, size_, width);
    copy_matrix(source.imag.from(0, first_column(panel)), Matrix<double>{rows + k_width, k_row}, size_, width);
  }

  /// Dividing by the larger part first keeps the steps from overflowing.
  static Complex reciprocal(double real, double imag) {
    const bool is_wide = std::abs(real) >= std::abs(imag);
    const double ratio = is_wide ? imag / real : real / imag;
    const double scale = 1 / (is_wide ? real + imag * ratio : real * ratio + imag);
    return is_wide ? Complex(scale, -ratio * scale) : Complex(ratio * scale, -scale);
  }

  /// As in BLAS, by the sum of the parts' sizes, and a NaN is chosen only if it comes first.
  static Index find_pivot(const double* column, Index begin, Index end) {
    const auto size_at = [&](Index row) {
      return std::abs(column[row * k_row]) + std::abs(column[row * k_row + k_width]);
    };
    Index chosen = begin;
    double largest = size_at(begin);
    for (Index row = begin + 1; row < end; ++row) {
      if (const double size = size_at(row); size > largest) chosen = row, largest = size;
    }
    return chosen;
  }

  static void swap_rows(double* rows, Index first, Index second) {
    if (first != second) std::swap_ranges(rows + first * k_row, rows + (first + 1) * k_row, rows + second * k_row);
  }

  /// Leaves the factors in `lower_`, whose rows count from the panel's place on the diagonal.
  bool factorize(Index panel) {
    const Index start = first_column(panel);
    const Index height = size_ - start;
    double* const rows = row_of(panel, start);
    std::fill_n(lower_.data(), height * k_row, 0.0);
    for (Index k = 0; k < width_of(panel); ++k) {
      pivots_[k] = find_pivot(rows + k, k, height);
      swap_rows(rows, k, pivots_[k]);
      swap_rows(lower_.data(), k, pivots_[k]);
      const double* const pivot = rows + k * k_row + k;
      if (pivot[0] == 0 && pivot[k_width] == 0) return false;
      const Complex scale = reciprocal(pivot[0], pivot[k_width]);
      reciprocals_[2 * (size_ - 1 - start - k)] = scale.real();
      reciprocals_[2 * (size_ - 1 - start - k) + 1] = scale.imag();
      for (Index row = k + 1; row < height; ++row) {
        const double real = rows[row * k_row + k];
        const double imag = rows[row * k_row + k + k_width];
        lower_[row * k_row + 2 * k] = real * scale.real() - imag * scale.imag();
        lower_[row * k_row + 2 * k + 1] = real * scale.imag() + imag * scale.real();
      }
      routines_.eliminate({{&lower_[k * k_row + 2 * k], k_row, 2}, rows + k * k_row, k_row, 1, height - k, 1});
    }
    for (Index row = 0; row < start + width_of(panel); ++row) {
      for (Index k = 0; k < width_of(panel); ++k) {
        upper_[2 * (row * size_ + start + k)] = row_of(panel, row)[k];
        upper_[2 * (row * size_ + start + k) + 1] = row_of(panel, row)[k + k_width];
      }
    }
    return true;
  }

  void repeat_steps(Index factorized, Index panel) const {
    const Index start = first_column(factorized);
    double* const rows = row_of(panel, start);
    for (Index k = 0; k < width_of(factorized); ++k) swap_rows(rows, k, pivots_[k]);
    routines_.eliminate({{lower_.data(), k_row, 2}, rows, k_row, 0, size_ - start, width_of(factorized)});
  }

  void substitute(Index panel) const {
    const Matrix<const double> backwards{&upper_[2 * (size_ * size_ - 1)], -2 * size_, -2};
    routines_.eliminate({backwards, row_of(panel, size_ - 1), -k_row, 0, size_, size_, reciprocals_.data()});
    const double* const rows = row_of(panel, 0);
    const Index column = first_column(panel);
    copy_matrix(Matrix<const double>{rows, k_row}, system_.x.real.from(0, column), size_, width_of(panel));
    copy_matrix(Matrix<const double>{rows + k_width, k_row}, system_.x.imag.from(0, column), size_, width_of(panel));
  }

  const simd::ArrayRoutines& routines_ = simd::array_routines();
  const ComplexSystem& system_;
  Index size_;
  int threads_;
  /// Those of A, which come first.
  Index own_panels_;
  Index all_panels_;
  Scratch<double> panels_;
  // These three hold pairs.
  Scratch<double> lower_;
  Scratch<double> upper_;
  /// Of the pivots, the last one first.
  Scratch<double> reciprocals_;
  std::array<Index, k_width> pivots_{};
};

}  // namespace

bool solve(const ComplexSystem& system, int threads) {
  return system.size == 0 || ComplexSolver(system, threads).solve();
}

}  // namespace graft::cpu
