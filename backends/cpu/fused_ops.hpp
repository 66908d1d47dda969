// The operations that cpu-fuse makes. A bias, a scale, a residual or a mask may be None.
#pragma once

#include <graft/ops.hpp>

namespace graft::cpu::fused {

GRAFT_NAMED_OP(activate, "cpu.activate", "An activation of several steps, in one pass.", (x),
               (activation, optional<declare::Dict>));
GRAFT_NAMED_OP(matmul, "cpu.matmul", "activation(a @ b + bias + residual).", (a, b, bias, residual),
               (activation, optional<declare::Dict>));
GRAFT_NAMED_OP(packed_matmul, "cpu.packed_matmul", "activation(packed_matmul(x, ...) + bias + residual).",
               (x, weights, scales, zero_points, bias, residual), (bits, or_else(4)), (round_input, or_else(false)),
               (activation, optional<declare::Dict>));
GRAFT_NAMED_OP(conv, "cpu.conv", "activation(conv(input_activation(x), weights) * scale + bias + residual).",
               (x, weights, bias, scale, residual), (transposed, or_else(false)),
               (input_activation, optional<declare::Dict>), (activation, optional<declare::Dict>),
               GRAFT_WINDOW_ATTRIBUTES, (groups, or_else(1)), (output_padding, optional<declare::List>));
GRAFT_NAMED_OP(affine, "cpu.affine", "activation(x * scale + bias + residual), with one scale and bias per channel.",
               (x, bias, scale, residual), (activation, optional<declare::Dict>));
GRAFT_NAMED_OP(requantize, "cpu.requantize", "activation(x, quantized to integers and back, + residual).",
               (x, residual), (scale, required<double>), (zero_point, required<double>), (element, required<DType>),
               (activation, optional<declare::Dict>));
GRAFT_NAMED_OP(integer_conv, "cpu.integer_conv",
               "integer_conv, quantized to bytes as `stored` says. With a residual, which `addend` describes, both are "
               "dequantized, the first with `own_scale`. Their sum is then quantized as `sum` says.",
               (x, weights, offsets, scales, bias, residual), GRAFT_WINDOW_ATTRIBUTES, (zero_point, or_else(0)),
               (stored, required<declare::Dict>), (own_scale, or_else(1.0)), (addend, optional<declare::Dict>),
               (sum, optional<declare::Dict>));
GRAFT_NAMED_OP(pool_bytes, "cpu.pool_bytes",
               "The maximum of each window of bytes, which have their channels last. Padding counts as the least byte.",
               (x), (kernel, required<declare::List>), GRAFT_WINDOW_ATTRIBUTES, (ceil_mode, or_else(false)),
               (truncate, or_else(false)));
GRAFT_NAMED_OP(attention, "cpu.attention",
               "softmax(query @ keys * scale + mask) @ values. With `heads_inside`, axes 1 and 2 of the result are "
               "swapped. With `zero_nan`, weights that are NaN count as zero.",
               (query, keys, values, mask), (scale, or_else(1.0)), (heads_inside, or_else(false)),
               (zero_nan, or_else(false)));
GRAFT_NAMED_OP(in_panels, "cpu.in_panels",
               "The product or integer convolution `operation` with these attributes, whose weights are stored in the "
               "order in which the kernel reads them. `weights` is their plain type.",
               (x, panels), (others, rest), (operation, required<std::string_view>),
               (attributes, optional<declare::Dict>), (weights, required<Type>));

}  // namespace graft::cpu::fused
