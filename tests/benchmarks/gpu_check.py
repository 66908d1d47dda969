#!/usr/bin/env python3
"""The command of the archive that `./dev gpu-bundle` makes: checks graft on this machine's GPU, and then times it.

It times graft beside JAX, CuPy and torch.compile where they are installed. What does not fit in the time is left out
and counted.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

sys.dont_write_bytecode = True
import common
import gpu_peers
import numpy as np
import programs

ROOT = Path(__file__).resolve().parents[1]
GRAFT = str(ROOT / "graft")
TOLERANCE = 1e-3
#: At the sizes for which a GPU is used.
CASES = {
    "heat": "grid=f64(2048, 2048), steps=200",
    "mlp_train": "x=f32(2048, 1024) / 8, y=f32(2048, 256), w1=f32(1024, 4096) / 32, w2=f32(4096, 256) / 64, steps=20",
    "gelu_norm": "x=f32(32768, 1024), gain=f32(1024), bias=f32(1024)",
    "monte_carlo": "shocks=f32(64, 1000000), strike=1.0, barrier=0.8",
    "nbody": "position=f64(1024, 3), velocity=f64(1024, 3) / 10, mass=np.abs(f64(1024)), steps=20",
}
#: The share of the time after which no further program starts, and no further ONNX case.
END_OF_PROGRAMS, END_OF_MODELS = 0.25, 0.4
RUNS = 7
#: A workload does not start with fewer seconds left.
SECONDS_FOR_A_WORKLOAD = 45


def run(command: list[str], deadline: float) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=deadline - time.monotonic())
    except subprocess.TimeoutExpired:
        return subprocess.CompletedProcess(command, 1, "", "no answer in time")


def program_problem(pipeline: str, program: Path, deadline: float) -> str:
    checker = str(ROOT / "tools/check_programs.py")
    done = run([sys.executable, "-B", checker, "--graft", GRAFT, "--pipeline", pipeline, str(program)], deadline)
    return f"on {Path(pipeline).stem}: {done.stdout}{done.stderr}" if done.returncode else ""


def model_problem(graft: str, pipeline: str, folder: Path, deadline: float) -> str:
    """The folder has the model, its inputs by position, and its outputs."""
    names = json.loads((folder / "inputs.json").read_text())
    flags = [word for i, name in enumerate(names) for word in ("--input", f"{name}={folder}/input_{i}.npy")]
    with tempfile.TemporaryDirectory() as results:
        done = run(
            [graft, "run", str(folder / "model.onnx"), "--pipeline", pipeline, *flags, "--output-dir", results],
            deadline,
        )
        if done.returncode:
            return f"{folder.name}: {done.stderr[:400]}"
        for i in range(len(list(folder.glob("output_*.npy")))):
            want, file = np.load(folder / f"output_{i}.npy"), Path(results, f"{i}.npy")
            if not file.exists() or not agrees(np.load(file), want):
                return f"{folder.name}: output {i} differs"
    return ""


def agrees(got: np.ndarray, want: np.ndarray) -> bool:
    if (got.dtype, got.shape) != (want.dtype, want.shape) or want.dtype.kind != "f":
        return got.dtype == want.dtype and np.array_equal(got, want)
    scale = float(np.abs(want[np.isfinite(want)]).max(initial=0))
    relative, absolute = (1e-2, 1e-3) if want.itemsize == 2 else (1e-3, 1e-5)
    return np.allclose(got, want, relative, absolute * scale, equal_nan=True)


def count_failures(title: str, checks: list[Callable[[float], str]], last_start: float) -> int:
    def attempt(check: Callable[[float], str]) -> str | None:
        return check(last_start + 60) if time.monotonic() < last_start else None

    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), 8)) as pool:
        outcomes = list(pool.map(attempt, checks))
    problems = [problem for problem in outcomes if problem]
    for problem in problems:
        print(f"FAIL {problem}")
    print(f"{title}: {outcomes.count('')} passed, {len(problems)} failed, {outcomes.count(None)} left out", flush=True)
    return len(problems)


def peer_cell(peer: str, name: str, case: str, want: object, runs: int, deadline: float) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        results = f"{scratch}/results.npz"
        done = run([sys.executable, "-B", gpu_peers.__file__, peer, name, case, str(runs), results], deadline)
        if done.returncode:
            print(f"{peer} on {name}: {done.stderr.strip().splitlines()[-1:]}", file=sys.stderr)
            return "failed"
        try:
            common.compare(list(np.load(results).values()), want, TOLERANCE)
        except common.Mismatch:
            return "differs"
    return common.cell(common.Timing(**json.loads(done.stdout.splitlines()[-1])))


def time_workload(name: str, large_case: str | None, peers: list[str], deadline: float) -> None:
    """The workload's own small case comes first. It shows whether the device has time for the large one."""
    file = programs.path_of(name)

    def with_numpy(case: str) -> tuple[float, object]:
        return common.timed(partial(programs.load(name).main, **common.make_inputs(case)))

    case, runs, title = common.case_of(file), 1, f"{name}, small"
    numpy_ms, want = with_numpy(case)
    ours = common.time_graft(GRAFT, file, common.make_inputs(case), want, TOLERANCE, runs, "cuda")
    if large_case:
        large_ms, large_want = with_numpy(large_case)
        # Its check and its warm-up are calls too. The peers need the other half of the time.
        expected_seconds = (RUNS + 2) * ours.run_ms * large_ms / numpy_ms / 1000
        if expected_seconds < (deadline - time.monotonic()) / 2:
            case, runs, title, numpy_ms, want = large_case, RUNS, name, large_ms, large_want
            ours = common.time_graft(GRAFT, file, common.make_inputs(case), want, TOLERANCE, runs, "cuda")
    cells = [common.cell(common.Timing(0, numpy_ms)), common.cell(ours)]
    common.print_row(title, *cells, *(peer_cell(peer, name, case, want, runs, deadline) for peer in peers))


def time_workloads(is_quick: bool, deadline: float) -> int:
    """The number of graft's failures. The peers of one workload share its part of the time."""
    peers = [peer for peer in gpu_peers.PEERS if not is_quick and importlib.util.find_spec(peer)]
    failures = 0
    print("\nEach call takes its arrays from the host, and brings its results back.\n")
    common.print_heading("ms (compile ms)", "NumPy on the CPU", "graft", *peers)
    for position, (name, large_case) in enumerate(CASES.items()):
        if deadline - time.monotonic() < SECONDS_FOR_A_WORKLOAD:
            print(f"{name} is left out")
            continue
        end = time.monotonic() + (deadline - time.monotonic()) / (len(CASES) - position)
        try:
            time_workload(name, None if is_quick else large_case, peers, end)
        except common.Mismatch as problem:
            failures += 1
            print(f"FAIL {name}: {problem}")
    return failures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=9)
    parser.add_argument("--quick", action="store_true", help="every tenth check, small workloads and no peers")
    options = parser.parse_args()
    start, seconds = time.monotonic(), 60 * options.minutes
    # NVIDIA's libraries may have come with pip.
    from_pip = Path(sysconfig.get_path("purelib")).glob("nvidia/*/lib")
    os.environ["GRAFT_CUDA_FOLDERS"] = "".join(f":{folder}" for folder in from_pip)
    usable = run([GRAFT, "check", "cuda"], start + 60)
    if usable.returncode:
        sys.exit(usable.stderr)
    print(
        *(line for line in run([GRAFT, "plugins", "cuda_backend"], start + 60).stdout.splitlines() if ", sm_" in line),
        sep="\n",
    )

    everything, step = str(ROOT / "everything.yaml"), 10 if options.quick else 1
    sources = sorted(path.with_suffix(".py") for path in (ROOT / "programs").rglob("*.expected"))[::step]
    checks: list[Callable[[float], str]]
    checks = [partial(program_problem, pipeline, source) for pipeline in (everything, "cuda") for source in sources]
    failures = count_failures("programs", checks, start + END_OF_PROGRAMS * seconds)
    checks = [partial(model_problem, GRAFT, everything, folder) for folder in sorted((ROOT / "onnx").iterdir())[::step]]
    failures += count_failures("ONNX cases", checks, start + END_OF_MODELS * seconds)
    failures += time_workloads(options.quick, start + seconds)
    print(f"\n{failures} failures in {time.monotonic() - start:.0f} s")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
