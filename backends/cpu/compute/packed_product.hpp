// Products with weights of 2, 4 or 8 bits, which are read where they are and never unpacked as a whole.
#pragma once

#include "matrix_product.hpp"

namespace graft::cpu {

/// Each column is a run of 32-bit words with the weights in their fields, low bits first. A *block* of words shares a
/// scale and a zero point.
struct PackedColumns {
  const std::uint32_t* words;
  const float* scales;
  const std::uint8_t* zero_points;  ///< Null for the middle of the range.
  Index columns;
  Index blocks;     ///< In one column.
  int block_shift;  ///< A block has 2 to this power words.
  int bits;

  Index column_words() const { return blocks << block_shift; }
  Index word_weights() const { return 32 / bits; }
  Index depth() const { return column_words() * word_weights(); }
  int middle() const { return 1 << (bits - 1); }

  PackedColumns part(Index first, Index count) const {
    return {words + first * column_words(),
            scales + first * blocks,
            zero_points != nullptr ? zero_points + first * blocks : nullptr,
            count,
            blocks,
            block_shift,
            bits};
  }
};

/// C[rows, columns] = epilogue(A[rows, depth] B), both row-major without gaps. With `may_round`, a CPU that multiplies
/// bytes first rounds each block of A to 255 steps.
void multiply_packed(const float* a, Index rows, const PackedColumns& b, bool may_round, float* c, int threads,
                     const Epilogue<float>& epilogue = {});

}  // namespace graft::cpu
