"""Small models with what ONNX Runtime's tools and the exporters of classical models write.

The right results are ONNX Runtime's, which deployed_results.json has. Running this file with onnxruntime installed
writes that anew.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto as T
from onnx import helper, numpy_helper
from onnx.helper import make_node as node

Array = np.ndarray[Any, Any]

RECORDED = Path(__file__).with_name("deployed_results.json")
CASES: dict[str, tuple[onnx.ModelProto, dict[str, Array]]] = {}
OPSETS = {"": 21, "com.microsoft": 1, "ai.onnx.ml": 3}
GENERATOR = np.random.RandomState(11)  # NumPy promises never to change this stream, which the recorded results need.
# Called with a list, each of these makes an array, which the stubs of NumPy do not know.
f32: Any = np.float32
i32: Any = np.int32
u8: Any = np.uint8
i8: Any = np.int8


def noise(*shape: int) -> Array:
    return GENERATOR.standard_normal(shape).astype(f32)


def steps(element: Any, *shape: int) -> Array:
    return GENERATOR.randint(np.iinfo(element).min, np.iinfo(element).max + 1, shape).astype(element)


def weights(*shape: int) -> Array:
    """Without VNNI, ONNX Runtime's sums of larger bytes saturate."""
    return steps(i8, *shape) // 2


def scales(*shape: int) -> Array:
    return GENERATOR.uniform(0.01, 0.03, shape).astype(f32)


def nibbles(*shape: int) -> T:
    return helper.make_tensor("", T.INT4, shape, GENERATOR.randint(-8, 8, shape).flatten().tolist())


def add(name: str, nodes: list[onnx.NodeProto], inputs: dict[str, Array], outputs: list[str], **stored: Any) -> None:
    tensors = [
        value if isinstance(value, T) else numpy_helper.from_array(np.asarray(value)) for value in stored.values()
    ]
    for key, tensor in zip(stored, tensors, strict=True):
        tensor.name = key
    declared = [
        helper.make_tensor_value_info(key, helper.np_dtype_to_tensor_dtype(value.dtype), value.shape)
        for key, value in inputs.items()
    ]
    graph = helper.make_graph(nodes, name, declared, [*map(helper.make_empty_tensor_value_info, outputs)], tensors)
    opsets = [helper.make_opsetid(*pair) for pair in OPSETS.items()]
    CASES[name] = (helper.make_model(graph, opset_imports=opsets, ir_version=10), inputs)


def single(op: str, case: str, *values: Any, given: int = 0, outputs: int = 1, **attributes: Any) -> None:
    """One node. Input number `given` comes at run time, the others are initializers, and None leaves one out."""
    domain = (
        "ai.onnx.ml" if op.startswith("ml.") else "" if onnx.defs.has(op) and op != "Attention" else "com.microsoft"
    )
    domain = "com.microsoft" if op == "RotaryEmbedding" else domain
    op = op.removeprefix("ml.")
    names = ["" if value is None else f"x{i}" for i, value in enumerate(values)]
    results = [f"y{i}" for i in range(outputs)]
    stored = {key: value for key, value in zip(names, values, strict=True) if key}
    inputs = {names[given]: stored.pop(names[given])}
    add(f"{op}_{case}", [node(op, names, results, domain=domain, **attributes)], inputs, results, **stored)


def attention_cases() -> None:
    x, w, bias = noise(2, 3, 4), noise(4, 12), noise(12)
    masks = {
        "lengths": i32([3, 2]),
        "bounds": i32([3, 2, 1, 0]),
        "keys": i32([[1, 0, 1], [0, 1, 1]]),
        "pairs": i32(noise(2, 3, 3) > -0.5),
    }
    for name, mask in masks.items():
        single("Attention", name, x, w, bias, mask, num_heads=2)
    single(
        "Attention",
        "sizes",
        x,
        w[:, :10],
        bias[:10],
        None,
        None,
        noise(1, 2, 3, 3),
        num_heads=2,
        qkv_hidden_sizes=[4, 4, 2],
    )
    single(
        "Attention", "past", x, w, bias, None, noise(2, 2, 2, 1, 2), outputs=2, num_heads=2, unidirectional=1, scale=0.3
    )
    single(
        "QAttention",
        "plain",
        steps(u8, 2, 3, 4),
        weights(4, 12),
        bias,
        f32(0.01),
        scales(12),
        masks["keys"],
        u8(120),
        i8([0] * 12),
        num_heads=2,
    )
    key, value, past = noise(2, 3, 4), noise(2, 3, 4), [noise(2, 2, 1, 2), noise(2, 2, 1, 2)]
    single(
        "MultiHeadAttention",
        "masked",
        x,
        key,
        value,
        bias,
        masks["keys"],
        noise(2, 1, 3, 3),
        num_heads=2,
        mask_filter_value=-2.0,
    )
    single(
        "MultiHeadAttention", "past", x, key, value, bias, None, None, *past, outputs=3, num_heads=2, unidirectional=1
    )
    single("MultiHeadAttention", "cross", x, noise(2, 2, 5, 2), noise(2, 2, 5, 2), num_heads=2)
    tables = noise(8, 2), noise(8, 2)
    single("RotaryEmbedding", "offset", noise(2, 3, 8), np.array([2]), *tables)
    single(
        "RotaryEmbedding",
        "part",
        noise(1, 2, 2, 6),
        np.array([[5, 1]]),
        *tables,
        interleaved=1,
        rotary_embedding_dim=4,
        num_heads=2,
    )
    embeddings = noise(5, 4), noise(3, 4), noise(2, 4), noise(4), noise(4)
    words, kinds = i32([[4, 0, 2], [1, 1, 3]]), i32([[0, 0, 1], [0, 1, 1]])
    single("EmbedLayerNormalization", "all", words, kinds, *embeddings, i32([[1, 1, 0], [1, 1, 1]]), outputs=3)

    stored = [u8(table * 30 + 128) for table in embeddings]
    single(
        "QEmbedLayerNormalization",
        "all",
        words,
        kinds,
        *stored,
        None,
        *f32([0.1, 0.2, 0.3, 0.4, 0.5]),
        *u8([128, 120, 130, 99, 140]),
        outputs=2,
    )


def grouped_attention_cases() -> None:
    def case(
        name: str, count: int, past: int, lengths: list[int], *more: Any, size: int = 8, **attributes: Any
    ) -> None:
        batch, outputs = len(lengths), attributes.pop("outputs", 1)
        operands: list[Any] = [noise(batch, count, 2 * size), noise(batch, count, size), noise(batch, count, size)]
        if attributes.pop("packed", False):
            operands = [np.concatenate(operands, 2), None, None]
        operands += [noise(batch, 1, past, size) if past else None for _ in range(2)]
        operands += [i32(lengths) - 1, i32(max(lengths)), *more]
        single("GroupQueryAttention", name, *operands, outputs=3, num_heads=2, kv_num_heads=1, **attributes)
        del CASES[f"GroupQueryAttention_{name}"][0].graph.output[outputs:]

    tables = noise(8, 8), noise(8, 8)
    case("prompt", 2, 0, [2], *tables, size=16, do_rotary=1, packed=True, outputs=2)
    case("ragged", 1, 2, [3, 2], *tables, size=16, do_rotary=1, rotary_interleaved=1)
    case("positions", 2, 1, [3], *tables, np.array([[6, 2]]), size=16, do_rotary=1)
    case("prompt_positions", 2, 0, [2], *tables, np.array([[3, 7]]), size=16, do_rotary=1)
    case("window", 2, 3, [5], local_window_size=2, softcap=1.5, outputs=3)
    case("roomy_cache", 1, 5, [3], scale=0.2, smooth_softmax=1)
    case("sink", 2, 1, [3], None, None, None, noise(1, 2, 2, 3), noise(2))
    case("both_ways", 3, 0, [3], causal=0)


def packed_cases() -> None:
    for bits, rows, depth in (2, 1, 64), (4, 2, 40), (4, 5, 96), (8, 4, 32):
        blocks = -(-depth // 16)
        operands = noise(rows, depth), steps(u8, 3, blocks, 2 * bits), scales(3, blocks)
        sizes: dict[str, Any] = {"K": depth, "N": 3, "bits": bits, "block_size": 16}
        single("MatMulNBits", f"{bits}_{rows}", *operands, **sizes)
        zero_points = steps(u8, 3, -(-blocks * bits // 8))
        single("MatMulNBits", f"{bits}_{rows}_shifted", *operands, zero_points, None, noise(3), **sizes)
    operands, sizes = (noise(2, 32), steps(u8, 3, 2, 8), scales(3, 2)), {"K": 32, "N": 3, "block_size": 16}
    single("MatMulNBits", "real_zero_points", *operands, noise(3, 2) + 8, **sizes)
    single("MatMulNBits", "groups", *operands, None, i32(np.arange(32) % 2), **sizes)
    single("MatMulNBits", "halves", operands[0].astype("float16"), operands[1], operands[2].astype("float16"), **sizes)
    rows_wanted = np.array([2, -3])
    single(
        "GatherBlockQuantized",
        "bytes",
        steps(u8, 3, 16),
        rows_wanted,
        scales(3, 2),
        steps(u8, 3, 1),
        given=1,
        block_size=16,
    )
    single(
        "GatherBlockQuantized", "int4", nibbles(3, 18), rows_wanted, scales(3, 2), nibbles(3, 2), given=1, block_size=16
    )
    single(
        "GatherBlockQuantized",
        "down",
        nibbles(20, 2),
        np.array([[17, 1]]),
        scales(2, 2),
        given=1,
        block_size=16,
        quantize_axis=0,
    )
    forms: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
        "int4": ({"w": nibbles(512, 8), "s": scales(16, 8)}, {"axis": 0, "block_size": 32}),
        "int4_shifted": ({"w": nibbles(512, 8), "s": scales(6, 8), "z": nibbles(6, 8)}, {"axis": 0, "block_size": 96}),
        "columns": ({"w": steps(i8, 512, 8), "s": scales(8)}, {"axis": 1}),
        "whole": ({"w": steps(u8, 512, 8), "s": f32(0.01), "z": u8(100)}, {}),
    }
    for name, (stored, attributes) in forms.items():
        nodes = [node("DequantizeLinear", [*stored], ["b"], **attributes), node("MatMul", ["x", "b"], ["y"])]
        add(f"stored_{name}", nodes, {"x": noise(2, 512)}, ["y"], **stored)
    nodes = [node("DequantizeLinear", ["w", "s"], ["b"], axis=0), node("Gemm", ["x", "b", "c"], ["y"], transB=1)]
    add("stored_gemm", nodes, {"x": noise(2, 512)}, ["y"], w=steps(i8, 8, 512), s=scales(8), c=noise(8))


def quantized_cases() -> None:
    def operand(*shape: int) -> tuple[Any, ...]:
        return steps(u8, *shape), scales(1).reshape(()), u8(GENERATOR.randint(100, 150))

    result = f32(0.037), u8(110)
    for op in "QLinearAdd", "QLinearMul":
        single(op, "plain", *operand(2, 3), *operand(3), *result)
    single("QLinearSigmoid", "plain", *operand(6), *result)
    single("QLinearLeakyRelu", "plain", *operand(6), *result, alpha=0.3)
    single("QLinearSoftmax", "rows", *operand(2, 2, 3), f32(1 / 256), u8(0), axis=1, opset=11)
    single("QLinearSoftmax", "axis", *operand(2, 2, 3), f32(1 / 256), u8(0), axis=1, opset=13)
    single("QLinearGlobalAveragePool", "last", *operand(1, 3, 3, 2), *result, channels_last=1)
    single("QLinearAveragePool", "plain", *operand(1, 1, 3, 4), *result, kernel_shape=[2, 2], pads=[1, 0, 0, 0])
    single("QLinearConcat", "plain", *result, *operand(2, 1), *operand(2, 2), given=2, axis=1)
    single("QLinearWhere", "plain", noise(4) > 0, *operand(4), *operand(4), *result)
    right = weights(3, 5), scales(3), i8([0] * 3)
    single("QGemm", "bytes", *operand(2, 5), *right, i32([900, -70, 5]), *result, transB=1, alpha=0.5)
    single("QGemm", "reals", *operand(5, 2), *right, transA=1, transB=1)
    single("QLinearMatMul", "stored", *operand(2, 5), right[0].T, *right[1:], *result)
    single(
        "QLinearConv",
        "stored",
        *operand(1, 2, 4, 3),
        weights(3, 2, 2, 2),
        *right[1:],
        *result,
        i32([900, -70, 5]),
        pads=[1, 0, 0, 1],
        strides=[2, 1],
    )
    single(
        "MatMulIntegerToFloat",
        "plain",
        steps(u8, 2, 5),
        right[0].T,
        f32(0.1),
        scales(3),
        u8(9),
        i8([1, 2, 3]),
        noise(3),
    )
    single("MatMulInteger", "stored", steps(u8, 2, 1, 5), right[0].T, np.array(7, u8), given=2)
    single("DynamicQuantizeMatMul", "plain", noise(2, 5), right[0].T, scales(3), None, noise(3))
    parameters = scales(1, 8) / 100, i8([[0] * 8]), scales(1), i8([0])
    single(
        "DynamicQuantizeLSTM",
        "step",
        f32([[[0, 255, 31]]]),
        weights(1, 3, 8),
        weights(1, 2, 8),
        noise(1, 16),
        *[None] * 4,
        *parameters,
        outputs=3,
        hidden_size=2,
    )
    single(
        "FusedConv",
        "clip",
        noise(1, 2, 3, 3),
        noise(2, 2, 2, 2),
        noise(2),
        noise(1, 2, 2, 2),
        activation="Clip",
        activation_params=[-1.0, 2.0],
    )
    single(
        "FusedGemm", "leaky", noise(2, 3), noise(2, 3), noise(2), transB=1, activation="LeakyRelu", activation_alpha=0.2
    )


def forest(prefix: str, targets: list[int], signed: bool = True) -> dict[str, Any]:
    """A tree of three tests for each way of comparing."""
    modes = [f"BRANCH_{name}" for name in ("LEQ", "LT", "GTE", "GT", "EQ", "NEQ")] * 2
    count = 7 * len(modes)
    votes = [(tree, leaf, target) for tree in range(len(modes)) for leaf in range(3, 7) for target in targets]
    values = noise(len(votes)) if signed else GENERATOR.uniform(0, 1 / len(modes), len(votes))
    return {
        "nodes_treeids": np.arange(count) // 7,
        "nodes_nodeids": np.arange(count) % 7,
        "nodes_modes": [mode if at < 3 else "LEAF" for mode in modes for at in range(7)],
        "nodes_featureids": GENERATOR.randint(0, 3, count),
        "nodes_values": f32(GENERATOR.randint(-1, 2, count)).tolist(),
        "nodes_truenodeids": [1, 3, 5, 0, 0, 0, 0] * len(modes),
        "nodes_falsenodeids": [2, 4, 6, 0, 0, 0, 0] * len(modes),
        # ONNX Runtime takes NaN != x to hold, whatever this says.
        "nodes_missing_value_tracks_true": [
            int(mode == "BRANCH_NEQ" or GENERATOR.rand() < 0.5) for mode in modes for _ in range(7)
        ],
        f"{prefix}_weights": values.tolist(),
        **{f"{prefix}_{name}": [vote[i] for vote in votes] for i, name in enumerate(("treeids", "nodeids", "ids"))},
    }


def classical_cases() -> None:
    rows = f32(GENERATOR.choice([-1, -0.0, 0, 0.5, 1, np.nan, np.inf], (11, 3)))
    for kind in "SUM", "AVERAGE", "MIN", "MAX":
        single(
            "ml.TreeEnsembleRegressor",
            kind,
            rows,
            **forest("target", [0]),
            n_targets=1,
            aggregate_function=kind,
            base_values=[0.5],
        )
    two: dict[str, Any] = {"outputs": 2, "classlabels_int64s": [4, 9]}
    single("ml.TreeEnsembleClassifier", "votes", rows, **forest("class", [0], False), **two)
    single(
        "ml.TreeEnsembleClassifier",
        "margin",
        rows,
        **forest("class", [0]),
        **two,
        post_transform="LOGISTIC",
        base_values=[0.3],
    )
    single(
        "ml.TreeEnsembleClassifier",
        "three",
        rows,
        **forest("class", [0, 1, 2]),
        outputs=2,
        classlabels_int64s=[5, 3, 1],
        post_transform="SOFTMAX",
    )
    x = noise(3, 2)
    for transform in "NONE", "LOGISTIC", "SOFTMAX_ZERO":
        single(
            "ml.LinearClassifier",
            transform,
            x,
            outputs=2,
            coefficients=noise(6).tolist(),
            intercepts=noise(3).tolist(),
            classlabels_ints=[7, 8, 9],
            post_transform=transform,
        )
    single("ml.LinearRegressor", "probit", x, coefficients=[0.1, 0.1], intercepts=[0.5], post_transform="PROBIT")
    for kernel in "LINEAR", "POLY", "RBF", "SIGMOID":
        machine: dict[str, Any] = {
            "kernel_type": kernel,
            "kernel_params": [0.5, 1.0, 2.0],
            "support_vectors": noise(8).tolist(),
        }
        single("ml.SVMRegressor", kernel, x, **machine, n_supports=4, coefficients=noise(4).tolist(), rho=[0.2])
    single(
        "ml.SVMClassifier",
        "three",
        x,
        outputs=2,
        **machine,
        vectors_per_class=[1, 2, 1],
        coefficients=noise(8).tolist(),
        rho=noise(3).tolist(),
        classlabels_ints=[1, 2, 3],
    )
    single(
        "ml.SVMClassifier",
        "two",
        x,
        outputs=2,
        **machine,
        vectors_per_class=[2, 2],
        coefficients=noise(4).tolist(),
        rho=[0.1],
        classlabels_ints=[1, 2],
    )
    for norm in "MAX", "L1", "L2":
        single("ml.Normalizer", norm, f32([[1, -2], [0, 0], [3, 4]]), norm=norm)
    single("ml.Scaler", "plain", x, offset=[1.0, 2.0], scale=[3.0, 0.5])
    single("ml.Imputer", "nan", rows[:4], imputed_value_floats=[7.0, 8.0, 9.0], replaced_value_float=float("nan"))
    single("ml.OneHotEncoder", "plain", np.array([[4], [1], [2]]), cats_int64s=[4, 2])
    single("ml.FeatureVectorizer", "plain", x, noise(3, 2), inputdimensions=[1, 3])
    there = node(
        "LabelEncoder",
        ["x"],
        ["s"],
        domain="ai.onnx.ml",
        keys_int64s=[5, 1],
        values_strings=["a", "b"],
        default_string="c",
    )
    back = node(
        "LabelEncoder",
        ["s"],
        ["y"],
        domain="ai.onnx.ml",
        keys_strings=["c", "a"],
        values_floats=[1.5, 2.5],
        default_float=9.0,
    )
    add("labels_through_strings", [there, back], {"x": np.array([1, 5, 3])}, ["y"])


def rounding_cases() -> None:
    """The input and the state are rounded to 8 bits."""
    stored = weights(2, 3, 8), weights(2, 2, 8), noise(2, 16), None, noise(2, 1, 2), None, None
    parameters = scales(2), i8([0, 0]), scales(2), i8([0, 0])
    attributes: dict[str, Any] = {"outputs": 3, "hidden_size": 2, "direction": "bidirectional"}
    single("DynamicQuantizeLSTM", "rounded", noise(3, 1, 3), *stored, *parameters, **attributes)


def sliding_cases() -> None:
    """The rows of a sliding cache beyond those that it holds are unspecified, so these caches end up full."""
    for name, count, room, lengths in ("step", 1, 4, [7, 4]), ("prompt", 5, 2, [5]), ("chunk", 4, 3, [9]):
        rows = [noise(len(lengths), count, size) for size in (16, 8, 8)]
        cache = [noise(len(lengths), 1, room, 8) for _ in range(2)]
        attributes: dict[str, Any] = {"num_heads": 2, "kv_num_heads": 1, "local_window_size": 2, "outputs": 3}
        operands = *rows, *cache, i32(lengths) - 1, i32(max(lengths))
        single("GroupQueryAttention", f"sliding_{name}", *operands, sliding_window_cache=1, **attributes)


def exported_cases() -> None:
    for form in 0, 1:
        operands = noise(2, 11), steps(u8, 28), scales(4)
        single("MatMulBnb4", f"{form}", *operands, K=11, N=5, block_size=16, quant_type=form)
    for classes in 2, 4:
        pairs = classes * (classes - 1) // 2
        sizes = {"support_vectors": 2 * classes, "coefficients": classes * (classes - 1), "rho": pairs}
        machine: dict[str, Any] = {key: noise(size).tolist() for key, size in sizes.items()}
        machine |= {"prob_a": noise(pairs).tolist(), "prob_b": noise(pairs).tolist(), "kernel_params": [1.0, 0.0, 0.0]}
        machine |= {"vectors_per_class": [1] * classes, "classlabels_ints": list(range(classes)), "outputs": 2}
        single("ml.SVMClassifier", f"chances_{classes}", noise(5, 2), **machine)
    leaves = forest("target", [0, 0]) | {"target_weights": np.repeat(noise(48), 2).tolist()}
    single("ml.TreeEnsembleRegressor", "repeated_votes", noise(200, 3), **leaves, n_targets=1)
    for axis in 1, 2, 3:
        nodes = [node("Shape", ["x"], ["s"]), node("Flatten", ["x"], ["f"], axis=axis), node("Softmax", ["f"], ["m"])]
        add(f"converted_softmax_{axis}", [*nodes, node("Reshape", ["m", "s"], ["y"])], {"x": noise(2, 2, 3)}, ["y"])


attention_cases()
grouped_attention_cases()
packed_cases()
quantized_cases()
classical_cases()
rounding_cases()
sliding_cases()
exported_cases()


def recorded_results() -> dict[str, list[Array]]:
    return {
        name: [np.array(values, dtype).reshape(shape) for dtype, shape, values in outputs]
        for name, outputs in json.loads(RECORDED.read_text()).items()
    }


def record() -> None:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    lines = []
    for name, (model, inputs) in CASES.items():
        results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, inputs)
        outputs = [(x.dtype.name, x.shape, [float(f"{value:.5g}") for value in x.flat]) for x in results]
        lines.append(f'"{name}": {json.dumps(outputs, separators=(",", ":"))}')
    RECORDED.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    record()
