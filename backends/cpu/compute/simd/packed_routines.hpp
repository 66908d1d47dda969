// The inner loops for weights that stay in few bits.
#pragma once

#include "../byte_convolution.hpp"
#include "../half_product.hpp"
#include "../packed_product.hpp"

namespace graft::cpu::simd {

/// The most 32-bit lanes of any instruction set.
constexpr Index k_most_lanes = 16;

/// One row of A, laid out so that lane i of a vector meets word i of a column. Each array is a *plane* of `stride`
/// elements, or several of them, and is padded with zeros to whole vectors.
struct SpreadRow {
  Index stride;
  /// Without rounding: a plane for each field of a word. With it: for each word, the scale of its block, and in a
  /// second plane its share of the block's sum.
  const float* reals;
  /// Null without rounding. A plane for each field of a byte, with the four bytes of A that meet these fields.
  const std::int32_t* quads;
};

/// Rows of A in steps of a block's scale. The quads of one word follow each other.
struct RoundedRows {
  std::int32_t* quads;
  float* scales;
  float* sums;  ///< Of the steps of each block.
};

/// A few columns of B, transposed: a row of `width` for each word, or for each block.
struct PackedPanel {
  const std::uint32_t* words;
  const float* scales;
  const float* zero_points;
  Index width;
};

struct PackedRoutines {
  /// It reads up to `k_most_lanes` elements past the words, scales and zero points of the last column.
  void (*multiply_row)(const SpreadRow& a, const PackedColumns& b, float* c);
  /// Writes a row of `panel.width` floats for each weight in these words.
  void (*dequantize)(const PackedColumns& b, const PackedPanel& panel, Index first_word, Index words, float* target);

  // These two may be used only if the CPU multiplies bytes.

  /// Rounds so many blocks of A.
  void (*round)(const float* a, Index blocks, const PackedColumns& b, const RoundedRows& target);
  /// For a panel of `rounded_width`, of which `b.columns` count.
  void (*multiply_rounded)(const RoundedRows& a, Index rows, const PackedColumns& b, const PackedPanel& panel,
                           Matrix<float> c);
  Index rounded_width;
};

/// Rows of unsigned bytes times one panel of a PackedBytes. The arrays with an element for each column are padded to
/// the panel's width.
struct BytePanelProduct {
  Index rows;
  Index columns;
  Index quads;  ///< A quarter of the depth.
  Matrix<const std::uint8_t> a;
  const std::int8_t* panel;
  const std::int32_t* offsets;
  const float* scales;
  const float* bias;
  const ByteOutput* output;
  Index first_element;  ///< In the output and the residual.
  Index row_stride;
};

struct ByteRoutines {
  Index panel_width;
  void (*multiply_panel)(const BytePanelProduct& product);
  /// Adds 128 to each byte, which makes signed ones unsigned.
  void (*flip_signs)(std::uint8_t* bytes, Index count);
  /// Takes from each sum its weights' zero point, times the total of the window less `zero_point` for each byte.
  void (*subtract_zero_points)(const std::uint8_t* window, Index depth, std::uint32_t zero_point,
                               const std::int32_t* weight_zero_points, Index columns, std::int32_t* sums);
  /// From [rows, taps, channels] to [rows, channels].
  void (*take_maxima)(const std::uint8_t* windows, Index rows, Index taps, Index channels, std::uint8_t* target);
  /// round(x / scale) + zero_point, within the range of a byte. NaN gives 0.
  void (*round_to_bytes)(const float* x, Index count, float scale, float zero_point, std::uint8_t* target);
};

struct HalfRoutines {
  /// The sum of the rows in the range, each times its element of `a`.
  void (*combine)(const float* a, const HalfMatrix& b, const PanelRange& range, float* sums);
  /// Writes the range as `multiply_generated` wants it.
  void (*pack)(const HalfMatrix& b, const PanelRange& range, Index panel_width, float* panels);
};

const HalfRoutines& half_routines();
const PackedRoutines& packed_routines();
const ByteRoutines& byte_routines();

}  // namespace graft::cpu::simd
