// Runs the vector row routines along the inner axis. Operands that are not contiguous there pass through a buffer.
#include "elementwise.hpp"

#include <algorithm>

#include "simd/routines.hpp"
#include "streaming.hpp"
#include "strided_copy.hpp"
#include "thread_pool.hpp"

namespace graft::cpu {
namespace {

/// A piece of each operand fits the nearest cache.
constexpr Index k_piece = 1024;
/// Threads' ranges start on different cache lines.
constexpr Index k_range_step = 64;

/// A contiguous stand-in for a piece of a strided run.
template <typename T>
class Piece {
 public:
  const T* read(const T* source, Index stride, Index count) {
    if (stride == 1) return source;
    for (Index i = 0; i < count; ++i) buffer_[i] = source[i * stride];
    return buffer_;
  }

  template <typename Compute>
  void write(T* target, Index stride, Index count, bool streams, const Compute& compute) {
    compute(stride == 1 && !streams ? target : buffer_);
    if (stride == 1 && streams) stream_bytes(target, buffer_, count * Index{sizeof(T)});
    for (Index i = 0; stride != 1 && i < count; ++i) target[i * stride] = buffer_[i];
  }

 private:
  alignas(64) T buffer_[k_piece];
};

template <typename T>
bool is_streamed(const StridedLoop& loop) {
  return loop.count() >= k_least_streamed_bytes / Index{sizeof(T)} && loop.inner().size >= k_piece;
}

Index cost_of(const UnaryFunction& function) {
  return function.kind >= UnaryKind::exp && function.kind <= UnaryKind::gelu_tanh ? 4 : 1;
}

/// Calls `body(offsets, length)` for pieces of the inner axis, on as many threads as pay.
template <typename Body>
void for_each_piece(const StridedLoop& loop, Index cost, bool streams, int threads, const Body& body) {
  const auto run = [&](StridedLoop::PerOperand offsets, Index length) {
    for (; length > 0; length -= k_piece) {
      body(offsets, std::min(length, k_piece));
      for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] += k_piece * loop.inner().strides[i];
    }
  };
  threads = threads_for(threads, loop.count() * cost, k_elements_per_thread);
  parallel_ranges(threads, loop.count(), k_range_step, [&](Index begin, Index end) {
    loop.for_each_run(begin, end, run);
    if (streams) finish_streaming();
  });
}

/// Where one operand is the same short row for all rows of the other, it is repeated to fill a piece. Each call of the
/// routine then takes many rows.
template <typename T>
bool try_repeated_row(BinaryKind kind, const UnaryFunction& activation, const StridedLoop& loop,
                      std::array<const T*, 2> operands, T* output, int threads) {
  constexpr Index k_longest_row = 128;
  const Index width = loop.inner().size;
  if (loop.axes().size() != 2 || width > k_longest_row || loop.count() < 4 * k_piece) return false;
  const auto& along = loop.inner().strides;
  const auto& down = loop.axes()[1].strides;
  const size_t repeated = down[0] == 0 ? 0 : 1;
  if (along[0] != 1 || along[1] != 1 || along[2] != 1 || down[repeated] != 0 || down[1 - repeated] != width ||
      down[2] != width)
    return false;
  const Index length = k_piece / width * width;
  T rows[k_piece];
  for (Index at = 0; at < length; at += width) std::copy_n(operands[repeated], width, rows + at);
  const auto& routines = simd::row_routines<T>();
  threads = threads_for(threads, loop.count() * cost_of(activation), k_elements_per_thread);
  parallel_ranges(threads, loop.count(), length, [&](Index begin, Index end) {
    for (Index at = begin; at < end; at += length) {
      const Index count = std::min(length, end - at);
      const T* const other = operands[1 - repeated] + at;
      routines.binary(kind, repeated == 0 ? rows : other, true, repeated == 0 ? other : rows, true, output + at, count);
      if (!activation.is_identity()) routines.unary(activation, output + at, output + at, count, 1, 0);
    }
  });
  return true;
}

}  // namespace

template <typename T>
void map_unary(const UnaryFunction& function, Dimensions dimensions, Strided<const T> input, Strided<T> output,
               int threads) {
  const auto& routines = simd::row_routines<T>();
  StridedLoop loop(dimensions, {input.strides, output.strides});
  loop.lengthen_runs();
  const auto& steps = loop.inner().strides;
  const bool streams = is_streamed<T>(loop) && output.data != input.data;
  for_each_piece(loop, cost_of(function), streams, threads, [&](const StridedLoop::PerOperand& at, Index count) {
    Piece<T> piece;
    const T* values = piece.read(input.data + at[0], steps[0], count);
    piece.write(output.data + at[1], steps[1], count, streams,
                [&](T* results) { routines.unary(function, values, results, count, 1, 0); });
  });
}

template <typename T>
void map_binary(BinaryKind kind, const UnaryFunction& activation, Dimensions dimensions, Strided<const T> left,
                Strided<const T> right, Strided<T> output, int threads) {
  const auto& routines = simd::row_routines<T>();
  StridedLoop loop(dimensions, {left.strides, right.strides, output.strides});
  if (try_repeated_row<T>(kind, activation, loop, {left.data, right.data}, output.data, threads)) return;
  loop.lengthen_runs();
  const auto& steps = loop.inner().strides;
  const bool streams = is_streamed<T>(loop) && output.data != left.data && output.data != right.data;
  for_each_piece(loop, cost_of(activation), streams, threads, [&](const StridedLoop::PerOperand& at, Index count) {
    Piece<T> first;
    Piece<T> second;
    const T* a = first.read(left.data + at[0], steps[0] == 0 ? 1 : steps[0], count);
    const T* b = second.read(right.data + at[1], steps[1] == 0 ? 1 : steps[1], count);
    first.write(output.data + at[2], steps[2], count, streams, [&](T* results) {
      routines.binary(kind, a, steps[0] != 0, b, steps[1] != 0, results, count);
      if (!activation.is_identity()) routines.unary(activation, results, results, count, 1, 0);
    });
  });
}

#define GRAFT_INSTANTIATE(T)                                                                                 \
  template void map_unary(const UnaryFunction&, Dimensions, Strided<const T>, Strided<T>, int);              \
  template void map_binary(BinaryKind, const UnaryFunction&, Dimensions, Strided<const T>, Strided<const T>, \
                           Strided<T>, int);
GRAFT_INSTANTIATE(float)
GRAFT_INSTANTIATE(double)
#undef GRAFT_INSTANTIATE

}  // namespace graft::cpu
