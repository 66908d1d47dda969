"""Random nodes that onnx's reference implementation computes, with every mode and optional input and output."""

from collections.abc import Callable
from typing import Any

import numpy as np
from cases import Array, Case, Dice
from onnx import TensorProto, numpy_helper
from onnx.reference.ops.op_dequantize_packed import GGUF_BLOCK_SIZES, GGUF_FORMATS


def some(dice: Dice, **attributes: Any) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if dice.int(0, 1)}


def attention_mask(dice: Dice, *shape: int) -> Array | None:
    """It often hides all keys from a query."""
    visible = dice.floats(*shape) > dice.pick(-1, 0.5)
    mask: Array | None = dice.pick(None, visible, np.where(visible, dice.floats(*shape), np.float32(-np.inf)))
    return mask


def attention(dice: Dice) -> Case:
    batch, shared, repeats, queries, keys, size, value_size = dice.ints(7, 1, 4)
    opset, heads, past = dice.int(23, 25), shared * repeats, dice.pick(0, 0, 1, 3)
    operands = [dice.floats(batch, heads, queries, size), dice.floats(batch, shared, keys, size)]
    operands.append(dice.floats(batch, shared, keys, value_size))
    if dice.int(0, 5) == 0:
        operands[0].flat[0] = np.nan
    attributes = some(dice, is_causal=1, scale=0.7, softcap=1.5, softmax_precision=dice.pick(1, 11))
    if opset >= 25:
        attributes |= some(dice, left_window_size=dice.int(-1, 2), right_window_size=dice.int(-1, 2))
    if dice.int(0, 1):
        operands = [x.transpose(0, 2, 1, 3).reshape(batch, x.shape[2], -1) for x in operands]
        attributes |= {"q_num_heads": heads, "kv_num_heads": shared}
    masked_keys = past + keys if opset == 23 else dice.pick(past + keys, dice.int(1, past + keys))
    mask = attention_mask(dice, *dice.pick((), (heads,), (batch, 1), (batch, heads)), queries, masked_keys)
    cache = [dice.floats(batch, shared, past, depth) if past else None for depth in (size, value_size)]
    lengths = dice.maybe(np.array(dice.ints(batch, 0, keys))) if opset >= 24 and not past else None
    # In mode 0 the reference gives capped scores, where the standard and ONNX Runtime give the plain ones.
    attributes["qk_matmul_output_mode"] = dice.int(1 if "softcap" in attributes else 0, 3)
    return Case("Attention", opset, [*operands, mask, *cache, lengths], attributes, dice.pick(1, 3, 4))


def linear_attention(dice: Dice) -> Case:
    batch, key_heads, repeats, key_size, value_size = dice.ints(5, 1, 3)
    tokens, rule = dice.int(0, 4), dice.pick("linear", "gated", "delta", "gated_delta")
    query_heads, heads = dice.pick((key_heads * repeats, key_heads), (key_heads, key_heads * repeats))
    attributes = {"q_num_heads": query_heads, "kv_num_heads": key_heads, "update_rule": rule} | some(dice, scale=0.3)
    attributes["v_num_heads"] = heads if heads != key_heads else 0
    widths = (query_heads * key_size, key_heads * key_size, heads * value_size)
    inputs: list[Array | None] = [dice.floats(batch, tokens, width) / 2 for width in widths]
    inputs.append(dice.maybe(dice.floats(batch, heads, key_size, value_size)))
    inputs.append(-dice.positive(batch, tokens, heads * dice.pick(1, key_size)) if "gated" in rule else None)
    inputs.append(dice.positive(batch, tokens, dice.pick(1, heads)) if "delta" in rule else None)
    return Case("LinearAttention", 29, inputs, attributes, dice.int(2, 3))


def causal_conv(dice: Dice) -> Case:
    batch, channels, dilation = dice.ints(3, 1, 3)
    taps = dice.pick(1, 2, 4, 11)
    inputs = [dice.floats(batch, channels, dice.int(0, 6)), dice.floats(channels, 1, taps)]
    optional = [dice.maybe(dice.floats(channels)), dice.maybe(dice.floats(batch, channels, (taps - 1) * dilation))]
    attributes = {"dilation": dilation, "activation": dice.pick("none", "silu", "swish")}
    return Case("CausalConvWithState", 29, [*inputs, *optional], attributes, 2)


def resize(dice: Dice) -> Case:
    x = dice.floats(2, *dice.ints(2, 1, 9))
    mapping = dice.pick(
        "half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"
    )
    attributes = {"mode": dice.pick("nearest", "linear", "cubic"), "coordinate_transformation_mode": mapping}
    attributes["axes"] = dice.pick([1, 2], [-1, 1])
    if attributes["mode"] == "nearest":
        attributes["nearest_mode"] = dice.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    else:
        attributes |= some(dice, antialias=1, exclude_outside=1, cubic_coeff_a=-0.5)
    # Eighths are exact, so that no coordinate lies within rounding of a point where the result jumps.
    region = None
    if mapping == "tf_crop_and_resize":
        region = np.array([*dice.ints(2, -2, 3), *dice.ints(2, 4, 10)], np.float32) / 8
        attributes["extrapolation_value"] = 9.0
    if attributes["mode"] == "nearest" or dice.int(0, 1):
        return Case("Resize", 19, [x, region, np.array(dice.ints(2, 3, 22), np.float32) / 8], attributes)
    attributes["keep_aspect_ratio_policy"] = dice.pick("stretch", "not_larger", "not_smaller")
    return Case("Resize", 19, [x, region, None, np.array(dice.ints(2, 1, 12))], attributes)


def max_unpool(dice: Dice) -> Case:
    rank = dice.int(1, 3)
    x = dice.floats(*dice.ints(2 + rank, 1, 3))
    kernel, strides, pads = dice.ints(rank, 3, 4), dice.ints(rank, 1, 3), dice.ints(2 * rank, 0, 1)
    sizes = (np.array(x.shape[2:]) - 1) * strides + kernel - pads[:rank] - pads[rank:]
    given = dice.maybe(np.array([*x.shape[:2], *(np.array(x.shape[2:]) + dice.ints(rank, 0, 6))]))
    count = np.prod([*x.shape[:2], *sizes] if given is None else given)
    places = dice.generator.permutation(count)[: x.size].reshape(x.shape)
    return Case("MaxUnpool", 22, [x, places, given], {"kernel_shape": kernel, "strides": strides, "pads": pads})


def products(dice: Dice) -> Case:
    depth, columns, groups = dice.ints(3, 1, 4)
    if dice.int(0, 1):
        a, b = dice.floats(*dice.ints(dice.int(0, 3), 0, 3), depth), dice.floats(depth, columns)
        shape = (*a.shape[:-1], columns)
        c = dice.floats(*(dice.pick(1, size) for size in shape[dice.int(0, len(shape)) :]))
        attributes = some(dice, alpha=0.5, beta=-2.0, transA=2, transB=1)
        a = a.swapaxes(-1, -2) if "transA" in attributes and a.ndim > 1 else a
        return Case("Gemm", 29, [a, b.T if "transB" in attributes else b, dice.maybe(c)], attributes)
    rows, selections, transposed = dice.int(0, 5), dice.int(0, 3), dice.int(0, 1)
    weights = dice.floats(groups, *((columns, depth) if transposed else (depth, columns)))
    indices = dice.generator.integers(0, groups, (rows, selections), dice.pick(np.int32, np.int64))
    inputs = [dice.floats(rows, depth), weights, indices, dice.maybe(dice.floats(groups, columns))]
    return Case("GroupedMatMul", 29, inputs, {"transB": transposed})


def scatter_mean(dice: Dice) -> Case:
    dtype = dice.pick(np.int8, np.int64, np.uint64, np.float32, np.float64)

    def extremes(*shape: int) -> Array:
        if np.issubdtype(dtype, np.integer):
            return dice.generator.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
        return np.asarray(dice.generator.uniform(0, 1, shape) * np.finfo(dtype).max, dtype)

    if dice.int(0, 1):
        indices = np.array(dice.ints((4, 2), -2, 1))
        attributes = {"reduction": "mean", "axis": 0}
        return Case("ScatterElements", 29, [extremes(3, 3), indices, extremes(4, 2)], attributes)
    depth = dice.int(0, 2)
    indices = dice.generator.integers(-2, 2, (5, depth), np.int32)
    return Case("ScatterND", 29, [extremes(3, 3), indices, extremes(5, *(3, 3)[depth:])], {"reduction": "mean"})


def packing(dice: Dice) -> Case:
    bits = dice.int(1, 8)
    radix, size = dice.pick((2**bits, 1), (3, 5), (3, 39), (2, 62), (256, 7), (dice.int(2, 99), dice.int(1, 9)))
    attributes = {"bits": bits} if (radix, size) == (2**bits, 1) else {"radix": radix, "group_size": size}
    attributes["axis"] = axis = dice.int(-2, 1)
    storage, count = dice.pick(np.uint8, np.uint32), dice.int(0, 70)
    codes = dice.generator.integers(0, radix, (2, count), np.uint8)
    if dice.int(0, 1):
        attributes["output_type"] = TensorProto.UINT8 if storage == np.uint8 else TensorProto.UINT32
        return Case("Pack", 29, [np.moveaxis(codes, -1, axis)], attributes)
    width, word = (radix**size - 1).bit_length(), np.dtype(storage).itemsize
    length = -(-(-(-count // size) * width) // (8 * word)) * word
    streams = [sum(int(code) * radix ** (i % size) << i // size * width for i, code in enumerate(row)) for row in codes]
    words = np.array([np.frombuffer(stream.to_bytes(length, "little"), storage) for stream in streams])
    return Case("Unpack", 29, [np.moveaxis(words, -1, axis), np.array(count)], attributes)


def quantized_blocks(dice: Dice) -> Case:
    name = dice.pick(*(name for name in GGUF_FORMATS if not name.startswith(("gguf:iq1", "gguf:iq2", "gguf:iq3"))))
    weights, size = GGUF_BLOCK_SIZES[GGUF_FORMATS[name]]
    return Case("DequantizePacked", 29, [dice.bytes(6 * size)], {"format": name, "shape": [3, 2 * weights]})


def tree_ensemble(dice: Dice) -> Case:
    count, leaves = dice.int(3, 9), 6
    modes = dice.ints(count, 0, 5)
    attributes: dict[str, Any] = {
        "nodes_modes": numpy_helper.from_array(np.array(modes, np.uint8)),
        "nodes_splits": numpy_helper.from_array(dice.floats(count).round()),
        "nodes_featureids": dice.ints(count, 0, 2),
        # For NaN and the mode `!=` the reference takes the true branch, whatever this says.
        "nodes_missing_value_tracks_true": [1 if mode == 5 else dice.int(0, 1) for mode in modes],
        "leaf_weights": numpy_helper.from_array(dice.floats(leaves)),
        "tree_roots": [0, 1, 2],
        "aggregate_function": dice.int(0, 3),
    }
    # The reference has no extreme of no weights.
    targets = 3 if attributes["aggregate_function"] < 2 else 1
    attributes |= {"n_targets": targets, "leaf_targetids": dice.ints(leaves, 0, targets - 1)}
    # The reference misreads a root with one leaf on both sides, so each side has its own leaves.
    for side, first in (("true", 0), ("false", 3)):
        children = [dice.int(node + 1, count + 2) for node in range(count)]
        attributes[f"nodes_{side}leafs"] = [int(child >= count) for child in children]
        attributes[f"nodes_{side}nodeids"] = [
            dice.int(first, first + 2) if child >= count else child for child in children
        ]
    x = dice.floats(8, 3).round()
    x[0] = np.nan
    return Case("ai.onnx.ml.TreeEnsemble", 5, [x], attributes)


def along_an_axis(dice: Dice) -> Case:
    x = dice.floats(*dice.ints(dice.int(1, 3), 0, 3)) * 50
    operation = dice.pick("LogCumSumExp", "Softmax", "LogSoftmax", "Hardmax")
    if operation == "LogCumSumExp" and x.size:
        x.flat[dice.ints(2, 0, x.size - 1)] = dice.pick(-np.inf, np.inf, np.nan)
    return Case(operation, 29, [x], {"axis": dice.int(-x.ndim, x.ndim - 1)})


# How many cases each family gets, in proportion.
FAMILIES: dict[Callable[[Dice], Case], int] = {
    along_an_axis: 2,
    attention: 4,
    causal_conv: 1,
    linear_attention: 1,
    max_unpool: 1,
    packing: 1,
    products: 1,
    quantized_blocks: 4,
    resize: 4,
    scatter_mean: 1,
    tree_ensemble: 1,
}
