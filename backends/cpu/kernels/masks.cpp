// Kernels that read and write the elements that a mask of the array's whole shape selects. The mask is taken 64 flags
// at a time, so a stretch in which nothing or everything is selected costs almost nothing.
#include <bit>
#include <graft/ops.hpp>
#include <numeric>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "compute/simd/array_routines.hpp"
#include "compute/thread_pool.hpp"
#include "kernels.hpp"

namespace graft::cpu {
namespace {

constexpr Index k_word = 64;
constexpr int k_shortest_run = 4;
constexpr Index k_flags_per_thread = Index{1} << 14;
constexpr Index k_blocks_per_thread = 4;

/// One bit for each of up to 64 flags, which are true unless they are zero.
uint64_t bits_of(const uint8_t* flags, Index count) {
  uint64_t bits = 0;
  Index done = 0;
#ifdef __SSE2__
#pragma GCC unroll 4
  for (; done + 16 <= count; done += 16) {
    const __m128i zeros = _mm_cmpeq_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(flags + done)), __m128i{});
    bits |= uint64_t{static_cast<uint16_t>(~_mm_movemask_epi8(zeros))} << done;
  }
#endif
  for (; done < count; ++done) bits |= uint64_t{flags[done] != 0 ? 1U : 0U} << done;
  return bits;
}

/// Without an instruction that not every processor has, std::popcount would be a call.
Index count_bits(uint64_t bits) {
  bits -= bits >> 1 & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
  return static_cast<Index>(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

/// Returns how many flags are true.
Index to_words(const uint8_t* flags, Index length, uint64_t* words) {
  Index count = 0;
  for (Index done = 0; done < length; done += k_word) {
    const uint64_t bits =
        length - done >= k_word ? bits_of(flags + done, k_word) : bits_of(flags + done, length - done);
    if (bits != 0) count += count_bits(bits);
    *words++ = bits;
  }
  return count;
}

template <bool Writes, Index Size>
void exchange_row(const uint64_t* words, std::byte* row, Index stride, Index length, std::byte* packed, Index step) {
  const auto copy = [&](std::byte* element, Index count) {
    std::memcpy(Writes ? element : packed, Writes ? packed : element, count * Size);
    packed += count * step * Size;
  };
  for (Index done = 0; done < length; done += k_word) {
    uint64_t bits = *words++;
    // Long runs of selected elements are copied whole.
    while (stride == 1 && step == 1 && bits != 0) {
      const int first = std::countr_zero(bits);
      const int run = std::countr_one(bits >> first);
      if (run < k_shortest_run) break;
      copy(row + (done + first) * Size, run);
      bits = first + run < k_word ? bits & ~uint64_t{0} << (first + run) : 0;
    }
    for (; bits != 0; bits &= bits - 1) copy(row + (done + std::countr_zero(bits)) * stride * Size, 1);
  }
}

/// The mask in input 1, as words that follow the rows of the array in input 0. An array that is one long row is cut
/// into blocks, which threads share.
class Selection {
 public:
  Selection(Launch& launch, const TensorView& x) : x_(x), rows_(x.dims, {x.strides}) {
    const TensorView mask = without_gaps(launch, launch.tensor(1));
    if (!same_sizes(mask.dims, x.dims)) raise_error("IndexError", "boolean index did not match indexed array");
    if (!rows_) return;
    const Index length = rows_.length();
    const Index words_in_row = divide_up(length, k_word);
    const Index rows = x.count() / length;
    threads_ = rows == 1 ? threads_for(threads_of(launch), length, k_flags_per_thread) : 1;
    block_ = threads_ > 1 ? round_up(divide_up(length, k_blocks_per_thread * threads_), 8 * k_word) : length;
    blocks_ = rows * divide_up(length, block_);
    const GraftValue memory = launch.hold(launch.new_tensor(DType::U64, std::array{rows * words_in_row + blocks_ + 1}));
    words_ = TensorView(memory).as<uint64_t>();
    starts_ = TensorView(memory).as<Index>() + rows * words_in_row;
    starts_[0] = 0;
    for_each_block([&](const Block& block) {
      starts_[block.number + 1] = to_words(mask.as<uint8_t>() + block.number * block_, block.length, block.words);
    });
    std::partial_sum(starts_, starts_ + blocks_ + 1, starts_);
  }

  Index count() const { return blocks_ == 0 ? 0 : starts_[blocks_]; }

  /// Copies each selected element to or from the next of `packed`, which are `step` apart.
  template <bool Writes>
  void exchange(void* packed, Index step) {
    if (count() == 0) return;
    switch (size_of(x_.dtype)) {
      case 1: return exchange<Writes, 1>(static_cast<std::byte*>(packed), step);
      case 2: return exchange<Writes, 2>(static_cast<std::byte*>(packed), step);
      case 4: return exchange<Writes, 4>(static_cast<std::byte*>(packed), step);
      default: return exchange<Writes, 8>(static_cast<std::byte*>(packed), step);
    }
  }

 private:
  /// A row, or a part of the only one.
  struct Block {
    Index number;
    /// Of its first element in the array.
    Index offset;
    Index length;
    uint64_t* words;
  };

  template <typename Body>
  void for_each_block(const Body& body) {
    const Index length = rows_.length();
    if (threads_ > 1) {
      return parallel_for(threads_, blocks_, [&](Index number) {
        const Index first = number * block_;
        body(Block{number, first * rows_.step(0), std::min(block_, length - first), words_ + first / k_word});
      });
    }
    for (Index number = 0; rows_; ++rows_, ++number)
      body(Block{number, rows_.offset(0), length, words_ + number * divide_up(length, k_word)});
    rows_.restart();
  }

  template <bool Writes, Index Size>
  void exchange(std::byte* packed, Index step) {
    const Index stride = rows_.step(0);
    const simd::ArrayRoutines& routines = simd::array_routines();
    for_each_block([&](const Block& block) {
      auto* const row = static_cast<std::byte*>(x_.at(block.offset));
      const Index start = starts_[block.number];
      std::byte* const part = packed + start * step * Size;
      if (Writes || Size < 4 || stride != 1)
        return exchange_row<Writes, Size>(block.words, row, stride, block.length, part, step);
      const simd::PackSelected pack = Size == 4 ? routines.pack_32_bits : routines.pack_64_bits;
      pack(block.words, row, block.length, part, starts_[block.number + 1] - start);
    });
  }

  const TensorView& x_;
  Rows rows_;
  int threads_ = 1;
  /// The length of a whole block, and their number.
  Index block_ = 0;
  Index blocks_ = 0;
  uint64_t* words_ = nullptr;
  /// For each block and for the end, how many selected elements come before it.
  Index* starts_ = nullptr;
};

const char* object_to_mask(const Application& application) {
  const Type x = application.operand(0);
  const Type mask = application.operand(1);
  const bool is_whole = x.is_tensor() && mask.is_tensor() && mask.dtype() == DType::Bool && mask.rank() == x.rank();
  return is_whole && x.rank() > 0 ? nullptr : "its index is not a mask of the whole array";
}

void run_masked_gather(Launch& launch) {
  const TensorView x = launch.tensor(0);
  Selection selection(launch, x);
  selection.exchange<false>(launch.make_result(std::array{selection.count()}).data, 1);
}

void run_masked_write(Launch& launch) {
  const TensorView target = launch.writable();
  Selection selection(launch, target);
  const TensorView values = apart_from_target(launch, 2);
  selection.exchange<true>(values.data, strides_as(values, std::array{selection.count()})[0]);
}

}  // namespace

void add_mask_kernels(const Backend& backend) {
  backend.add_kernel({ops::gather_nd, 0, object_to_mask, {}, run_masked_gather});
  backend.add_kernel({ops::write_nd, 0, object_to_mask, {}, run_masked_write});
}

}  // namespace graft::cpu
