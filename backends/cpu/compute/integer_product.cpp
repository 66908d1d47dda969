// A task takes a band of rows through a few panels, so that both stay in the cache.
#include "integer_product.hpp"

#include <algorithm>

#include "simd/routines.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

constexpr Index k_rows_per_task = 16 * simd::k_tile_rows;
constexpr Index k_columns_per_task = 64;
/// A task that multiplies bytes first splits its band, which more columns make up for.
constexpr Index k_byte_columns_per_task = 128;

/// So many rows lie side by side, in the space of one sum.
template <typename T>
constexpr Index k_interleaved = sizeof(std::int32_t) / sizeof(T);

template <typename T>
AlignedBytes interleaved_panels(Matrix<const std::int16_t> source, Index depth, Index columns, Index width) {
  constexpr Index k_rows = k_interleaved<T>;
  const Index count = round_up(depth, k_rows) * round_up(columns, width);
  AlignedBytes memory = allocate_aligned(std::max<Index>(count, 1) * sizeof(T));
  auto* const panels = static_cast<T*>(memory.get());
  std::fill_n(panels, count, 0);
  for (Index first = 0; first < columns; first += width) {
    const Index filled = std::min(width, columns - first);
    for (Index k = 0; k < depth; ++k) {
      T* target = panels + first * round_up(depth, k_rows) + (k - k % k_rows) * width + k % k_rows;
      for (Index column = 0; column < filled; ++column)
        target[k_rows * column] = static_cast<T>(source(k, first + column));
    }
  }
  return memory;
}

/// The sums of the columns, which wrap, followed by zeros up to `padded`. Empty unless all elements fit in a byte.
std::vector<std::int32_t> sums_of_bytes(Matrix<const std::int16_t> source, Index depth, Index columns, Index padded) {
  std::vector<std::int32_t> sums(padded);
  for (Index k = 0; k < depth; ++k) {
    int beyond = 0;
    for (Index column = 0; column < columns; ++column) {
      const std::int16_t value = source(k, column);
      beyond |= (value - INT8_MIN) >> 8;
      sums[column] = static_cast<std::int32_t>(static_cast<std::uint32_t>(sums[column]) + value);
    }
    if (beyond != 0) return {};
  }
  return sums;
}

}  // namespace

PackedIntegers::PackedIntegers(Matrix<const std::int16_t> source, Index depth, Index columns)
    : depth_(depth), columns_(columns) {
  const Index width = simd::integer_routines().panel_width;
  if (depth > 0 && simd::integer_routines().has_byte_products()) {
    column_sums_ = sums_of_bytes(source, depth, columns, round_up(columns, width));
  }
  panels_ = column_sums_.empty() ? interleaved_panels<std::int16_t>(source, depth, columns, width)
                                 : interleaved_panels<std::int8_t>(source, depth, columns, width);
}

void PackedIntegers::multiply(const std::int16_t* a, Index rows, std::int32_t* c, int threads) const {
  const simd::IntegerRoutines& routines = simd::integer_routines();
  const bool bytes = !column_sums_.empty();
  const Index height = balanced_piece(rows, k_rows_per_task, simd::k_tile_rows);
  const Index width = bytes ? k_byte_columns_per_task : k_columns_per_task;
  const Index across = divide_up(columns_, width);
  threads = threads_for(threads, rows * columns_ * depth_, 2 * k_products_per_thread);
  parallel_for(threads, divide_up(rows, height) * across, [&](Index task) {
    const Index top = task / across * height;
    const Index bottom = std::min(top + height, rows);
    const Index left = task % across * width;
    const Index count = (bottom - top) * depth_;
    const Scratch<std::uint8_t> planes(bytes ? 2 * count + k_interleaved<std::int8_t> : 0);
    const simd::SplitIntegers band =
        bytes ? routines.split(a + top * depth_, count, planes.data(), planes.data() + count) : simd::SplitIntegers{};
    for (Index column = left; column < std::min(left + width, columns_); column += routines.panel_width) {
      const Index tile_columns = std::min(routines.panel_width, columns_ - column);
      for (Index row = top; row < bottom; row += simd::k_tile_rows) {
        const Index tile_rows = std::min(simd::k_tile_rows, bottom - row);
        const Matrix<std::int32_t> target{c + row * columns_ + column, columns_};
        if (bytes) {
          const auto* panel =
              static_cast<const std::int8_t*>(panels_.get()) + column * round_up(depth_, k_interleaved<std::int8_t>);
          routines.multiply_bytes({tile_rows, tile_columns, depth_, band.from((row - top) * depth_), panel,
                                   column_sums_.data() + column, target});
        } else {
          const auto* panel =
              static_cast<const std::int16_t*>(panels_.get()) + column * round_up(depth_, k_interleaved<std::int16_t>);
          routines.multiply_tile({tile_rows, tile_columns, depth_, a + row * depth_, panel, target});
        }
      }
    }
  });
}

}  // namespace graft::cpu
