#!/usr/bin/env python3
"""The opencl backend on devices unlike PoCL, which mock_opencl.cpp imitates."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

GRAFT, MOCK = sys.argv[1:3]
CL_FP_DENORM, CL_FP_INF_NAN, CL_FP_ROUND_TO_NEAREST, CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 1, 2, 4, 128
ONE_BY_ONE = """import numpy as np
def main(sizes):
    for n in sizes:
        print(int(np.ones(n, np.float32).sum()))
"""
SIDE_BY_SIDE = """import numpy as np
def main(sizes):
    arrays = [np.ones(n, np.float32) for n in sizes]
    print([int(array.sum()) for array in arrays])
"""


class MockDevices(unittest.TestCase):
    def graft(self, command: str, source: str, *words: str, **mock: object) -> str:
        """Both output streams."""
        environment = {**os.environ, "LD_PRELOAD": MOCK, **{f"MOCK_{key}": str(value) for key, value in mock.items()}}
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "p.py").write_text(source)
            line = [GRAFT, command, "p.py", "--pipeline", "opencl", *words]
            done = subprocess.run(line, cwd=folder, env=environment, capture_output=True, text=True, timeout=600)
        return done.stdout + done.stderr

    def test_an_allocation_that_fails_at_first_use(self) -> None:
        # The second array fits only once the pool has let go of the first, and the third never does.
        for late in (0, 1):
            said = self.graft(
                "run", ONE_BY_ONE, "--input", "sizes=[200000, 100000, 300000]", MEMORY=1 << 20, FAILS_LATE=late
            )
            self.assertRegex(said, r"^200000\n100000\np\.py:4:\d+: MemoryError")

    def test_buffers_that_fit_are_not_refused(self) -> None:
        sizes = ["--input", "sizes=[262145, 262200, 262300]"]
        self.assertEqual(self.graft("run", ONE_BY_ONE, *sizes, LARGEST_BLOCK=4 * 262300), "262145\n262200\n262300\n")
        sizes = ["--input", "sizes=[133000, 127000]", "--set", "opencl.memory_limit=1"]
        self.assertEqual(self.graft("run", SIDE_BY_SIDE, *sizes), "[133000, 127000]\n")

    def test_a_device_before_1_2_is_passed_over(self) -> None:
        run = ["run", ONE_BY_ONE, "--input", "sizes=[200000]"]
        self.assertEqual(self.graft(*run, OLD_GPU="OpenCL 1.1 mock"), "200000\n")
        said = self.graft(*run, "--set", "opencl.device=old", OLD_GPU="OpenCL 1.1 mock")
        self.assertIn("'old GPU' cannot be used: it has OpenCL 1.1 mock, and graft needs OpenCL 1.2", said)

    def test_inexact_arithmetic_falls_back_unless_it_is_accepted(self) -> None:
        source = "import numpy as np\ndef main(x, y):\n    return np.sqrt(x), x / x.T, x + x, x @ x, y / y.T\n"
        types = ["--type", "x=f32[8,8]", "--type", "y=f64[8,8]", "--placement"]

        def fallbacks(lacks: int, reason: str, *words: str) -> list[str]:
            rows = self.graft("opt", source, *types, *words, F32_LACKS=lacks).splitlines()
            self.assertTrue(any("opencl" in row and "divide" in row and "f64" in row for row in rows), rows)
            return sorted(row.split()[2] for row in rows if "fallback" in row and reason in row)

        self.assertEqual(fallbacks(CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, "square root"), ["divide", "sqrt"])
        for lacks, reason in ((CL_FP_DENORM, "subnormal"), (CL_FP_INF_NAN, "NaN"), (CL_FP_ROUND_TO_NEAREST, "nearest")):
            self.assertEqual(fallbacks(lacks, reason), ["add", "divide", "matmul", "sqrt"])
            self.assertEqual(fallbacks(lacks, "", "--set", "opencl.inexact=true"), [])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
