// A strided copy is a loop over matrices, whose two axes are those along which source and target are contiguous.
#include "strided_copy.hpp"

#include <algorithm>
#include <cstring>

#include "simd/routines.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

/// Stands for any element type of its size.
template <typename Bits>
struct [[gnu::may_alias]] Element {
  Bits bits;
};

/// Four 32-bit elements, for instructions that every CPU has.
using Quad [[gnu::vector_size(16), gnu::aligned(4), gnu::may_alias]] = std::uint32_t;

/// Copies rows of at least four elements, of which the source has every `Step`-th. The last quad overlaps.
template <int Step, typename T>
void copy_quads(Matrix<const T> source, Matrix<T> target, Index rows, Index columns) {
  for (Index row = 0; row < rows; ++row) {
    const auto copy = [from = &source(row, 0), to = &target(row, 0)](Index column) {
      Quad quad = *reinterpret_cast<const Quad*>(from + Step * column);
      if constexpr (Step == 2)
        quad = __builtin_shufflevector(quad, *reinterpret_cast<const Quad*>(from + 2 * column + 3), 0, 2, 5, 7);
      *reinterpret_cast<Quad*>(to + column) = quad;
    };
    for (Index column = 0; column + 4 < columns; column += 4) copy(column);
    copy(columns - 4);
  }
}

/// Transposes four rows of four elements.
template <typename T>
void transpose_quad(const T* source, Index source_stride, T* target, Index target_stride) {
  const auto row = [&](Index index) { return *reinterpret_cast<const Quad*>(source + index * source_stride); };
  const Quad low01 = __builtin_shufflevector(row(0), row(1), 0, 4, 1, 5);
  const Quad low23 = __builtin_shufflevector(row(2), row(3), 0, 4, 1, 5);
  const Quad high01 = __builtin_shufflevector(row(0), row(1), 2, 6, 3, 7);
  const Quad high23 = __builtin_shufflevector(row(2), row(3), 2, 6, 3, 7);
  *reinterpret_cast<Quad*>(target) = __builtin_shufflevector(low01, low23, 0, 1, 4, 5);
  *reinterpret_cast<Quad*>(target + target_stride) = __builtin_shufflevector(low01, low23, 2, 3, 6, 7);
  *reinterpret_cast<Quad*>(target + 2 * target_stride) = __builtin_shufflevector(high01, high23, 0, 1, 4, 5);
  *reinterpret_cast<Quad*>(target + 3 * target_stride) = __builtin_shufflevector(high01, high23, 2, 3, 6, 7);
}

template <typename T>
void copy_elements(Matrix<const T> source, Matrix<T> target, Index rows, Index columns) {
  for (Index row = 0; row < rows; ++row) {
    const T* from = &source(row, 0);
    T* to = &target(row, 0);
    for (Index column = 0; column < columns; ++column) {
      to[column * target.column_stride] = from[column * source.column_stride];
    }
  }
}

/// The source is contiguous down its columns and the target along its rows. Strips keep both in the cache.
template <typename T>
void transpose(Matrix<const T> source, Matrix<T> target, Index rows, Index columns) {
  if (sizeof(T) == 4 &&
      simd::try_transpose({reinterpret_cast<const float*>(source.data), 1, source.column_stride},
                          {reinterpret_cast<float*>(target.data), target.row_stride}, rows, columns)) {
    return;
  }
  constexpr Index k_strip = 16;
  for (Index first = 0; first < columns; first += k_strip) {
    const Index width = std::min(k_strip, columns - first);
    Index row = 0;
    if constexpr (sizeof(T) == 4) {
      const Index quads = width / 4 * 4;
      for (; row + 4 <= rows; row += 4) {
        for (Index column = first; column < first + quads; column += 4) {
          transpose_quad(&source(row, column), source.column_stride, &target(row, column), target.row_stride);
        }
      }
      if (quads < width)
        copy_elements(source.from(0, first + quads), target.from(0, first + quads), row, width - quads);
    }
    copy_elements(source.from(row, first), target.from(row, first), rows - row, width);
  }
}

template <typename T>
void copy_typed(Matrix<const T> source, Matrix<T> target, Index rows, Index columns) {
  if constexpr (sizeof(T) == 4) {
    constexpr Index k_worth_memcpy = 48;
    if (target.column_stride == 1 && columns >= 4) {
      if (source.column_stride == 2) return copy_quads<2>(source, target, rows, columns);
      if (source.column_stride == 1 && columns < k_worth_memcpy) return copy_quads<1>(source, target, rows, columns);
    }
  }
  if (target.column_stride == 1 && source.column_stride == 1) {
    for (Index row = 0; row < rows; ++row) std::memcpy(&target(row, 0), &source(row, 0), columns * sizeof(T));
  } else if (target.column_stride == 1 && source.column_stride == 0) {
    for (Index row = 0; row < rows; ++row) std::fill_n(&target(row, 0), columns, T{source(row, 0)});
  } else if (target.column_stride == 1 && source.row_stride == 1) {
    transpose(source, target, rows, columns);
  } else {
    copy_elements(source, target, rows, columns);
  }
}

/// Calls `body(Element<Bits>{})` for the type of that size.
template <typename Body>
void with_element(std::size_t element_size, const Body& body) {
  switch (element_size) {
    case 1: return body(Element<std::uint8_t>{});
    case 2: return body(Element<std::uint16_t>{});
    case 4: return body(Element<std::uint32_t>{});
    default: return body(Element<std::uint64_t>{});
  }
}

}  // namespace

void copy_matrix(std::size_t element_size, const void* source, Index source_row_stride, Index source_column_stride,
                 void* target, Index target_row_stride, Index target_column_stride, Index rows, Index columns) {
  if (rows <= 0 || columns <= 0) return;
  with_element(element_size, [&]<typename T>(T) {
    copy_typed<T>({static_cast<const T*>(source), source_row_stride, source_column_stride},
                  {static_cast<T*>(target), target_row_stride, target_column_stride}, rows, columns);
  });
}

void gather_along(const AxisSplit& source_shape, std::size_t element_size, const void* source,
                  std::span<const Index> positions, void* target, int threads) {
  const Index count = std::ssize(positions);
  const Index inner = source_shape.inner;
  threads = threads_for(threads, source_shape.outer * count * inner, k_elements_per_thread);
  with_element(element_size, [&]<typename T>(T) {
    parallel_ranges(threads, source_shape.outer * count, 1, [&](Index begin, Index end) {
      for (Index outer = begin / count; outer * count < end; ++outer) {
        const T* from = static_cast<const T*>(source) + outer * source_shape.length * inner;
        T* to = static_cast<T*>(target) + outer * count * inner;
        const Index first = std::max<Index>(begin - outer * count, 0);
        const Index last = std::min(end - outer * count, count);
        const Index* at = positions.data();
        if (inner == 1) {
          for (Index i = first; i < last; ++i) to[i] = from[at[i]];
        } else {
          for (Index i = first; i < last; ++i) std::memcpy(to + i * inner, from + at[i] * inner, inner * sizeof(T));
        }
      }
    });
  });
}

void copy_strided(Dimensions dimensions, std::size_t element_size, Strided<const void> source, Strided<void> target,
                  int threads) {
  StridedLoop loop(dimensions, {source.strides, target.strides});
  if (loop.count() == 0) return;
  threads = threads_for(threads, loop.count(), 2 * k_elements_per_thread);
  const StridedLoop::Axis across = loop.remove_axis(0);
  const auto axes = loop.axes();
  const auto unit = std::find_if(axes.begin(), axes.end(), [](const auto& axis) { return axis.strides[0] == 1; });
  const StridedLoop::Axis down = loop.remove_axis(unit == axes.end() ? 0 : unit - axes.begin());

  const auto size = static_cast<Index>(element_size);
  const auto copy_part = [&](Index matrix, Index row, Index rows, Index column, Index columns) {
    const StridedLoop::PerOperand start = loop.offsets_at(matrix);
    const auto at = [&](int side) {
      return (start[side] + row * down.strides[side] + column * across.strides[side]) * size;
    };
    copy_matrix(element_size, static_cast<const std::byte*>(source.data) + at(0), down.strides[0], across.strides[0],
                static_cast<std::byte*>(target.data) + at(1), down.strides[1], across.strides[1], rows, columns);
  };
  if (loop.count() >= threads) {
    return parallel_ranges(threads, loop.count(), 1, [&](Index begin, Index end) {
      for (Index matrix = begin; matrix < end; ++matrix) copy_part(matrix, 0, down.size, 0, across.size);
    });
  }
  const bool tall = down.size >= Index{16} * threads;
  for (Index matrix = 0; matrix < loop.count(); ++matrix) {
    parallel_ranges(threads, tall ? down.size : across.size, 16, [&](Index begin, Index end) {
      tall ? copy_part(matrix, begin, end - begin, 0, across.size)
           : copy_part(matrix, 0, down.size, begin, end - begin);
    });
  }
}

}  // namespace graft::cpu
