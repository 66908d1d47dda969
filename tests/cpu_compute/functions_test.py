#!/usr/bin/env python3
"""The mathematical functions are accurate on arrays, in kernels and in native code. GRAFT names the program."""

import math
import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np

GRAFT = os.environ.get("GRAFT", "build/bin/graft")
Array = np.ndarray[Any, Any]

UNARY = "exp exp2 expm1 log log2 log10 log1p cbrt"
UNARY += " sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh"
FORMULAS = [f"np.{name}(x)" for name in UNARY.split()] + ["np.arctan2(x, y)", "np.hypot(x, y)", "x**y", "erf(x)"]
# In units in the last place; all others are within 1. Just before sinh and cosh overflow, they are the C library's.
BOUNDS = {"np.tanh(x)": 1.25, "np.sinh(x)": 2, "np.cosh(x)": 2}
# NumPy's own error is larger here.
SINGLE_BOUNDS = BOUNDS | {"np.exp(x)": 1.1}


def operands(dtype: Any) -> tuple[Array, Array]:
    """All pairs of special values, and then samples at every scale. The count is no multiple of a vector's length."""
    limits, dice = np.finfo(dtype), np.random.default_rng(1)
    edge = float(np.log(limits.max))
    sizes = [
        0,
        0.5,
        1,
        2,
        3,
        8,
        10,
        1000,
        math.pi,
        math.pi / 2,
        edge - 1e-4,
        edge + 0.6,
        edge + 0.8,
        math.inf,
        math.nan,
    ]
    special = np.array([*sizes, limits.max, limits.tiny, limits.smallest_subnormal, 1 - limits.epsneg], dtype)
    pairs = np.meshgrid(*[np.concatenate([special, -special])] * 2)

    def sample() -> Array:
        scales = np.exp(dice.uniform(-edge - 10, edge, 4001)) * dice.choice([-1, 1], 4001)
        turns = dice.integers(1, 300_000, 2000) * (math.pi / 2)
        return np.concatenate([*(dice.uniform(-size, size, 10_000) for size in (1, 2, 10, edge + 40)), scales, turns])

    x, y = (np.concatenate([pair.ravel(), sample()]).astype(dtype) for pair in pairs)
    return x, y


def exact(formula: str, x: Array, y: Array) -> Array:
    def erf(values: Array) -> Array:
        # A series of positive terms, which has converged wherever the result is not yet 1.
        near = np.clip(values, -7, 7)
        term = total = near
        for n in range(1, 200):
            term = term * (2 * near * near) / (2 * n + 1)
            total = total + term
        return np.asarray(total * np.exp(-near * near) / np.sqrt(np.arctan(np.longdouble(1))))

    return np.asarray(eval(formula, {"np": np, "erf": erf, "x": x.astype(np.longdouble), "y": y.astype(np.longdouble)}))


class Functions(unittest.TestCase):
    def check(self, dtype: Any) -> None:
        x, y = operands(dtype)
        bounds = SINGLE_BOUNDS if dtype == np.float32 else BOUNDS
        wanted = [exact(formula, x, y) for formula in FORMULAS]
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            np.save(folder / "x.npy", x)
            np.save(folder / "y.npy", y)
            # Negating twice, with a copy between, gives each function a group to be fused with.
            results = ", ".join(f"-(-({formula})).copy()" for formula in FORMULAS)
            source = f"import numpy as np\nfrom scipy.special import erf\ndef main(x, y):\n    return {results}\n"
            (folder / "functions.py").write_text(source)
            for way, saving in (("kernels", 10**9), ("native code", 0)):
                options = ["--input", "x=x.npy", "--input", "y=y.npy", "--set", f"fuse.least_saving={saving}"]
                command = [os.path.abspath(GRAFT), "run", "functions.py", *options, "--output-dir", "results"]
                subprocess.run(command, cwd=folder, check=True, timeout=300)
                for position, formula in enumerate(FORMULAS):
                    with self.subTest(formula, way=way):
                        got = np.load(folder / "results" / f"{position}.npy")
                        self.assertEqual(got.dtype, dtype)
                        self.compare(got, wanted[position], bounds.get(formula, 1), x, y)

    def compare(self, got: Array, want: Array, bound: float, x: Array, y: Array) -> None:
        rounded = want.astype(got.dtype)
        unit = np.spacing(np.minimum(np.abs(rounded), np.finfo(got.dtype).max / 2 * 1.5))
        same = (got == rounded) & (np.signbit(got) == np.signbit(rounded)) | np.isnan(got) & np.isnan(rounded)
        errors = np.where(same, 0, np.where(want == 0, np.inf, np.nan_to_num(np.abs(got - want) / unit, nan=np.inf)))
        worst = errors.argmax()
        self.assertLess(errors[worst], bound, f"{got[worst]!r} for {want[worst]!r} at {x[worst]!r}, {y[worst]!r}")

    def test_float32(self) -> None:
        with np.errstate(all="ignore"):
            self.check(np.float32)

    def test_float64(self) -> None:
        with np.errstate(all="ignore"):
            self.check(np.float64)


if __name__ == "__main__":
    unittest.main()
