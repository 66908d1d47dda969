#!/usr/bin/env python3
"""Long sums are as accurate as NumPy's, and reading a huge view does not copy it. GRAFT names the program."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import onnx

GRAFT = os.environ.get("GRAFT", "build/bin/graft")
PIPELINES = ("reference", "stream", "cpu")
Array = np.ndarray[Any, Any]

# `v` is a vector, `tall` has many rows, `thin` has three columns, and `cube` has many short rows in its last two axes.
SUMS = (
    "v @ v",
    "v[::3] @ v[::-3]",
    "v[: len(tall)] @ tall",
    "tall.T @ v[: len(tall)]",
    "tall.T.copy() @ v[: len(tall)]",
    "tall.T @ tall",
    "thin.T @ thin",
    "v.sum()",
    "(v * 2).sum()",
    "thin[:, :2].sum()",
    "(thin[:, :2] * 2).sum()",
    "thin.sum(axis=0)",
    "(thin * 2).sum(axis=0)",
    "(thin.T * 2).sum(axis=1)",
    "(thin.T.copy().T * 2).sum(axis=0)",
    "(cube * 2).sum(axis=(1, 2))",
    "(cube * 2).sum(axis=(0, 1))",
    "(cube.transpose(1, 0, 2) * 2).sum(axis=(0, 2))",
    "np.broadcast_to(v, (3, len(v))).sum(axis=1)",
)

# `wide` repeats a row, `high` a column, and `deep` has a repeated axis between two others.
READS = (
    "wide.max(axis=1)",
    "wide.min(axis=0)",
    "high.sum(axis=0)",
    "wide.sum()",
    "high.mean(axis=1)",
    "wide.any(axis=0)",
    "high.all(axis=1)",
    "wide.argmax(axis=1)",
    "high.argmin(axis=1)",
    "deep.sum(axis=1)",
    "deep.max(axis=(0, 1))",
    "deep.sum(axis=(0, 2))",
    "deep.argmax(axis=0)[:3]",
    "wide @ row",
    "row @ wide",
)


def run(model: Path, inputs: dict[str, Array], *flags: str) -> list[Array]:
    with tempfile.TemporaryDirectory() as scratch:
        command = [GRAFT, "run", str(model), "--output-dir", scratch, *flags]
        for name, value in inputs.items():
            np.save(model.with_name(f"{name}.npy"), value)
            command += ["--input", f"{name}={model.with_name(name)}.npy"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise AssertionError(done.stderr)
        return [np.load(Path(scratch, f"{index}.npy")) for index in range(len(os.listdir(scratch)))]


def in_numpy(source: str, inputs: dict[str, Array]) -> Any:
    names: dict[str, Any] = {}
    exec(source, names)
    return names["main"](**inputs)


class LargeOperands(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, source: str) -> Path:
        (path := self.folder / "program.py").write_text(source)
        return path

    def test_long_sums_are_as_accurate_as_numpy(self) -> None:
        # The loop makes the code hot, so that `cpu` runs it as native code.
        body = f"for _ in range(len(cube)):\n        sums = ({', '.join(SUMS)})\n    return sums"
        source = f"import numpy as np\ndef main(v, tall, thin, cube):\n    {body}\n"
        shapes = {"v": (600_000,), "tall": (30_000, 33), "thin": (200_000, 3), "cube": (2, 100_000, 3)}
        for dtype, value in ((np.float16, 0.01), (np.float32, 0.1), (np.float64, 0.1)):
            inputs = {name: np.full(shape, value, dtype) for name, shape in shapes.items()}
            theirs = in_numpy(source, inputs)
            # Every term is equal, so the sums of ones count them.
            counts = in_numpy(source, {name: np.ones(shape) for name, shape in shapes.items()})
            term = np.longdouble(dtype(value))
            unknown_sizes = [
                f"--type={name}=f{8 * dtype().itemsize}[{','.join('?' * len(shape))}]" for name, shape in shapes.items()
            ]
            for pipeline, types in [*((name, []) for name in PIPELINES), ("cpu", unknown_sizes)]:
                ours = run(self.write(source), inputs, "--pipeline", pipeline, *types)
                for formula, got, numpys, count in zip(SUMS, ours, theirs, counts, strict=True):
                    exact = count * term ** (2 if "@" in formula else 1)
                    with self.subTest(formula, dtype=dtype, pipeline=pipeline, types=bool(types)):
                        # Errors of a few units in the last place are a matter of luck.
                        allowed = max(
                            np.abs(numpys / exact - 1).max(), np.finfo(dtype).eps * (2 if dtype is np.float16 else 16)
                        )
                        self.assertLessEqual(np.abs(got / exact - 1).max(), allowed)

    def test_an_infinity_in_a_long_sum_stays_one(self) -> None:
        body = "for _ in range(x.shape[1]):\n        sums = (x * 2).sum(), (x * 2).sum(axis=0)\n    return sums"
        source = f"def main(x):\n    {body}\n"
        x = np.ones((20_000, 3))
        x[5, 1] = np.inf
        for pipeline in PIPELINES:
            total, columns = run(self.write(source), {"x": x}, "--pipeline", pipeline)
            self.assertEqual((total, columns.tolist()), (np.inf, [40_000, np.inf, 40_000]))

    def test_reading_a_view_does_not_copy_it(self) -> None:
        source = (
            "import numpy as np\ndef main(row):\n    n = len(row)\n"
            "    wide, high = np.broadcast_to(row, (n, n)), np.broadcast_to(row[:, None], (n, n))\n"
            "    deep = np.broadcast_to(row.reshape(100, 1, -1), (100, n, n // 100))\n"
            f"    return {', '.join(READS)}\n"
        )
        for dtype in (np.float64, np.int16):
            inputs = {"row": np.random.default_rng(1).integers(0, 50, 5000).astype(dtype)}
            expected = in_numpy(source, inputs)
            for pipeline in PIPELINES:
                # A view has 25 million elements, which take 200 MB in the type of a sum.
                results = run(self.write(source), inputs, "--pipeline", pipeline, "--memory-limit", "100")
                for formula, got, want in zip(READS, results, expected, strict=True):
                    with self.subTest(formula, dtype=dtype, pipeline=pipeline):
                        np.testing.assert_array_equal(got, want, strict=True)

    def test_a_masked_filter_does_not_see_later_rows(self) -> None:
        generator = np.random.default_rng(2)
        weights = generator.standard_normal((32, 32, 3, 3), np.float32)
        weights[:, :, 2] = 0
        x, y = (onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, 32, 24, 24]) for name in "xy")
        node = onnx.helper.make_node("Conv", ["x", "w"], ["y"], pads=[1] * 4)
        graph = onnx.helper.make_graph([node], "masked", [x], [y], [onnx.numpy_helper.from_array(weights, "w")])
        model = self.folder / "masked.onnx"
        onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)]), model)
        image = generator.standard_normal((1, 32, 24, 24), np.float32)
        (before,) = run(model, {"x": image})
        image[:, :, 11:] = 1e9
        (after,) = run(model, {"x": image})
        np.testing.assert_array_equal(after[:, :, :11], before[:, :, :11])


if __name__ == "__main__":
    unittest.main()
