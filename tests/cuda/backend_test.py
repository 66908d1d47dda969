#!/usr/bin/env python3
"""The cuda backend against the stand-in, which must be in LD_LIBRARY_PATH. Usage: backend_test.py GRAFT"""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

GRAFT = sys.argv[1]
WORKLOADS = Path(__file__).resolve().parents[1] / "benchmarks/workloads"
RANDOM = np.random.default_rng(0)
DOUBLE = "def main(x):\n    return x + x\n"
STENCIL = """def main(u, h, steps):
    n, m = u.shape
    old = u.copy()
    for _ in range(steps):
        for i in range(n):
            for j in range(1, m - 1):
                below = old[i + 1, j] if i < n - 1 else 0.0
                around = old[max(i - 1, 0), j] + below + old[i, j - 1] + old[i, (j + 1) % m]
                u[i, j] = around * (0.06 / (h * h)) + i / n
        for i in range(n):
            u[i, 0] = u[i, 1]
        old[:] = u
    return u
"""
TRAFFIC = ("uploads", "downloads", "waits")
#: The queue and its stream each wait before they free what they own.
WAITS_AT_THE_END = 2
LARGE, SMALL = RANDOM.standard_normal(20000), RANDOM.standard_normal(100)


def f32(*shape: int) -> np.ndarray:
    return RANDOM.standard_normal(shape).astype(np.float32)


class Backend(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def graft(self, *words: str, **settings: str) -> subprocess.CompletedProcess[str]:
        steering = {f"STAND_IN_{name.upper()}": value for name, value in {**settings, "counts": "counts"}.items()}
        return subprocess.run(
            [GRAFT, *words], cwd=self.folder, env=os.environ | steering, capture_output=True, text=True, timeout=300
        )

    def flags(self, source: str, inputs: dict[str, Any]) -> list[str]:
        (self.folder / "p.py").write_text(source)
        flags = ["--output-dir", "results"]
        for name, value in inputs.items():
            if isinstance(value, np.ndarray):
                np.save(self.folder / f"{name}.npy", value)
            flags += ["--input", f"{name}={name}.npy" if isinstance(value, np.ndarray) else f"{name}={value}"]
        return flags

    def counts(
        self, source: str, inputs: dict[str, Any], *words: str, file: str = "p.py", **settings: str
    ) -> Counter[str]:
        """Runs the program, compares its results with CPython's, and gives the stand-in's counts."""
        pipeline = ["--pipeline", "cuda"] if file == "p.py" else []
        done = self.graft("run", file, *pipeline, *self.flags(source, inputs), *words, **settings)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        module: dict[str, Any] = {}
        exec(source, module)
        wanted = module["main"](**inputs)
        for number, want in enumerate(wanted if isinstance(wanted, tuple) else [wanted]):
            np.testing.assert_allclose(np.load(self.folder / f"results/{number}.npy"), want, 1e-4, 1e-5)
        counts = Counter(json.loads((self.folder / "counts").read_text()))
        self.assertEqual(counts["blocks_left"], 0)
        return counts

    def complaint(self, source: str, inputs: dict[str, Any], *words: str, **settings: str) -> str:
        done = self.graft("run", "p.py", "--pipeline", "cuda", *self.flags(source, inputs), *words, **settings)
        self.assertIn(done.returncode, (1, 3))
        return done.stderr

    def expect_a_quiet_loop(self, source: str, inputs: dict[str, Any], steps: int) -> None:
        few, many = (self.counts(source, inputs | {"steps": turns}) for turns in (1, steps))
        for what in TRAFFIC:
            self.assertEqual(many[what], few[what], what)
        self.assertGreater(many["kernels"], steps)
        # The graphs spare the host at least a third of its launches.
        self.assertLess(many["commands"], (many["kernels"] + many["products"]) * 2 / 3)

    def test_heat_neither_transfers_nor_waits_in_its_loop(self) -> None:
        self.expect_a_quiet_loop((WORKLOADS / "heat.py").read_text(), {"grid": RANDOM.random((256, 256))}, 60)

    def test_training_neither_transfers_nor_waits_in_its_loop(self) -> None:
        inputs = {"x": f32(128, 256), "y": f32(128, 16), "w1": f32(256, 256) / 16, "w2": f32(256, 16) / 16}
        self.expect_a_quiet_loop((WORKLOADS / "mlp_train.py").read_text(), inputs, 50)

    def test_scalars_and_small_arrays_stay_with_the_large_work(self) -> None:
        source = """import numpy as np
def main(x, steps):
    shift = np.zeros(200)
    for _ in range(steps):
        shift = shift + x.sum(axis=0) / np.sqrt(x.sum() + 1.0)
        x = x + shift / 1e4
    return x, shift
"""
        self.expect_a_quiet_loop(source, {"x": RANDOM.random((100, 200))}, 60)

    def test_totals_and_lists_of_losses_stay_on_the_device(self) -> None:
        source = """import numpy as np
def main(x, steps):
    total, last, losses = 0.0, 0.0, np.zeros(60, np.float32)
    for step in range(steps):
        x = x * 0.5 + 1
        loss = (x * x).mean()
        total += loss
        last = float(loss)
        losses[step] = loss
    return total, last, losses
"""
        few, many = (self.counts(source, {"x": f32(20000), "steps": steps}) for steps in (2, 60))
        self.assertEqual([many[what] for what in TRAFFIC], [few[what] for what in TRAFFIC])

    def test_element_loops_neither_transfer_nor_wait(self) -> None:
        self.expect_a_quiet_loop(STENCIL, {"u": RANDOM.random((150, 130)), "h": 0.5}, 60)

    def test_a_nest_leaves_the_device_if_the_host_keeps_taking_its_arrays(self) -> None:
        source = STENCIL.replace("        old[:] = u\n", "        u[5, 5] = 1.0\n        old, u = u, old\n")
        counts = self.counts(source, {"u": RANDOM.random((150, 130)), "h": 0.5, "steps": 250})
        self.assertLess(counts["downloads"], 50)

    def test_a_nest_that_may_fail_waits_once(self) -> None:
        source = """import math
def main(x):
    for i in range(len(x)):
        x[i] = math.sqrt(x[i])
    return x
"""
        counts = self.counts(source, {"x": np.abs(LARGE)})
        # The outcome and the array come back.
        self.assertEqual((counts["uploads"], counts["downloads"]), (1, 2))
        self.assertRegex(self.complaint(source, {"x": LARGE}), r"p\.py:4:\d+: ValueError: math domain error")
        self.assertEqual(self.counts(source, {"x": np.abs(SMALL)}, "--type", "x=f64[?]")["commands"], 0)

    def test_a_nest_that_does_not_end_meets_its_time_limit(self) -> None:
        source = "def main(x):\n    for i in range(len(x)):\n        while x[i] > 0:\n            x[i] += 1\n"
        self.assertIn("time limit", self.complaint(source, {"x": LARGE}, "--time-limit", "10"))

    def test_the_gradient_of_element_loops_runs_on_the_device(self) -> None:
        source = """import math
import numpy as np
from graft import grad
def loss(x):
    y = np.zeros(len(x))
    for i in range(1, len(x)):
        y[i] = math.sin(x[i] - x[i - 1])
    total = 0.0
    for i in range(len(x)):
        total += y[i] * x[i]
    return total
def main(x):
    return grad(loss)(x)
"""
        done = self.graft("run", "p.py", "--pipeline", "cuda", "--profile", *self.flags(source, {"x": LARGE}))
        sines, cosines = (np.append(0, function(np.diff(LARGE))) for function in (np.sin, np.cos))
        wanted = sines + cosines * LARGE - np.append((cosines * LARGE)[1:], 0)
        np.testing.assert_allclose(np.load(self.folder / "results/0.npy"), wanted, 1e-10, 1e-12)
        self.assertNotIn("read_element", done.stdout + done.stderr)
        # Whether `math.sin` has passed its check, the total, and the gradient.
        self.assertLessEqual(json.loads((self.folder / "counts").read_text())["downloads"], 3)

    def test_a_loop_that_branches_on_the_device_waits_once_a_turn(self) -> None:
        source = """def main(x):
    while x.sum() < 1e12:
        x[1:] += x[:-1]
        x[:-1] += x[1:]
    return x
"""
        counts = self.counts(source, {"x": np.abs(LARGE)})
        self.assertEqual((counts["uploads"], counts["waits"] - WAITS_AT_THE_END), (1, counts["downloads"]))
        self.assertGreater(counts["graphs"], 3)

    def test_without_graphs_the_commands_run_singly(self) -> None:
        source = "def main(x, steps):\n    for _ in range(steps):\n        x = x + x\n    return x\n"
        self.assertEqual(self.counts(source, {"x": LARGE, "steps": 70}, absent="graphs")["graphs"], 0)
        self.assertEqual(self.counts(source, {"x": LARGE, "steps": 70}, "--set", "cuda.graphs=false")["graphs"], 0)

    def test_small_work_stays_on_the_cpu(self) -> None:
        for declared in ([], ["--type", "x=f64[?]"]):
            self.assertEqual(self.counts(DOUBLE, {"x": SMALL}, *declared)["commands"], 0)
            self.assertEqual(self.counts(DOUBLE, {"x": LARGE}, *declared)["kernels"], 1)
        self.assertEqual(self.counts(DOUBLE, {"x": SMALL}, "--set", "cuda.least_work=0")["kernels"], 1)

    def test_products_are_exact_unless_tf32_is_allowed(self) -> None:
        source, inputs = "def main(x):\n    return x @ x[0].T\n", {"x": f32(3, 90, 80)}
        counts = self.counts(source, inputs)
        self.assertEqual((counts["products"], counts["inexact_products"]), (1, 0))
        self.assertEqual(self.counts(source, inputs, "--set", "cuda.tf32=true")["inexact_products"], 1)

    def test_kernels_are_kept_on_disk_and_in_saved_programs(self) -> None:
        for compilations in (1, 0):
            self.assertEqual(
                self.counts(DOUBLE, {"x": LARGE}, "--set", "cuda.cache=kept")["compilations"], compilations
            )
        words = ["--pipeline", "cuda", "--type", "x=f64[?]", "--set", "cuda.cache=none"]
        self.assertEqual(self.graft("compile", "p.py", *words, "-o", "p.graft").stderr, "")
        self.assertEqual(self.counts(DOUBLE, {"x": LARGE}, file="p.graft", absent="compiler")["kernels"], 1)
        # This device is newer than the compiler, too.
        self.assertEqual(self.counts(DOUBLE, {"x": LARGE}, file="p.graft", architecture="120")["assemblies"], 1)

    def test_an_offload_with_the_wrong_operands_is_refused(self) -> None:
        self.flags("def main(x):\n    for i in range(len(x)):\n        x[i] += 1\n", {"x": LARGE})
        text = self.graft("opt", "p.py", "--pipeline", "cuda", "--type", "x=f64[?]").stdout
        (self.folder / "p.gir").write_text(re.sub(r"(offload\(.*?)%\d+\)", r"\g<1>1.5)", text))
        done = self.graft("run", "p.gir", "--pipeline", "cuda", "--input", "x=x.npy")
        self.assertIn("'offload' has float", done.stderr)

    def test_what_is_missing_is_named(self) -> None:
        self.assertIn("no CUDA device is present", self.complaint(DOUBLE, {"x": LARGE}, absent="device"))
        self.assertIn("0: Stand-in", self.complaint(DOUBLE, {"x": LARGE}, "--set", "cuda.device=1"))
        said = self.complaint(DOUBLE, {"x": LARGE}, "--set", "cuda.cache=none", absent="compiler")
        self.assertRegex(said, r"p\.py:2:\d+: RuntimeError: NVRTC could not build a kernel")
        said = self.complaint(DOUBLE, {"x": np.zeros(100000)}, "--set", "cuda.memory_limit=1")
        self.assertRegex(said, r"p\.py:2:\d+: MemoryError")


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
