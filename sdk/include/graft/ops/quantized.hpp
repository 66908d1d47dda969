// Operations on weights that stay in few bits, and those of language models. The plugin nn_ops defines them.
#pragma once

#include "nn.hpp"

namespace graft::ops {

// Packed weights and language models

GRAFT_OP(packed_matmul,
         "The f32 product of x [..., depth] with weights that are stored as u8 [columns, blocks, bytes], low bits "
         "first. A weight is (its bits - zero point) * scale, with one of each for a block: [columns, blocks]. Zero "
         "points are u8, or None for the middle of the range. `round_input` lets a kernel round each block of x to 8 "
         "bits.",
         (x, weights, scales, zero_points), (bits, or_else(4)), (round_input, or_else(false)));
GRAFT_OP(half_matmul, "The f32 product of x [..., depth] with weights [depth, columns] of f16 or bf16.", (x, weights));
GRAFT_OP(integer_conv,
         "(conv(x - zero_point, weights) + offsets) * scales + bias, in f32 from exact sums. x holds bytes, and it and "
         "the result have their channels last. The weights are i8 [outputs, channels, kernel...]; without kernel axes "
         "it is a matrix product. The i32 offsets and the bias may be None. If the scales are None too, the result is "
         "the sums, in i32, which wraps.",
         (x, weights, offsets, scales, bias), GRAFT_WINDOW_ATTRIBUTES, (zero_point, or_else(0)));
GRAFT_OP(centered_conv,
         "conv(x - zero_point, weights - weight_zero_points) in i32, which wraps. x holds bytes, and it and the result "
         "have their channels last. The weights are bytes [outputs, channels, kernel...], or [channels, outputs] for a "
         "matrix product. The zero points are i32, of shapes [] and [outputs].",
         (x, weights, zero_point, weight_zero_points), GRAFT_WINDOW_ATTRIBUTES);
GRAFT_OP(byte_grid,
         "The scale and the zero point, as f32[2], with which unsigned bytes cover 0 and all elements of x, which is "
         "f32.",
         (x));
GRAFT_OP(round_to_grid, "The u8 that is nearest to each element of x on a grid that byte_grid has made.", (x, grid));
GRAFT_OP(extend_cache,
         "A cache [batch, heads, length, size]. Each item of the batch has as many rows of `past` as its entry of "
         "`starts` says, then those of `rows`, and then zeros.",
         (past, rows, starts, length));
GRAFT_OP(rms_norm, "x over the root of its mean square along the last axis, times a scale for each position there.",
         (x, scale), (epsilon, or_else(1e-5)));
GRAFT_OP(rotate_halves,
         "A rotary embedding of x [batch, heads, sequence, size]. Element i of the first half of the last axis and "
         "element i of the second are a point, which turns by an angle. The angles broadcast to [batch, sequence, size "
         "/ 2].",
         (x, cosines, sines));

}  // namespace graft::ops
