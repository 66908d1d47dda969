"""Random single-node ONNX models for the neural network operations."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


@dataclass
class Case:
    operation: str
    opset: int
    inputs: list[Array | None]
    attributes: dict[str, Any] = field(default_factory=dict)
    outputs: int = 1
    # Inputs whose length is a rank, and so must be fixed.
    fixed: tuple[int, ...] = ()


class Dice:
    def __init__(self, seed: int) -> None:
        self.generator = np.random.default_rng(seed)

    def int(self, low: int, high: int) -> int:
        return int(self.generator.integers(low, high + 1))

    def ints(self, count: Any, low: Any, high: Any) -> Any:
        return self.generator.integers(low, np.add(high, 1), count).tolist()

    def pick(self, *choices: Any) -> Any:
        return choices[self.int(0, len(choices) - 1)]

    def floats(self, *shape: Any) -> Array:
        return np.asarray(self.generator.standard_normal(shape), np.float32)

    def positive(self, *shape: Any) -> Array:
        return np.asarray(self.generator.uniform(0.2, 1.0, shape), np.float32)

    def bytes(self, *shape: Any) -> Array:
        return np.array(self.ints(shape, 0, 255), np.uint8)

    def maybe(self, array: Array) -> Array | None:
        return array if self.int(0, 1) else None


def window(dice: Dice, rank: int, dilate: bool = True) -> dict[str, Any]:
    kernel = dice.ints(rank, 1, 3)
    attributes = {"kernel_shape": kernel, "strides": dice.ints(rank, 1, 3)}
    if dice.int(0, 2) == 0:
        return attributes | {"auto_pad": dice.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
    attributes["pads"] = dice.ints(2 * rank, 0, np.array(kernel * 2) - 1)
    return attributes | ({"dilations": dice.ints(rank, 1, 2)} if dilate else {})


def image(dice: Dice, channels: int, rank: int) -> Array:
    return dice.floats(dice.int(1, 2), channels, *dice.ints(rank, 5, (40, 12, 7)[rank - 1]))


def conv(dice: Dice) -> Case:
    rank, group = dice.int(1, 3), dice.pick(1, 1, 2, 9)
    depth, outputs = dice.pick(1, 3, 16), group * dice.pick(1, 2, 17)
    attributes = window(dice, rank) | {"group": group}
    weights = dice.floats(outputs, depth, *attributes["kernel_shape"])
    return Case("Conv", 22, [image(dice, depth * group, rank), weights, dice.maybe(dice.floats(outputs))], attributes)


def conv_transpose(dice: Dice) -> Case:
    rank, group, outputs = dice.int(1, 3), dice.pick(1, 1, 2), dice.pick(1, 3, 17)
    attributes = window(dice, rank) | {"group": group}
    x = image(dice, group * dice.pick(1, 3, 16), rank)
    kernel, strides = np.array(attributes["kernel_shape"]), np.array(attributes["strides"])
    if "pads" in attributes:
        attributes["output_padding"] = dice.ints(rank, 0, strides - 1)
    else:
        attributes["strides"] = (strides := np.minimum(strides, kernel)).tolist()
        if attributes["auto_pad"] != "VALID" and dice.int(0, 1):
            attributes["output_shape"] = ((np.array(x.shape[2:]) - 1) * strides + dice.ints(rank, 1, kernel)).tolist()
    weights = dice.floats(x.shape[1], outputs, *kernel)
    return Case("ConvTranspose", 22, [x, weights, dice.maybe(dice.floats(outputs * group))], attributes)


def pool(dice: Dice) -> Case:
    rank, operation = dice.int(1, 3), dice.pick("MaxPool", "AveragePool", "LpPool")
    attributes = window(dice, rank)
    if "pads" in attributes:
        attributes["ceil_mode"] = dice.int(0, 1)
    elif attributes["auto_pad"] != "VALID":
        attributes["strides"] = np.minimum(attributes["strides"], attributes["kernel_shape"]).tolist()
    if operation == "AveragePool" and not attributes.get("ceil_mode"):
        attributes["count_include_pad"] = dice.int(0, 1)
    if operation == "MaxPool":
        attributes["storage_order"] = dice.int(0, 1)
    outputs = dice.int(1, 2) if operation == "MaxPool" else 1
    return Case(operation, 22, [image(dice, dice.pick(1, 3, 16), rank)], attributes, outputs)


def normalization(dice: Dice) -> Case:
    x = image(dice, 6, dice.int(1, 2))
    scale, bias, axis = dice.floats(6), dice.floats(6), dice.int(1, x.ndim - 1)
    gain = dice.floats(*x.shape[axis:])
    case: Case = dice.pick(
        Case("BatchNormalization", dice.pick(7, 9, 15), [x, scale, bias, dice.floats(6), dice.positive(6)]),
        Case("BatchNormalization", 15, [x, scale, bias, dice.floats(6), dice.positive(6)], {"training_mode": 1}, 3),
        Case("InstanceNormalization", 22, [x, scale, bias]),
        Case("GroupNormalization", 21, [x, scale, bias], {"num_groups": dice.pick(1, 2, 3, 6)}),
        Case("LayerNormalization", 17, [x, gain, dice.maybe(-gain)], {"axis": axis}, dice.int(1, 3)),
        Case("RMSNormalization", 23, [x, gain], {"axis": axis}),
        Case("LpNormalization", 1, [x], {"axis": axis, "p": dice.int(1, 2)}),
        Case("LRN", 13, [image(dice, 6, 2)], {"size": dice.pick(1, 3, 5), "alpha": 0.5}),
        Case("MeanVarianceNormalization", 9, [image(dice, 6, 2)]),
        Case(dice.pick("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"), 13, [x]),
    )
    return case


def loss(dice: Dice) -> Case:
    x = image(dice, 4, dice.int(1, 2))
    labels = np.array(dice.ints((x.shape[0], *x.shape[2:]), 0, 3))
    attributes = {"reduction": dice.pick("none", "sum", "mean"), "ignore_index": dice.pick(-1, 2)}
    operation = dice.pick("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss")
    return Case(operation, 13, [x, labels, dice.maybe(dice.positive(4))], attributes)


def recurrent(dice: Dice) -> Case:
    operation, gates, functions = dice.pick(("RNN", 1, 1), ("GRU", 3, 2), ("LSTM", 4, 3))
    steps, batch, depth, size = dice.ints(4, 1, 5)
    direction = dice.pick("forward", "reverse", "bidirectional")
    count = 2 if direction == "bidirectional" else 1
    attributes: dict[str, Any] = {"hidden_size": size, "direction": direction}
    attributes |= dice.pick({}, {"clip": 0.7}, {"activations": ["Sigmoid", "Softsign", "Relu"][:functions] * count})
    inputs: list[Array | None] = [dice.floats(steps, batch, depth)]
    inputs += [dice.floats(count, gates * size, depth), dice.floats(count, gates * size, size)]
    inputs += [dice.maybe(dice.floats(count, 2 * gates * size))]
    inputs += [dice.maybe(np.array(dice.ints(batch, 1, steps), np.int32)), dice.maybe(dice.floats(count, batch, size))]
    if operation == "GRU":
        attributes["linear_before_reset"] = dice.int(0, 1)
    if operation == "LSTM":
        attributes["input_forget"] = dice.int(0, 1)
        inputs += [dice.maybe(dice.floats(count, batch, size)), dice.maybe(dice.floats(count, 3 * size))]
    return Case(operation, 14, inputs, attributes, 3 if operation == "LSTM" else 2)


def attention(dice: Dice) -> Case:
    batch, shared, repeats, queries, keys, size, past = dice.ints(7, 1, 4)
    heads, past = shared * repeats, past * dice.int(0, 1)
    # ONNX Runtime drops the causal mask for one query after a cache, even if there are several new keys.
    keys = 1 if past and queries == 1 else keys
    operands = [dice.floats(batch, heads, queries, size), *dice.floats(2, batch, shared, keys, size)]
    attributes: dict[str, Any] = {"is_causal": dice.int(0, 1)}
    if dice.int(0, 1):
        operands = [x.transpose(0, 2, 1, 3).reshape(batch, x.shape[2], -1) for x in operands]
        attributes |= {"q_num_heads": heads, "kv_num_heads": shared}
    mask = dice.maybe(dice.floats(*dice.pick((), (batch, 1), (batch, heads)), queries, past + keys))
    cache = list(dice.floats(2, batch, shared, past, size)) if past else []
    return Case("Attention", 23, [*operands, mask, *cache], attributes, 3 if past else 1)


def rotary_embedding(dice: Dice) -> Case:
    batch, heads, length, half = dice.ints(4, 1, 4)
    x = dice.floats(*dice.pick((batch, heads, length, 8), (batch, length, heads * 8)))
    positions = np.array(dice.ints((batch, length), 0, 8))
    attributes = {"interleaved": dice.int(0, 1), "num_heads": heads, "rotary_embedding_dim": 2 * half}
    return Case("RotaryEmbedding", 23, [x, *dice.floats(2, 9, half), positions], attributes)


def resize(dice: Dice) -> Case:
    x = image(dice, 2, 2)
    scales = np.array([1, 1, dice.pick(0.5, 0.6, 1, 1.7, 2, 3), dice.pick(0.5, 0.7, 1.5, 2)], np.float32)
    if dice.int(0, 3) == 0:
        opset = dice.int(9, 10)
        scales = scales if opset == 10 else np.maximum(scales, 1)
        return Case(
            "Resize" if opset == 10 else "Upsample", opset, [x, scales], {"mode": dice.pick("nearest", "linear")}
        )
    attributes: dict[str, Any] = {"mode": dice.pick("nearest", "linear", "cubic")}
    mappings = ["half_pixel", "pytorch_half_pixel", "asymmetric", "half_pixel_symmetric"]
    if attributes["mode"] == "nearest":
        attributes["nearest_mode"] = dice.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    elif attributes["mode"] == "cubic":
        attributes["exclude_outside"] = dice.int(0, 1)
    if dice.int(0, 1):
        return Case(
            "Resize", 19, [x, None, scales], attributes | {"coordinate_transformation_mode": dice.pick(*mappings)}
        )
    attributes["coordinate_transformation_mode"] = dice.pick("align_corners", *mappings)
    sizes = np.array([*x.shape[:2], dice.pick(2, 8, 16), dice.pick(2, 4, 32)])
    return Case("Resize", 19, [x, None, None, sizes], attributes, fixed=(3,))


def grid_sample(dice: Dice) -> Case:
    rank = dice.int(2, 3)
    x = image(dice, 2, rank)
    attributes = {
        "mode": dice.pick("nearest", "linear", "cubic" if rank == 2 else "linear"),
        "padding_mode": dice.pick("zeros", "border", "reflection"),
        "align_corners": dice.int(0, 1),
    }
    return Case("GridSample", 20, [x, dice.floats(x.shape[0], *dice.ints(rank, 1, 4), rank)], attributes)


def detection(dice: Dice) -> Case:
    x = image(dice, 2, 2)
    corners = dice.positive(3, 2) * 8 - 2
    regions = np.hstack([corners, corners + dice.positive(3, 2) * 8])
    owners = np.array(dice.ints(3, 0, x.shape[0] - 1))
    align = {"output_height": 2, "output_width": 3, "sampling_ratio": dice.int(0, 2), "mode": dice.pick("avg", "max")}
    limits = [np.array([dice.int(0, 9)]), dice.positive(1) / 2, dice.maybe(dice.floats(1))]
    case: Case = dice.pick(
        Case("RoiAlign", dice.pick(10, 16), [x, regions, owners], align),
        Case("MaxRoiPool", 13, [x, np.hstack([owners[:, None], regions], dtype=np.float32)], {"pooled_shape": [2, 4]}),
        Case("NonMaxSuppression", 11, [dice.positive(2, 20, 4), dice.floats(2, 3, 20), *limits],
             {"center_point_box": dice.int(0, 1)}),
    )  # fmt: skip
    return case


def quantization(dice: Dice) -> Case:
    x, scale, zero = dice.floats(3, 4, 5), dice.positive() / 50, dice.bytes()
    left, right, pixels, weights = dice.bytes(2, 3, 4), dice.bytes(4, 5), dice.bytes(1, 2, 6, 7), dice.bytes(3, 2, 2, 2)
    bias = dice.maybe(np.array(dice.ints(3, -999, 999), np.int32))
    axis = dice.int(-3, 2)
    per_axis = [dice.positive(x.shape[axis]) / 50, dice.maybe(dice.bytes(x.shape[axis]))]
    case: Case = dice.pick(
        Case("QuantizeLinear", 21, [x, *per_axis], {"axis": axis}),
        Case("QuantizeLinear", 21, [x, dice.positive(3, 4, 3) / 50, dice.bytes(3, 4, 3)], {"axis": 2, "block_size": 2}),
        Case("DequantizeLinear", 21, [dice.bytes(*x.shape), *per_axis], {"axis": axis}),
        Case("DynamicQuantizeLinear", 11, [x], outputs=3),
        Case("MatMulInteger", 10, [left, right, dice.maybe(zero), dice.pick(None, zero, dice.bytes(5))]),
        Case(
            "QLinearMatMul", 10, [left, scale, zero, right, dice.positive(5), dice.bytes(5), dice.positive() * 9, zero]
        ),
        Case("ConvInteger", 10, [pixels, weights, dice.maybe(zero), dice.maybe(zero)], {"pads": [1, 0, 0, 1]}),
        Case(
            "QLinearConv", 10, [pixels, scale, zero, weights, dice.positive(3), zero, dice.positive() * 9, zero, bias]
        ),
    )
    return case


def integer_product(dice: Dice) -> Case:
    zero = dice.bytes()
    if dice.int(0, 1):
        rows, depth, columns = dice.ints(3, 1, 130)
        right = dice.bytes(*dice.pick((), (), (2,)), depth, columns)
        return Case("MatMulInteger", 10, [dice.bytes(2, rows, depth), right, zero, dice.bytes()])
    case = conv(dice)
    operands = [dice.bytes(*x.shape) for x in case.inputs[:2] if x is not None]
    return Case("ConvInteger", 10, [*operands, zero, dice.bytes()], case.attributes)


def signal(dice: Dice) -> Case:
    length, inverse = np.array(dice.int(2, 20)), dice.int(0, 1)
    x = dice.floats(2, dice.int(2, 20), 3, dice.int(1, 2))
    frames = [dice.floats(2, 50, 1), np.array(dice.int(1, 9)), dice.maybe(dice.floats(int(length))), length]
    case: Case = dice.pick(
        Case("DFT", 20, [x, None, np.array(dice.int(0, 2))], {"inverse": inverse}),
        Case("DFT", 17, [x[..., :1], dice.maybe(length + x.shape[1])], {"onesided": dice.int(0, 1)}),
        Case("STFT", 17, frames, {"onesided": dice.int(0, 1)}),
        Case(dice.pick("HannWindow", "HammingWindow", "BlackmanWindow"), 17, [length], {"periodic": dice.int(0, 1)}),
        Case(
            "MelWeightMatrix", 17, [length, length * 16, np.array(16000), dice.positive() * 50, dice.positive() * 8000]
        ),
    )
    return case


def rearrangement(dice: Dice) -> Case:
    extents, block, strides = dice.ints(2, 4, 7), dice.ints(2, 1, 3), dice.ints(2, 1, 2)
    counts = (np.array(extents) + 1 - block) // strides + 1
    columns = dice.floats(2, 2 * np.prod(block), np.prod(counts))
    pooled = dice.floats(1, 2, 3, 2)
    places = dice.generator.permutation(48)[:12].reshape(pooled.shape)
    case: Case = dice.pick(
        Case("Col2Im", 18, [columns, np.array(extents), np.array(block)], {"strides": strides, "pads": [1, 0, 0, 1]},
             fixed=(1, 2)),
        Case("MaxUnpool", 11, [pooled, places], {"kernel_shape": [2, 2], "strides": [2, 2]}),
        Case("AffineGrid", 20, [dice.floats(2, 2, 3), np.array([2, 1, *extents])], {"align_corners": dice.int(0, 1)},
             fixed=(1,)),
        Case("DeformConv", 19, [dice.floats(2, 4, 4, 5), dice.floats(6, 2, 2, 3), dice.floats(2, 24, 3, 3),
                                dice.floats(6), dice.positive(2, 12, 3, 3)], {"group": 2, "offset_group": 2}),
    )  # fmt: skip
    return case


FAMILIES: list[Callable[[Dice], Case]] = [
    attention,
    conv,
    conv_transpose,
    detection,
    grid_sample,
    integer_product,
    loss,
    normalization,
    pool,
    quantization,
    rearrangement,
    recurrent,
    resize,
    rotary_embedding,
    signal,
]
