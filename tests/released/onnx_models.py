"""ONNX models with weights and inputs, for check_released.py."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import onnx
from cases import FAMILIES, Array, Dice
from compare import build

SEEDS_PER_FAMILY = 3

# These have the sequences of nodes that the cpu pipeline fuses, and constant weights for its kernels to pack.
CONVOLUTIONAL = """
network (float[batch, 3, 24, 24] x) => (float[batch, 10] scores, float[batch, 32, 12, 12] features) {
  stem = Conv<pads = [1, 1, 1, 1]>(x, stem_weights, bias)
  variance = Exp(spread)
  normal = BatchNormalization(stem, scale, bias, mean, variance)
  active = Relu(normal)
  pooled = MaxPool<kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]>(active)
  wide = Conv<pads = [1, 1, 1, 1]>(pooled, wide_weights, bias)
  residual = Add(wide, pooled)
  block = Relu(residual)
  depthwise = Conv<group = 32, pads = [1, 1, 1, 1]>(block, depthwise_weights)
  gated = HardSwish(depthwise)
  pointwise = Conv(gated, pointwise_weights, bias)
  features = InstanceNormalization(pointwise, scale, bias)
  smooth = AveragePool<kernel_shape = [2, 2]>(pointwise)
  summary = GlobalAveragePool(smooth)
  flat = Flatten(summary)
  logits = Gemm<transB = 1>(flat, head)
  scores = Softmax(logits)
}
"""
CONVOLUTIONAL_WEIGHTS = {
    "stem_weights": (32, 3, 3, 3),
    "wide_weights": (32, 32, 3, 3),
    "depthwise_weights": (32, 1, 3, 3),
    "pointwise_weights": (32, 32, 1, 1),
    "head": (10, 32),
    **dict.fromkeys(("scale", "bias", "mean", "spread"), (32,)),
}

# Attention twice: written out, as exporters do, and as one node.
TRANSFORMER = """
network (float[batch, length, 32] x) => (float[batch, length, 32] y) <float root = {5.657}> {
  normal = LayerNormalization(x, scale, bias)
  query = MatMul(normal, query_weights)
  key = MatMul(normal, key_weights)
  value = MatMul(normal, value_weights)
  turned = Transpose<perm = [0, 2, 1]>(key)
  products = MatMul(query, turned)
  scaled = Div(products, root)
  shares = Softmax(scaled)
  mixed = MatMul(shares, value)
  attended = Attention<q_num_heads = 4, kv_num_heads = 4, is_causal = 1>(mixed, key, value)
  residual = Add(x, attended)
  steady = RMSNormalization(residual, scale)
  projected = MatMul(steady, output_weights)
  shifted = Add(projected, bias)
  y = Gelu(shifted)
}
"""
TRANSFORMER_WEIGHTS = {
    **dict.fromkeys(("query_weights", "key_weights", "value_weights", "output_weights"), (32, 32)),
    **dict.fromkeys(("scale", "bias"), (32,)),
}


@dataclass
class Model:
    name: str
    content: bytes
    inputs: dict[str, Array]


def network(name: str, text: str, weights: dict[str, tuple[int, ...]], input_shape: tuple[int, ...]) -> Model:
    dice = Dice(0)
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["" : 23]> {text}')
    for weight, shape in weights.items():
        # Scaled so that values stay near 1 from layer to layer.
        values = dice.floats(*shape) / math.sqrt(math.prod(shape[1:]))
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, weight))
    return Model(name, model.SerializeToString(), {"x": dice.floats(*input_shape)})


def whole_models() -> Iterator[Model]:
    yield network("onnx/convolutional", CONVOLUTIONAL, CONVOLUTIONAL_WEIGHTS, (2, 3, 24, 24))
    yield network("onnx/transformer", TRANSFORMER, TRANSFORMER_WEIGHTS, (2, 7, 32))


def node_models() -> Iterator[Model]:
    """Of one node each, from every family in tests/onnx_nn/cases.py."""
    for family in FAMILIES:
        for seed in range(SEEDS_PER_FAMILY):
            dice = Dice(seed)
            model, inputs = build(dice, family(dice))
            yield Model(f"onnx/{family.__name__}-{seed}", model.SerializeToString(), inputs)
