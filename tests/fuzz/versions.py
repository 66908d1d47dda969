"""Runs random nests whose loops are raised or fused. Results, exceptions and writes must be CPython's, up to
rounding, and the gradients of the raised loops must be those of the loops themselves."""

import argparse
import random
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import graft
import numpy as np
from nests import import_program, outcome
from version_generator import Generator

EAGER = """\
version: 1
extends: {}
edits:
  - {{set: differentiate, options: {{least_array_work: 0}}}}
  - {{set: raise-loops, options: {{least_work: 0}}}}
"""
GRADIENT = """\
from graft import grad
def slopes(a, b, c, v, w, n, m, t):
    return grad(loss, argnums=(0, 1, 2, 3, 4, 7))(a, b, c, v, w, n, m, t)
"""
MARKS = {"fused": "loops in one", "products": "product of matrices", "raised": "array operations stand in"}


def make_arguments(seed: int) -> list[Any]:
    choices, generator = random.Random(seed), np.random.default_rng(seed)
    n, m = choices.choice([(17, 19), (17, 19), (20, 16), (1, 3), (5, 0)])
    a, b, c = generator.uniform(-1, 1, (3, 21, 21)).astype(choices.choice(["float64", "float64", "float32"]))
    v, w = a[0] * 0.5, b[0] * 0.5
    layouts = [(a.copy(), b.copy(), c.copy())] * 6 + [(a, b, a), (a, a.T, c), (a.T.copy().T, b.copy(), c[::-1].copy())]
    return [*choices.choice(layouts), v, w, n, m, 0.75]


def are_close(got: list[Any], want: list[Any], tolerance: float) -> bool:
    def is_close(x: Any, y: Any) -> bool:
        if type(x) is not type(y) or isinstance(y, str):
            return bool(type(x) is type(y) and x == y)
        return np.allclose(x, y, tolerance, tolerance * (1 + np.max(np.abs(np.nan_to_num(y)))), equal_nan=True)

    return len(got) == len(want) and all(map(is_close, got, want))


def check(seed: int, pipeline: str, folder: Path, counts: Counter[str]) -> bool:
    path = folder / f"versions_{seed}.py"
    path.write_text(Generator(seed).program() + GRADIENT)
    module = import_program(path)
    tolerance = 1e-3 if make_arguments(seed)[0].dtype == np.float32 else 1e-10
    agrees = True
    for function, oracle in (
        (module.run, module.run),
        (module.slopes, graft.jit(module.slopes, pipeline="stream", cache=False)),
    ):
        compiled = graft.jit(function, pipeline=pipeline, cache=False)
        got, want = (outcome(each, make_arguments(seed), path) for each in (compiled, oracle))
        ir = str(compiled.ir())
        counts.update(name for name, mark in MARKS.items() if mark in ir)
        if not are_close(got, want, tolerance):
            print(f"seed {seed} differs in {function.__name__}:", path.read_text(), sep="\n")
            agrees = False
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--pipeline", default="cpu")
    options = parser.parse_args()
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "eager.yaml").write_text(EAGER.format(options.pipeline))
        seeds = range(options.seed, options.seed + options.count)
        passed = [check(seed, str(folder / "eager.yaml"), folder, counts) for seed in seeds]
    print(f"{sum(passed)} of {len(passed)} agree; programs with", dict(counts))
    if options.count >= 40 and min(counts[name] for name in MARKS) < options.count // 20:
        print("too few of the nests have a second version, so this tests little")
        return 1
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
