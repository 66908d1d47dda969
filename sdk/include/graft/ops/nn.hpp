// The operations of neural networks, which the plugin nn_ops defines. Images are [batch, channels, spatial...].
#pragma once

#include "../declaration.hpp"

/// The attributes that say how a window moves. Each lists one number per axis; `pads` all beginnings, then all ends.
#define GRAFT_WINDOW_ATTRIBUTES \
  (strides, optional<declare::List>), (pads, optional<declare::List>), (dilations, optional<declare::List>)

namespace graft::ops {

// Normalization and attention

GRAFT_OP(softmax, "exp(x) divided by its sum along the axis, or the logarithm of that.", (x, axis),
         (log, or_else(false)));
GRAFT_OP(log_softmax, "The logarithm of the softmax. Results near 0 keep their relative precision.", (x, axis));
GRAFT_OP(cumulate_log_sum_exp, "The logarithm of the running sum of exp(x), without overflow.", (x, axis));
GRAFT_OP(layer_norm,
         "Normalizes over all axes from `axis` on. The scale and the bias, which may be None, broadcast to x.",
         (x, scale, bias, axis), (epsilon, or_else(1e-5)));
GRAFT_OP(batch_norm, "Normalizes with one given value per channel.", (x, scale, bias, mean, variance),
         (epsilon, or_else(1e-5)));
GRAFT_OP(gelu, "The Gaussian error linear unit, through tanh if `approximate` is true.", (x),
         (approximate, or_else(false)));
GRAFT_OP(attention,
         "softmax(query @ key.T * scale + mask) @ value, on operands [..., sequence, size] of one rank whose leading "
         "axes broadcast. The mask is None or broadcasts to the scores.",
         (query, key, value, mask), (scale, or_else(1.0)));

// Windows

GRAFT_OP(conv, "A convolution with weights [outputs, channels / groups, kernel...]. The bias may be None.",
         (x, weights, bias), GRAFT_WINDOW_ATTRIBUTES, (groups, or_else(1)));
GRAFT_OP(
    conv_transpose,
    "The adjoint of conv, with weights [channels, outputs / groups, kernel...]. `output_padding` lengthens the end "
    "of each axis.",
    (x, weights, bias), GRAFT_WINDOW_ATTRIBUTES, (groups, or_else(1)), (output_padding, optional<declare::List>));
GRAFT_OP(pool,
         "The maximum or average of each window. With `ceil_mode` a last window that starts inside x may overhang the "
         "padding; an average never counts that overhang. With `truncate` the number of moves is rounded toward zero, "
         "so a window that is too large overhangs or gives nothing.",
         (x), (kind, one_of("maximum average")), (kernel, required<declare::List>), GRAFT_WINDOW_ATTRIBUTES,
         (ceil_mode, or_else(false)), (truncate, or_else(false)), (count_padding, or_else(false)));
GRAFT_OP(unfold,
         "The windows of x, as [batch, channels, kernel..., positions...]. `border` is the value of the padding.",
         (x, border), (kernel, required<declare::List>), GRAFT_WINDOW_ATTRIBUTES, (ceil_mode, or_else(false)),
         (truncate, or_else(false)));
GRAFT_OP(fold, "Adds up windows that are laid out as unfold makes them, into [batch, channels, extents...].",
         (windows, extents), GRAFT_WINDOW_ATTRIBUTES);

// Detection

GRAFT_OP(roi_align,
         "Pools each region (left, top, right, bottom) to `size` from interpolated samples, about one per element if "
         "`samples` is 0.",
         (images, regions, image_numbers), (kind, one_of("average maximum")), (size, required<declare::List>),
         (samples, or_else(0)), (scale, or_else(1.0)), (half_pixel, or_else(false)));
GRAFT_OP(roi_pool, "The maxima of the bins of each region, rounded out to whole elements.",
         (images, regions, image_numbers), (size, required<declare::List>), (scale, or_else(1.0)));
GRAFT_OP(non_max_suppression,
         "Rows (image, class, box) of the best boxes of each class that overlap no better one by more than `overlap`. "
         "The least score may be None.",
         (boxes, scores, limit, overlap, least_score), (centers, or_else(false)));

// Signals and quantized weights

GRAFT_OP(
    fourier,
    "The discrete Fourier transform of x, cut or padded to the length unless that is None. The last axis holds the "
    "real part and perhaps the imaginary one. With `onesided`, the spectrum is the first half of that of a real "
    "signal.",
    (x, length, axis), (inverse, or_else(false)), (onesided, or_else(false)));
GRAFT_OP(widening_matmul, "The product of i16 operands [..., depth] and [depth, columns], summed in i32, which wraps.",
         (a, b));
GRAFT_NAMED_OP(reinterpret, "onnx.reinterpret", "The bits of x as another element type of the same size.", (x),
               (dtype, required<DType>));
GRAFT_OP(dequantize_blocks, "The f32 weights in blocks of a GGUF format, such as q4_k.", (bytes),
         (format, required<std::string_view>), (shape, required<declare::List>));

}  // namespace graft::ops
