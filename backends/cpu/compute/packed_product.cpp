// A few rows go along each column, which streams the weights through once. More rows share the work of unpacking: a
// task transposes a panel of columns, and takes a band of rows through it.
#include "packed_product.hpp"

#include <algorithm>
#include <cstring>

#include "simd/packed_routines.hpp"
#include "simd/routines.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

constexpr Index k_most_streamed_rows = 3;
constexpr Index k_streamed_bytes_per_task = Index{24} << 10;
constexpr Index k_packed_rows_per_task = 42 * simd::k_tile_rows;
/// So many rows of a panel are floats at a time.
constexpr Index k_unpacked_depth = 128;

/// The rows of A in 8 bits, or nothing.
class RoundedInput {
 public:
  RoundedInput(const float* a, Index rows, const PackedColumns& b, int threads)
      : b_(b), quads_(rows * b.depth() / 4), reals_(2 * rows * b.blocks), sums_(reals_.data() + rows * b.blocks) {
    parallel_ranges(threads_for(threads, rows * b.depth(), 1 << 13), rows, 1, [&](Index first, Index end) {
      simd::packed_routines().round(a + first * b.depth(), (end - first) * b.blocks, b, from(first));
    });
  }

  simd::RoundedRows from(Index row) const {
    return {quads_.data() + row * b_.depth() / 4, reals_.data() + row * b_.blocks, sums_ + row * b_.blocks};
  }

 private:
  const PackedColumns& b_;
  Scratch<std::int32_t> quads_;
  Scratch<float> reals_;
  float* sums_;
};

/// Fills planes that hold zeros.
void spread_rounded(const simd::RoundedRows& row, const PackedColumns& b, Index stride, float* reals,
                    std::int32_t* quads) {
  const Index planes = 8 / b.bits;
  const Index words = b.column_words();
  const int shift = b.block_shift;
  const float share = 1.0F / static_cast<float>(Index{1} << shift);
  for (Index word = 0; word < words; ++word) {
    reals[word] = row.scales[word >> shift];
    reals[stride + word] = row.sums[word >> shift] * share;
  }
  for (Index plane = 0; plane < planes; ++plane) {
    for (Index word = 0; word < words; ++word) quads[plane * stride + word] = row.quads[word * planes + plane];
  }
}

void spread_exact(const float* row, const PackedColumns& b, Index stride, float* reals) {
  const Index planes = b.word_weights();
  const Index words = b.column_words();
  for (Index plane = 0; plane < planes; ++plane) {
    for (Index word = 0; word < words; ++word) reals[plane * stride + word] = row[word * planes + plane];
  }
}

/// A copy with zeros behind it.
template <typename T>
struct WithMargin : Scratch<T> {
  WithMargin(const T* source, Index count) : Scratch<T>(count + simd::k_most_lanes) {
    if (source != nullptr) std::memcpy(this->data(), source, count * sizeof(T));
    std::fill_n(this->data() + count, simd::k_most_lanes, T{});
  }
};

void stream_columns(const float* a, const RoundedInput* rounded, Index rows, const PackedColumns& b, float* c,
                    int threads, const Epilogue<float>& epilogue) {
  const Index stride = round_up(b.column_words(), simd::k_most_lanes);
  const Index real_count = stride * (rounded != nullptr ? 2 : b.word_weights());
  const Index quad_count = rounded != nullptr ? stride * 8 / b.bits : 0;
  const Scratch<float> reals(rows * real_count);
  const Scratch<std::int32_t> quads(rows * quad_count);
  std::fill_n(reals.data(), rows * real_count, 0.0F);
  std::fill_n(quads.data(), rows * quad_count, 0);
  for (Index row = 0; row < rows; ++row) {
    float* const target = &reals[row * real_count];
    rounded != nullptr ? spread_rounded(rounded->from(row), b, stride, target, &quads[row * quad_count])
                       : spread_exact(a + row * b.depth(), b, stride, target);
  }
  const auto multiply_part = [&](const PackedColumns& part, Index first) {
    for (Index row = 0; row < rows; ++row) {
      const simd::SpreadRow spread{stride, &reals[row * real_count],
                                   rounded != nullptr ? &quads[row * quad_count] : nullptr};
      simd::packed_routines().multiply_row(spread, part, c + row * b.columns + first);
    }
    apply_epilogue(epilogue.from(0, first), c + first, b.columns, rows, part.columns);
  };
  // The routine reads past a column, so it gets the last ones as a copy.
  const Index in_place = std::max<Index>(b.columns - divide_up(simd::k_most_lanes, b.blocks), 0);
  const Index width = round_up(divide_up(k_streamed_bytes_per_task, 4 * b.column_words()), simd::k_most_lanes);
  const Index tasks = std::max<Index>(divide_up(in_place, width), 1);
  parallel_for(threads_for(threads, b.columns * b.column_words() * 4, k_streamed_bytes_per_task), tasks,
               [&](Index task) {
                 multiply_part(b.part(task * width, std::min(width, in_place - task * width)), task * width);
                 if (task + 1 < tasks) return;
                 PackedColumns last = b.part(in_place, b.columns - in_place);
                 const WithMargin words(last.words, last.columns * last.column_words());
                 const WithMargin scales(last.scales, last.columns * last.blocks);
                 const WithMargin zero_points(last.zero_points, last.columns * last.blocks);
                 last.words = words.data();
                 last.scales = scales.data();
                 if (last.zero_points != nullptr) last.zero_points = zero_points.data();
                 multiply_part(last, in_place);
               });
}

/// Columns of `count` 32-bit elements become rows of `width`, filled up with zeros.
template <typename T>
void transpose_columns(const T* source, Index count, Index columns, T* target, Index width) {
  if (columns < width) std::fill_n(target, count * width, T{});
  const Matrix<const float> from{reinterpret_cast<const float*>(source), 1, count};
  if (simd::try_transpose(from, {reinterpret_cast<float*>(target), width}, count, columns)) return;
  for (Index column = 0; column < columns; ++column) {
    for (Index i = 0; i < count; ++i) std::memcpy(target + i * width + column, source + column * count + i, sizeof(T));
  }
}

class TransposedColumns {
 public:
  TransposedColumns(const PackedColumns& b, Index width)
      : width_(width), words_(b.column_words() * width), scales_(b.blocks * width), zero_points_(b.blocks * width) {
    transpose_columns(b.words, b.column_words(), b.columns, words_.data(), width);
    transpose_columns(b.scales, b.blocks, b.columns, scales_.data(), width);
    std::fill_n(zero_points_.data(), b.blocks * width, static_cast<float>(b.middle()));
    for (Index column = 0; b.zero_points != nullptr && column < b.columns; ++column) {
      for (Index block = 0; block < b.blocks; ++block)
        zero_points_[block * width + column] = b.zero_points[column * b.blocks + block];
    }
  }

  simd::PackedPanel panel() const { return {words_.data(), scales_.data(), zero_points_.data(), width_}; }

 private:
  Index width_;
  Scratch<std::uint32_t> words_;
  Scratch<float> scales_;
  Scratch<float> zero_points_;
};

void multiply_unpacked(const float* a, Index rows, const PackedColumns& b, const simd::PackedPanel& panel,
                       Matrix<float> c) {
  const Scratch<float> unpacked(k_unpacked_depth * panel.width);
  for (Index first = 0; first < b.depth(); first += k_unpacked_depth) {
    const Index depth = std::min(k_unpacked_depth, b.depth() - first);
    simd::packed_routines().dequantize(b, panel, first / b.word_weights(), depth / b.word_weights(), unpacked.data());
    simd::product_routines<float>().multiply_block({.rows = rows,
                                                    .columns = b.columns,
                                                    .depth = depth,
                                                    .a = {a + first, b.depth()},
                                                    .b = unpacked.data(),
                                                    .b_row_stride = panel.width,
                                                    .b_panel_stride = depth * panel.width,
                                                    .c = c.data,
                                                    .c_row_stride = c.row_stride,
                                                    .accumulate = first > 0});
  }
}

void multiply_by_panels(const float* a, const RoundedInput* rounded, Index rows, const PackedColumns& b, float* c,
                        int threads, const Epilogue<float>& epilogue) {
  const simd::PackedRoutines& routines = simd::packed_routines();
  const Index width = rounded != nullptr ? routines.rounded_width : simd::product_routines<float>().panel_width;
  const Index height = balanced_piece(rows, k_packed_rows_per_task, simd::k_tile_rows);
  const Index across = divide_up(b.columns, width);
  threads = threads_for(threads, rows * b.columns * b.depth(), 2 * k_products_per_thread);
  parallel_for(threads, divide_up(rows, height) * across, [&](Index task) {
    const Index top = task / across * height;
    const Index left = task % across * width;
    const Index count = std::min(height, rows - top);
    const PackedColumns part = b.part(left, std::min(width, b.columns - left));
    const TransposedColumns columns(part, width);
    const Matrix<float> target{c + top * b.columns + left, b.columns};
    rounded != nullptr ? routines.multiply_rounded(rounded->from(top), count, part, columns.panel(), target)
                       : multiply_unpacked(a + top * b.depth(), count, part, columns.panel(), target);
    apply_epilogue(epilogue.from(top, left), target.data, b.columns, count, part.columns);
  });
}

}  // namespace

void multiply_packed(const float* a, Index rows, const PackedColumns& b, bool may_round, float* c, int threads,
                     const Epilogue<float>& epilogue) {
  const auto method = rows <= k_most_streamed_rows ? stream_columns : multiply_by_panels;
  const bool fills_vectors = (b.word_weights() << b.block_shift) >= simd::k_most_lanes;
  if (!may_round || !fills_vectors || !simd::integer_routines().has_byte_products())
    return method(a, nullptr, rows, b, c, threads, epilogue);
  const RoundedInput rounded(a, rows, b, threads);
  method(a, &rounded, rows, b, c, threads, epilogue);
}

}  // namespace graft::cpu
