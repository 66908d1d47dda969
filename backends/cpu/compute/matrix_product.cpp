// Divides a matrix product into blocks for the caches and among threads. The main ways are, by the shape:
//
//   packed     B was packed beforehand and streams past a block of A.
//   dots       One side is a few vectors, and the other is contiguous along the sum.
//   few rows   A is a few vectors, and the rows of B stream past it.
//   symmetric  B is the transpose of A, so half of C is a copy of the other.
//   in place   A has so few rows that copying B would cost as much as using it.
//   generated  Each thread packs a block of B, and the rows of A stream past it. A is read where it lies.
#include "matrix_product.hpp"

#include <algorithm>

#include "long_sums.hpp"
#include "simd/routines.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

using simd::k_tile_rows;

/// The operand that is reread takes this much of a second-level cache of 512 KiB or more.
constexpr Index k_resident_bytes = Index{224} << 10;
/// A block's depth is between these: deeper blocks pass over C less often.
constexpr Index k_usual_depth = 256;
constexpr Index k_greatest_depth = 768;
constexpr Index k_packed_depth = 384;
constexpr Index k_most_dot_columns = 4;
constexpr Index k_longest_dot_run = 8192;
constexpr Index k_most_tiny_elements = 12;
constexpr Index k_most_tiny_products = 128;
constexpr Index k_longest_row_run = 128;
constexpr Index k_most_row_elements = 8192;
constexpr Index k_least_symmetric_rows = 96;
constexpr Index k_parts_per_thread = 8;
constexpr Index k_most_shared_elements = Index{1} << 20;
/// Reading or packing an element takes about as long as this many multiply-adds.
constexpr Index k_element_cost = 6;

template <typename T>
constexpr Index k_resident_elements = k_resident_bytes / Index{sizeof(T)};

/// A rectangle of C.
struct Part {
  Index row;
  Index rows;
  Index column;
  Index columns;
};

template <typename T>
Index work_of(const Product<T>& product) {
  return std::max(product.rows, k_element_cost) * std::max(product.columns, k_element_cost) * product.depth;
}

/// Cuts C into rectangles of whole tiles, as evenly as they allow.
class Grid {
 public:
  Grid(Index rows, Index columns, Index panel_width) : rows_(rows), columns_(columns), panel_width_(panel_width) {}

  Grid& limit_rows(Index most) { return down_ = divide_up(rows_, most), *this; }
  Grid& limit_columns(Index most) { return across_ = divide_up(columns_, most), *this; }

  /// These cut further, though not below the given size, until each thread has several parts. Cores seldom run at
  /// one speed, and with one part each the slowest would set the time.
  Grid& share_columns(int threads, Index least) {
    return across_ = shared(across_, down_, columns_ / least, threads), *this;
  }
  Grid& share_rows(int threads, Index least) { return down_ = shared(down_, across_, rows_ / least, threads), *this; }

  Index widest() const { return divide_up(divide_up(columns_, panel_width_), across_) * panel_width_; }

  void for_each(int threads, FunctionRef<void(const Part&)> body) const {
    if (down_ * across_ == 1) return body({0, rows_, 0, columns_});
    parallel_for(threads, down_ * across_, [&](Index index) {
      const auto [row, rows] = piece(rows_, k_tile_rows, index / across_, down_);
      const auto [column, columns] = piece(columns_, panel_width_, index % across_, across_);
      if (rows > 0 && columns > 0) body({row, rows, column, columns});
    });
  }

  Index parts() const { return down_ * across_; }

 private:
  static Index shared(Index cuts, Index other_cuts, Index most, int threads) {
    return threads == 1 ? cuts : std::max(cuts, std::min(most, divide_up(k_parts_per_thread * threads, other_cuts)));
  }

  static std::pair<Index, Index> piece(Index total, Index step, Index index, Index count) {
    const Index steps = divide_up(total, step);
    const Index begin = steps * index / count * step;
    return {begin, std::min(total, steps * (index + 1) / count * step) - begin};
  }

  Index rows_;
  Index columns_;
  Index panel_width_;
  Index down_ = 1;
  Index across_ = 1;
};

/// Computes one part in blocks of at most `most_depth`. `supply(block, k)` says where that block's B lies.
template <typename T, typename Supply>
void multiply_part(const Product<T>& product, Part part, Index most_depth, const Supply& supply) {
  if (product.upper_only) part.rows = std::min(part.rows, part.column + part.columns - part.row);
  if (part.rows <= 0) return;
  const Epilogue<T> epilogue = product.epilogue.from(part.row, part.column);
  multiply_in_blocks<T>({.rows = part.rows,
                         .columns = part.columns,
                         .depth = product.depth,
                         .a = product.a.from(part.row, 0),
                         .c = product.c + part.row * product.c_row_stride + part.column,
                         .c_row_stride = product.c_row_stride,
                         .epilogue = &epilogue},
                        block_depth(product.depth, most_depth), supply);
}

template <typename T>
void pack_panels(Matrix<const T> b, Index depth, Index columns, T* panels) {
  const auto& routines = simd::product_routines<T>();
  const Index width = routines.panel_width;
  if (b.column_stride == 1) return routines.pack_rows(b.data, b.row_stride, depth, columns, panels, depth * width);
  for (Index column = 0; column < columns; column += width, panels += depth * width) {
    if (column + width > columns) std::fill_n(panels, depth * width, T{0});
    copy_matrix(b.from(0, column), Matrix<T>{panels, width}, depth, std::min(width, columns - column));
  }
}

template <typename T>
void multiply_packed(const Product<T>& product, int threads) {
  const Index width = simd::product_routines<T>().panel_width;
  // Where enough whole rows of A fit the cache, the weights are read in the longest streams.
  const bool whole = std::min(product.rows, 6 * k_tile_rows) * product.depth <= k_resident_elements<T>;
  const Index depth = whole ? product.depth : k_packed_depth;
  Grid grid(product.rows, product.columns, width);
  grid.limit_rows(k_resident_elements<T> / depth).share_columns(threads, width).share_rows(threads, 4 * k_tile_rows);
  grid.for_each(threads, [&](const Part& part) {
    multiply_part(product, part, depth, [&](simd::Block<T>& block, Index k) {
      block.b = product.packed_b + part.column * product.depth + k * width;
      block.b_row_stride = width;
      block.b_panel_stride = product.depth * width;
      block.streamed = simd::Block<T>::Streamed::b;
    });
  });
}

/// All threads pack B together, once, and then share out the rows of A.
template <typename T>
void multiply_sharing_panels(const Product<T>& product, FunctionRef<void(const PanelRange&, T*)> pack, const Grid& grid,
                             Index depth, int threads) {
  const Index width = simd::product_routines<T>().panel_width;
  const Index columns = round_up(product.columns, width);
  const Index step = block_depth(product.depth, depth);
  const Scratch<T> panels(product.depth * columns);
  // Each block of rows of B has panels of its own, so that it is one piece of memory.
  const Index blocks = divide_up(product.depth, step);
  const Index piece = balanced_piece(columns, divide_up(columns, divide_up(2 * threads, blocks)), width);
  const Index pieces = divide_up(columns, piece);
  parallel_for(threads, blocks * pieces, [&](Index task) {
    const Index k = task / pieces * step;
    const Index rows = std::min(step, product.depth - k);
    const Index column = task % pieces * piece;
    pack({k, rows, column, std::min(piece, product.columns - column)}, &panels[k * columns + column * rows]);
  });
  grid.for_each(threads, [&](const Part& part) {
    multiply_part(product, part, depth, [&](simd::Block<T>& block, Index k) {
      block.b = &panels[k * columns + part.column * block.depth];
      block.b_row_stride = width;
      block.b_panel_stride = block.depth * width;
    });
  });
}

/// A matrix with contiguous rows: where they lie, or else a copy.
template <typename T>
class ContiguousRows {
 public:
  ContiguousRows(Matrix<const T> source, Index rows, Index columns)
      : copy_(source.column_stride == 1 ? 0 : rows * columns), matrix_(source) {
    if (source.column_stride == 1) return;
    copy_matrix(source, Matrix<T>{copy_.data(), columns}, rows, columns);
    matrix_ = {copy_.data(), columns};
  }

  const Matrix<const T>& matrix() const { return matrix_; }

 private:
  Scratch<T> copy_;
  Matrix<const T> matrix_;
};

/// The dot products of each row of `many` with each row of `few`. With `few_first`, C has a row for each of the few.
template <typename T>
void multiply_dots(const Product<T>& p, bool few_first, int threads) {
  const Matrix<const T> many = few_first ? p.b.transposed() : p.a;
  const Matrix<const T> few = few_first ? p.a : p.b.transposed();
  const Index many_rows = few_first ? p.columns : p.rows;
  const Index few_rows = few_first ? p.rows : p.columns;
  const auto sum_run = [&](Index first, Index last, Matrix<T> sums) {
    const ContiguousRows<T> left(many.from(0, first), many_rows, last - first);
    const ContiguousRows<T> right(few.from(0, first), few_rows, last - first);
    parallel_ranges(threads, many_rows, 16, [&](Index begin, Index end) {
      simd::product_routines<T>().multiply_dots(
          {end - begin, few_rows, last - first, &left.matrix()(begin, 0), left.matrix().row_stride, right.matrix().data,
           right.matrix().row_stride, (few_first ? sums.transposed() : sums).from(begin, 0)});
    });
  };
  add_pairwise<T>({p.depth, k_longest_dot_run, simd::product_routines<T>().panel_width, p.rows, p.columns},
                  {p.c, p.c_row_stride}, sum_run);
  apply_epilogue(p.epilogue, p.c, p.c_row_stride, p.rows, p.columns);
}

template <typename T>
bool try_multiply_dots(const Product<T>& p, int threads) {
  if (p.depth < simd::product_routines<T>().panel_width) return false;
  const bool few_rows = p.rows <= k_most_dot_columns;
  const bool few_first = few_rows && p.rows < p.columns && p.b.row_stride == 1;
  if (!few_first && !(p.columns <= k_most_dot_columns && (p.a.column_stride == 1 || few_rows))) return false;
  multiply_dots(p, few_first, threads);
  return true;
}

template <typename T>
void multiply_copying(const Product<T>& product, int threads) {
  const auto pack = [&](const PanelRange& range, T* panels) {
    pack_panels(product.b.from(range.first_row, range.first_column), range.rows, range.columns, panels);
  };
  multiply_generated<T>(product, pack, threads);
}

template <typename T>
void multiply_few_rows(const Product<T>& p, int threads) {
  const auto& routines = simd::product_routines<T>();
  const Index tasks = round_up(divide_up(p.rows * p.columns, k_most_row_elements), threads);
  const Index share = round_up(divide_up(p.columns, tasks), routines.panel_width);
  parallel_for(threads, divide_up(p.columns, share), [&](Index task) {
    const Index first = task * share;
    const Index columns = std::min(share, p.columns - first);
    const auto sum_run = [&](Index begin, Index end, Matrix<T> sums) {
      routines.multiply_few_rows({.rows = p.rows,
                                  .columns = columns,
                                  .depth = end - begin,
                                  .a = p.a.from(0, begin),
                                  .b = &p.b(begin, first),
                                  .b_row_stride = p.b.row_stride,
                                  .c = sums.data,
                                  .c_row_stride = sums.row_stride});
    };
    const Matrix<T> c{p.c + first, p.c_row_stride};
    if (p.depth <= k_most_tiny_elements || (threads == 1 && p.depth <= k_longest_row_run))
      return sum_run(0, p.depth, c);
    // Each thread sums in memory of its own, since their parts of C may share a cache line.
    const Scratch<T> totals(p.rows * columns);
    add_pairwise<T>({p.depth, k_longest_row_run, routines.panel_width, p.rows, columns}, {totals.data(), columns},
                    sum_run);
    copy_matrix(Matrix<const T>{totals.data(), columns}, c, p.rows, columns);
  });
  apply_epilogue(p.epilogue, p.c, p.c_row_stride, p.rows, p.columns);
}

template <typename T>
void multiply_in_place(const Product<T>& product, int threads) {
  const Index width = simd::product_routines<T>().panel_width;
  const bool is_far = product.depth * product.columns > k_resident_elements<T>;
  const bool suits_streams = product.rows == 1 || product.depth <= k_most_dot_columns || is_far;
  if (suits_streams && product.rows <= simd::k_most_few_rows && product.columns >= 4 * width)
    return multiply_few_rows(product, threads);
  const Index whole = product.columns / width * width;
  // From beyond the cache, B arrives quickly only as a few long streams.
  const Index depth = is_far ? 16 : product.depth;
  Grid grid(product.rows, whole, width);
  if (whole > 0)
    grid.limit_columns(round_up(divide_up(whole, threads), 2 * width))
        .share_rows(threads, 4 * k_tile_rows)
        .for_each(threads, [&](const Part& part) {
          multiply_part(product, part, depth, [&](simd::Block<T>& block, Index k) {
            block.b = &product.b(k, part.column);
            block.b_row_stride = product.b.row_stride;
            block.b_panel_stride = width;
          });
        });
  if (whole == product.columns) return;
  Product<T> rest = product;
  rest.upper_only = false;
  rest.columns -= whole;
  rest.b = product.b.from(0, whole);
  rest.c += whole;
  rest.epilogue = product.epilogue.from(0, whole);
  multiply_copying(rest, 1);
}

/// Against a wide B, each element of A is used so often that giving it contiguous rows first pays.
template <typename T>
void multiply_straightened(Product<T> product, int threads) {
  const Scratch<T> a(product.rows * product.depth);
  const std::array<Index, 2> source{product.a.row_stride, product.a.column_stride};
  const std::array<Index, 2> target{product.depth, 1};
  copy_strided(std::array{product.rows, product.depth}, sizeof(T), {product.a.data, source.data()},
               {a.data(), target.data()}, threads);
  product.a = {a.data(), product.depth};
  multiply(product, threads);
}

/// A transposed matrix times a vector is that vector times the matrix, whose rows can then be read in place.
template <typename T>
void multiply_turned(const Product<T>& p, int threads) {
  multiply_in_place<T>({1, p.rows, p.depth, p.b.transposed(), p.a.transposed(), nullptr, p.c, p.rows}, threads);
  apply_epilogue(p.epilogue, p.c, 1, p.rows, 1);
}

/// The part of a Product that multiply_plainly needs.
template <typename T>
struct PlainProduct {
  Index columns;
  Index depth;
  Matrix<const T> a;
  Matrix<const T> b;
  T* c;
  Index c_row_stride;
};

/// A right operand of a few elements would fill almost none of a tile.
template <int Columns, typename T, template <typename> class Operands>
[[gnu::always_inline]] inline void multiply_columns(const Operands<T>& p, Index first, Index begin, Index end) {
  const Matrix<const T> a = p.a;
  const Matrix<const T> b = p.b.from(0, first);
  for (Index row = begin; row < end; ++row) {
    std::array<T, Columns> sums{};
    for (Index k = 0; k < p.depth; ++k) {
#pragma GCC unroll 4
      for (int column = 0; column < Columns; ++column) sums[column] += a(row, k) * b(k, column);
    }
#pragma GCC unroll 4
    for (int column = 0; column < Columns; ++column) p.c[row * p.c_row_stride + first + column] = sums[column];
  }
}

template <typename Operands>
[[gnu::always_inline]] inline void multiply_plainly(const Operands& p, Index begin, Index end) {
  Index first = 0;
  for (; first + 4 <= p.columns; first += 4) multiply_columns<4>(p, first, begin, end);
  switch (p.columns - first) {
    case 3: return multiply_columns<3>(p, first, begin, end);
    case 2: return multiply_columns<2>(p, first, begin, end);
    case 1: return multiply_columns<1>(p, first, begin, end);
    default: return;
  }
}

template <typename T>
void multiply_tiny(const Product<T>& p, int threads) {
  parallel_ranges(threads, p.rows, 1, [&](Index begin, Index end) { multiply_plainly(p, begin, end); });
  apply_epilogue(p.epilogue, p.c, p.c_row_stride, p.rows, p.columns);
}

template <typename T>
bool is_symmetric(const Product<T>& p) {
  return p.rows == p.columns && p.a.data == p.b.data && p.a.row_stride == p.b.column_stride &&
         p.a.column_stride == p.b.row_stride && p.packed_b == nullptr;
}

template <typename T>
void multiply_symmetric(const Product<T>& p, int threads) {
  Product<T> upper = p;
  upper.upper_only = true;
  upper.epilogue = {};
  multiply(upper, threads);
  constexpr Index k_strip = 32;
  const Matrix<T> c{p.c, p.c_row_stride};
  const Matrix<const T> mirrored = Matrix<const T>{p.c, p.c_row_stride}.transposed();
  parallel_for(threads, divide_up(p.rows, k_strip), [&](Index strip) {
    const Index first = strip * k_strip;
    const Index rows = std::min(k_strip, p.rows - first);
    copy_matrix(mirrored.from(first, 0), c.from(first, 0), rows, first);
    for (Index row = first; row < first + rows; ++row) {
      for (Index column = first; column < row; ++column) c(row, column) = mirrored(row, column);
    }
  });
  apply_epilogue(p.epilogue, p.c, p.c_row_stride, p.rows, p.columns);
}

/// True if the product has no sums to compute; it is then complete.
template <typename T>
bool finish_if_empty(const Product<T>& product) {
  if (product.rows == 0 || product.columns == 0) return true;
  if (product.depth > 0) return false;
  for (Index row = 0; row < product.rows; ++row) {
    std::fill_n(product.c + row * product.c_row_stride, product.columns, T{0});
  }
  apply_epilogue(product.epilogue, product.c, product.c_row_stride, product.rows, product.columns);
  return true;
}

}  // namespace

template <typename T>
PackedMatrix<T>::PackedMatrix(Matrix<const T> source, Index depth, Index columns, int threads) {
  const Index width = simd::product_routines<T>().panel_width;
  memory_ = allocate_weights(round_up(columns, width) * depth * sizeof(T));
  threads = threads_for(threads, depth * columns * k_element_cost, k_products_per_thread);
  parallel_ranges(threads, columns, width, [&](Index begin, Index end) {
    pack_panels(source.from(0, begin), depth, end - begin, static_cast<T*>(memory_.get()) + begin * depth);
  });
}

template <typename T>
void multiply_generated(const Product<T>& product, FunctionRef<void(const PanelRange&, T*)> pack, int threads) {
  if (finish_if_empty(product)) return;
  threads = threads_for(threads, work_of(product), k_products_per_thread);
  const Index width = simd::product_routines<T>().panel_width;
  Grid grid(product.rows, product.columns, width);
  grid.limit_columns(k_resident_elements<T> / std::clamp<Index>(product.depth, k_usual_depth / 2, k_usual_depth));
  // Narrow parts pass over A more often, which costs little if it stays in the cache.
  const bool small_a = product.rows * product.depth <= k_resident_elements<T>;
  const Index narrowest = (small_a ? 1 : 4) * width;
  const bool shared = threads > 1 && product.columns < narrowest * threads * (k_parts_per_thread / 2) &&
                      product.rows >= 4 * k_tile_rows * threads &&
                      product.depth * product.columns <= k_most_shared_elements;
  if (shared) {
    grid.share_rows(threads, 4 * k_tile_rows);
  } else {
    grid.share_columns(threads, narrowest);
    if (grid.parts() < threads) grid.limit_rows(divide_up(product.rows, threads / grid.parts()));
  }
  const Index depth =
      std::min(product.depth, std::clamp(k_resident_elements<T> / grid.widest(), k_usual_depth, k_greatest_depth));
  if (shared) return multiply_sharing_panels(product, pack, grid, depth, threads);
  grid.for_each(threads, [&](const Part& part) {
    const Scratch<T> panels(depth * round_up(part.columns, width));
    multiply_part(product, part, depth, [&](simd::Block<T>& block, Index k) {
      pack({k, block.depth, part.column, part.columns}, panels.data());
      block.b = panels.data();
      block.b_row_stride = width;
      block.b_panel_stride = block.depth * width;
    });
  });
}

template <typename T>
void multiply(const Product<T>& product, int threads) {
  if (finish_if_empty(product)) return;
  if (product.packed_b == nullptr && product.depth <= k_most_tiny_elements &&
      product.rows * product.columns * product.depth <= k_most_tiny_products) {
    multiply_plainly(product, 0, product.rows);
    return apply_epilogue(product.epilogue, product.c, product.c_row_stride, product.rows, product.columns);
  }
  threads = threads_for(threads, work_of(product), k_products_per_thread);
  if (!product.upper_only && product.rows >= k_least_symmetric_rows && is_symmetric(product))
    return multiply_symmetric(product, threads);
  const Index width = simd::product_routines<T>().panel_width;
  if (product.a.column_stride != 1 && product.columns >= 12 * width &&
      product.rows * product.depth <= k_most_shared_elements) {
    return multiply_straightened(product, threads);
  }
  if (product.packed_b != nullptr) return multiply_packed(product, threads);
  if (product.depth * product.columns <= k_most_tiny_elements && product.columns <= k_most_dot_columns)
    return multiply_tiny(product, threads);
  if (try_multiply_dots(product, threads)) return;
  if (product.columns == 1 && product.c_row_stride == 1 && product.a.row_stride == 1)
    return multiply_turned(product, threads);
  // A last panel that is not whole would take a pass of its own over A.
  const bool compact = product.b.row_stride <= 2 * width && product.depth <= k_greatest_depth &&
                       (product.columns % width == 0 || product.rows <= 16 * k_tile_rows);
  const bool in_place = product.b.column_stride == 1 && (product.rows <= 2 * k_tile_rows || compact);
  in_place ? multiply_in_place(product, threads) : multiply_copying(product, threads);
}

template <typename T>
bool try_multiply_small(Index rows, Index columns, Index depth, const Matrix<const T>& a, const Matrix<const T>& b,
                        T* c) {
  if (depth > k_most_tiny_elements || rows * columns * std::max<Index>(depth, 1) > k_most_tiny_products) return false;
  multiply_plainly(PlainProduct<T>{columns, depth, a, b, c, columns}, 0, rows);
  return true;
}

template <typename T>
void multiply_batch(Index count, FunctionRef<Product<T>(Index)> product_at, int threads) {
  if (count == 0) return;
  threads = threads_for(threads, count * work_of(product_at(0)), k_products_per_thread);
  // Whole products go to the threads as far as they divide evenly, and all threads share each of the rest.
  const Index whole = count / threads * threads;
  parallel_ranges(threads, whole, 1, [&](Index begin, Index end) {
    for (Index index = begin; index < end; ++index) multiply(product_at(index), 1);
  });
  for (Index index = whole; index < count; ++index) multiply(product_at(index), threads);
}

template <typename T>
void apply_epilogue(const Epilogue<T>& epilogue, T* c, Index c_row_stride, Index rows, Index columns) {
  const bool scales = epilogue.scale != 1 || epilogue.row_scale != nullptr;
  const bool adds = epilogue.row_bias != nullptr || epilogue.column_bias != nullptr || epilogue.residual != nullptr;
  if (scales || adds || !epilogue.activation.is_identity())
    simd::row_routines<T>().finish(epilogue, c, c, c_row_stride, rows, columns);
}

#define GRAFT_INSTANTIATE(T)                                                                            \
  template class PackedMatrix<T>;                                                                       \
  template void multiply(const Product<T>&, int);                                                       \
  template bool try_multiply_small(Index, Index, Index, const Matrix<const T>&, const Matrix<const T>&, \
                                   std::add_pointer_t<T>);                                              \
  template void multiply_batch(Index, FunctionRef<Product<T>(Index)>, int);                             \
  template void apply_epilogue(const Epilogue<T>&, std::add_pointer_t<T>, Index, Index, Index);
GRAFT_INSTANTIATE(float)
GRAFT_INSTANTIATE(double)
#undef GRAFT_INSTANTIATE
template void multiply_generated(const Product<float>&, FunctionRef<void(const PanelRange&, float*)>, int);

}  // namespace graft::cpu
