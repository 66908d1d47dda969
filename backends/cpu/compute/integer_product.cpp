// A task takes a band of rows through a few panels, so that both stay in the cache.
#include "integer_product.hpp"

#include <algorithm>

#include "simd/routines.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

constexpr Index k_rows_per_task = 16 * simd::k_tile_rows;
constexpr Index k_columns_per_task = 64;

}  // namespace

PackedIntegers::PackedIntegers(Matrix<const std::int16_t> source, Index depth, Index columns)
    : depth_(depth), columns_(columns) {
  const Index width = simd::integer_routines().panel_width;
  const Index count = round_up(depth, 2) * round_up(columns, width);
  panels_ = allocate_aligned(std::max<Index>(count, 1) * sizeof(std::int16_t));
  auto* const panels = static_cast<std::int16_t*>(panels_.get());
  std::fill_n(panels, count, 0);
  for (Index first = 0; first < columns; first += width) {
    const Index filled = std::min(width, columns - first);
    for (Index k = 0; k < depth; ++k) {
      std::int16_t* target = panels + first * round_up(depth, 2) + (k - k % 2) * width + k % 2;
      for (Index column = 0; column < filled; ++column) target[2 * column] = source(k, first + column);
    }
  }
}

void PackedIntegers::multiply(const std::int16_t* a, Index rows, std::int32_t* c, int threads) const {
  const simd::IntegerRoutines& routines = simd::integer_routines();
  const auto* panels = static_cast<const std::int16_t*>(panels_.get());
  const Index height = balanced_piece(rows, k_rows_per_task, simd::k_tile_rows);
  const Index across = divide_up(columns_, k_columns_per_task);
  threads = threads_for(threads, rows * columns_ * depth_, 2 * k_products_per_thread);
  parallel_for(threads, divide_up(rows, height) * across, [&](Index task) {
    const Index top = task / across * height;
    const Index bottom = std::min(top + height, rows);
    const Index left = task % across * k_columns_per_task;
    for (Index column = left; column < std::min(left + k_columns_per_task, columns_); column += routines.panel_width) {
      for (Index row = top; row < bottom; row += simd::k_tile_rows) {
        routines.multiply_tile({.rows = std::min(simd::k_tile_rows, bottom - row),
                                .columns = std::min(routines.panel_width, columns_ - column),
                                .depth = depth_,
                                .a = a + row * depth_,
                                .panel = panels + column * round_up(depth_, 2),
                                .c = {c + row * columns_ + column, columns_}});
      }
    }
  });
}

}  // namespace graft::cpu
