"""Runs random loop nests in CPython and with graft.jit. Results, exceptions and all writes must be the same."""

import argparse
import importlib.util
import random
import sys
import tempfile
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import graft
import numpy as np
from nest_generator import Generator

SHAPES = [(70, 67), (70, 67), (33, 130), (128, 64), (9, 7), (1100, 66)]
# How the arguments share memory, and how their elements lie in it.
LAYOUTS = ["plain"] * 5 + ["same", "shifted", "transposed", "gaps"]


def make_arguments(seed: int, shape: tuple[int, int], layout: str, dtype: str) -> list[Any]:
    generator = np.random.default_rng(seed)
    n, m = shape
    a, b, c = (generator.uniform(-3, 3, (n + 1, 2 * m)).astype(dtype) for _ in range(3))
    v, w = (generator.uniform(-3, 3, n * m).astype(dtype) for _ in range(2))
    matrices = {
        "same": [a[:n, :m], b[:n, :m], a[:n, :m]],
        "shifted": [a[1:, :m], b[:n, :m], a[:n, :m]],
        "transposed": [np.asfortranarray(each[:n, :m]) for each in (a, b, c)],
        "gaps": [each[:n, ::2] for each in (a, b, c)],
    }.get(layout, [each[:n, :m].copy() for each in (a, b, c)])
    return [*matrices, v, w, generator.integers(-2, min(n, m) + 1, n * m), n, m, 0.75]


def import_program(path: Path) -> ModuleType:
    specification = importlib.util.spec_from_file_location(path.stem, path)
    assert specification and specification.loader
    module = sys.modules[path.stem] = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    return module


def outcome(function: Callable[..., Any], arguments: list[Any], path: Path) -> list[Any]:
    try:
        with np.errstate(all="ignore"):
            results = list(function(*arguments))
    except (ArithmeticError, LookupError, ValueError) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        results = [type(error).__name__, lines[-1]]
    return [*results, *arguments[:4]]


def are_same(got: Any, want: Any) -> bool:
    return type(got) is type(want) and np.array_equal(got, want, equal_nan=not isinstance(want, str))


def check(seed: int, pipeline: str, folder: Path, counts: dict[str, int]) -> bool:
    choices = random.Random(seed)
    shape, dtype = choices.choice(SHAPES), choices.choice(["float64", "float64", "float32"])
    path = folder / f"nest_{seed}.py"
    path.write_text(Generator(seed).program(shape if choices.random() < 0.3 else None))
    module = import_program(path)
    compiled = graft.jit(module.run, pipeline=pipeline, cache=False)
    layout = choices.choice(LAYOUTS)
    want = outcome(module.run, make_arguments(seed, shape, layout, dtype), path)
    got = outcome(compiled, make_arguments(seed, shape, layout, dtype), path)
    ir = str(compiled.ir())
    for note in ("threads", "vectors", "strip", "registers", "packs"):
        counts[note] = counts.get(note, 0) + (f"{note} = " in ir)
    counts["offload"] = counts.get("offload", 0) + ("offload(" in ir)
    counts["exceptions"] = counts.get("exceptions", 0) + isinstance(want[0], str)
    if len(got) == len(want) and all(map(are_same, got, want)):
        return True
    print(f"seed {seed} differs on {shape}, {dtype}, {layout}:", list(map(are_same, got, want)))
    print(*(f"{each!r} " for each in (*got, "instead of", *want) if np.ndim(each) == 0), path.read_text(), sep="\n")
    return False


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=50)
    parser.add_argument("--pipeline", default="cpu")
    parser.add_argument(
        "--expect", nargs="+", default=["threads", "vectors"], help="what a fifth of the nests must have"
    )
    options = parser.parse_args()
    counts: dict[str, int] = {}
    with tempfile.TemporaryDirectory() as folder:
        passed = [
            check(seed, options.pipeline, Path(folder), counts)
            for seed in range(options.seed, options.seed + options.count)
        ]
    print(f"{sum(passed)} of {len(passed)} agree; programs with", counts)
    if options.count >= 20 and min(counts[what] for what in options.expect) < options.count // 5:
        print("too few of the nests have a schedule, so this tests little")
        return 1
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
