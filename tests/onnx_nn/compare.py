#!/usr/bin/env python3
"""Compare graft with ONNX Runtime on random neural network nodes. Needs onnx and onnxruntime.

Each input is a constant, or has fixed, named or unknown dimensions. With --corrupt, an attribute or an input of each
node is damaged, and graft must give a result or a clean error.
"""

import argparse
import collections
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import reference_cases
from cases import FAMILIES, Array, Case, Dice
from onnx import helper, numpy_helper

CLEAN_ERRORS = (1, 3)
ODD_INTEGERS = (-(2**63), -(2**31), -3, -1, 0, 1, 7, 2**31 - 1, 2**40, 2**63 - 1)
ODD_REALS = (np.nan, np.inf, -np.inf, -1.0, 0.0, 1e-30, 1e30)


def corrupt_attribute(dice: Dice, value: Any) -> Any:
    if isinstance(value, list):
        return dice.pick(value[1:] or None, value * 2, [corrupt_attribute(dice, value[0]), *value[1:]], value[0])
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.from_array(np.asarray(corrupt_input(dice, numpy_helper.to_array(value)), np.float32))
    if isinstance(value, str):
        return "unheard of"
    return dice.pick(*(ODD_REALS if isinstance(value, float) else ODD_INTEGERS))


def corrupt_input(dice: Dice, x: Array) -> Array | None:
    odd = np.array(dice.pick(*(ODD_REALS if x.dtype.kind == "f" else ODD_INTEGERS))).astype(x.dtype)
    choices = [None, x[None], x.reshape(-1), x.astype(dice.pick(bool, np.int32, np.float64)), np.full_like(x, odd)]
    if x.ndim and x.size:
        axis = dice.int(0, x.ndim - 1)
        choices += [x[0], x.repeat(2, axis), x.repeat(0, axis), np.delete(x, 0, axis), x.take([0], axis)]
    chosen = dice.pick(*choices)
    return None if chosen is None else np.asarray(chosen)


def corrupt(dice: Dice, case: Case) -> None:
    if case.attributes and dice.int(0, 2) == 0:
        name = dice.pick(*case.attributes)
        case.attributes[name] = corrupt_attribute(dice, case.attributes[name])
    else:
        index, x = dice.pick(*((index, x) for index, x in enumerate(case.inputs) if x is not None))
        case.inputs[index] = corrupt_input(dice, x)


def build(dice: Dice, case: Case) -> tuple[onnx.ModelProto, dict[str, Array]]:
    names = ["" if x is None else f"x{index}" for index, x in enumerate(case.inputs)]
    outputs = [f"y{index}" for index in range(case.outputs)]
    given = max((index + 1 for index, name in enumerate(names) if name), default=0)
    domain, _, kind = case.operation.rpartition(".")
    node = helper.make_node(kind, names[:given], outputs, domain=domain, **case.attributes)
    graph = helper.make_graph([node], "case", [], [helper.make_empty_tensor_value_info(name) for name in outputs])
    feeds = {}
    for index, (name, x) in enumerate(zip(names, case.inputs, strict=True)):
        if x is None:
            continue
        if index > 0 and dice.int(0, 1):
            graph.initializer.append(numpy_helper.from_array(x, name))
            continue
        loose = index not in case.fixed and (index == 0 or x.ndim > 1) and dice.int(0, 1)
        shape = [dice.pick(size, None, f"size{size}") if loose else size for size in x.shape]
        graph.input.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), shape))
        feeds[name] = x.copy()
    return helper.make_model(graph, opset_imports=[helper.make_opsetid(domain, case.opset)], ir_version=10), feeds


def expected(model: onnx.ModelProto, feeds: dict[str, Array]) -> list[Array] | None:
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    try:
        return list(onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds))
    except Exception:
        return None


def difference(got: Array, want: Array) -> str:
    if got.shape != want.shape or got.dtype != want.dtype:
        return f"{got.dtype}{got.shape} instead of {want.dtype}{want.shape}"
    close = np.allclose(got, want, rtol=1e-3 if want.dtype.kind == "f" else 0, atol=2e-4, equal_nan=True)
    return "" if close else f"differs by {np.abs(got.astype(float) - want).max():.3g}"


def judge(model: onnx.ModelProto, feeds: dict[str, Array], folder: Path, options: argparse.Namespace) -> str:
    """What went wrong, if anything."""
    onnx.save(model, folder / "case.onnx")
    command = [
        options.graft,
        "run",
        folder / "case.onnx",
        "--pipeline",
        options.pipeline,
        "--output-dir",
        folder / "out",
    ]
    for name, x in feeds.items():
        np.save(folder / name, x)
        command += ["--input", f"{name}={folder / name}.npy"]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=10, check=False)
    except subprocess.TimeoutExpired:
        return "no end"
    if options.corrupt and done.returncode in (0, *CLEAN_ERRORS) and "internal" not in done.stderr:
        return ""
    if done.returncode != 0:
        return f"exit {done.returncode}: {done.stderr.strip()[:300]}"
    results = (np.load(file) for file in sorted((folder / "out").glob("*.npy")))
    wanted = expected(model, feeds)
    if wanted is None:
        return "skipped"
    return "; ".join(filter(None, (difference(got, want) for got, want in zip(results, wanted, strict=True))))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default="build/bin/graft")
    parser.add_argument("--pipeline", default="cpu")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=50, help="seeds for each family")
    parser.add_argument("--only", default="", help="a regular expression on the family's name")
    parser.add_argument("--corrupt", action="store_true")
    parser.add_argument("--keep", type=Path, help="a folder for the files of each case")
    options = parser.parse_args()
    counts: collections.Counter[str] = collections.Counter()
    # ONNX Runtime lacks much of the second list, which is here to be damaged.
    families = [*FAMILIES, *(reference_cases.FAMILIES if options.corrupt else ())]
    for family in (family for family in families if re.search(options.only, family.__name__)):
        for seed in range(options.seed, options.seed + options.count):
            dice = Dice(seed)
            case = family(dice)
            if options.corrupt:
                corrupt(dice, case)
            with tempfile.TemporaryDirectory() as scratch:
                folder = (options.keep or Path(scratch)) / f"{family.__name__}{seed}"
                folder.mkdir(parents=True, exist_ok=True)
                problem = judge(*build(dice, case), folder, options)
            counts["passed" if not problem else problem if problem == "skipped" else "failed"] += 1
            if problem not in ("", "skipped"):
                print(f"{family.__name__} {seed}: {case.operation} {case.attributes}: {problem}", flush=True)
    print(f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} that ONNX Runtime cannot run")
    return int(counts["failed"] > 0)


if __name__ == "__main__":
    sys.exit(main())
