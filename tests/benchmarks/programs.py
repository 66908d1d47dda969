"""Time graft beside NumPy, Numba, JAX and MindSpore on the programs in workloads/.

Each peer runs in a process of its own on the same inputs, and every result is checked against CPython's. 'speed' is
the fastest peer's median time over graft's; 'start' is the shortest compile time among the peers that compile over
graft's. Above 1, graft is ahead.
"""

import argparse
import functools
import json
import re
import statistics
import sys
import types
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import Any

import common
from common import Inputs, Timing

WORKLOADS = Path(__file__).parent / "workloads"
TOLERANCE = 1e-4
# A call that takes longer is timed once.
SLOW_MS = 1000

Call = Callable[[], Any] | None


def path_of(name: str) -> Path:
    return next(WORKLOADS.rglob(f"{name}.py"))


def load(name: str, source: str | None = None) -> types.ModuleType:
    """A fresh copy, since Numba's wrappers replace its functions."""
    module = sys.modules[name] = types.ModuleType(name)
    exec(source or path_of(name).read_text(encoding="utf-8"), vars(module))
    return module


def with_numpy(name: str, inputs: Inputs) -> Call:
    module = load(name)
    return lambda: module.main(**inputs)


def with_numba(name: str, inputs: Inputs, on_threads: bool = False) -> Call:
    """On threads, each loop of `main` with the comment `# parallel` gets a `prange`."""
    import numba

    annotated, count = re.subn(r"range(\(.*# parallel)", r"prange\1", path_of(name).read_text(encoding="utf-8"))
    if on_threads and count == 0:
        return None
    numba.njit(lambda x: x + 1)(1)  # Keeps start-up out of the compile time.
    module = load(name, annotated if on_threads else None)
    for key, value in list(vars(module).items()):
        if isinstance(value, types.FunctionType):
            setattr(module, key, numba.njit(value, parallel=on_threads and key == "main"))
    vars(module)["prange"] = numba.prange
    return lambda: module.main(**inputs)


def with_jax(name: str, inputs: Inputs) -> Call:
    import jax
    import jax_twins

    if not hasattr(jax_twins, name):
        return None
    jax.jit(lambda x: x + 1)(1)
    twin, arguments = jax.jit(getattr(jax_twins, name)), jax.device_put(list(inputs.values()))
    return lambda: jax.block_until_ready(twin(*arguments))


def with_mindspore(name: str, inputs: Inputs) -> Call:
    import mindspore_twins

    return mindspore_twins.prepare(name, inputs)


PEERS: dict[str, Callable[[str, Inputs], Call]] = {
    "NumPy": with_numpy,
    "Numba": with_numba,
    "prange": functools.partial(with_numba, on_threads=True),
    "JAX": with_jax,
    "MindSpore": with_mindspore,
}


def inputs_of(name: str) -> Inputs:
    return common.make_inputs(common.case_of(path_of(name)))


def time_peer(peer: str, name: str, runs: int) -> Timing | None:
    call = PEERS[peer](name, inputs_of(name))
    if call is None:
        return None
    first, result = common.timed(call)
    second = common.timed(call)[0]
    median = second if second > SLOW_MS else common.median_ms(call, runs)
    if peer == "NumPy":
        return Timing(0, median)
    common.compare(result, load(name).main(**inputs_of(name)), TOLERANCE)
    return Timing(first - median, median)


def ask_peer(python: str, peer: str, name: str, runs: int) -> Timing | None:
    answer = json.loads(common.output_of([python, "-B", __file__, peer, name, str(runs)]).splitlines()[-1])
    return answer and Timing(**answer)


def report(names: list[str], options: argparse.Namespace) -> None:
    pythons = dict.fromkeys(PEERS, sys.executable) | {"MindSpore": options.mindspore}
    unfit = "JAX" if path_of(names[0]).parent != WORKLOADS else "prange"
    peers = [peer for peer in PEERS if pythons[peer] and peer != unfit]
    common.print_heading("ms (compile ms)", *peers, "graft", "speed", "start")
    speeds, starts = [], []
    for name in names:
        timings = [ask_peer(pythons[peer], peer, name, options.runs) for peer in peers]
        want = load(name).main(**inputs_of(name))
        ours = common.time_graft(options.graft, path_of(name), inputs_of(name), want, TOLERANCE, options.runs)
        speeds.append(min(timing.run_ms for timing in timings if timing) / ours.run_ms)
        starts.append(
            min(timing.compile_ms for timing in timings if timing and timing.compile_ms > 0) / ours.compile_ms
        )
        common.print_row(name, *map(common.cell, [*timings, ours]), f"{speeds[-1]:.2f}", f"{starts[-1]:.2f}")
    mean = statistics.geometric_mean
    print(f"\nspeed {mean(speeds):.2f} worst {min(speeds):.2f} start {mean(starts):.2f}\n")


if __name__ == "__main__":
    measured = time_peer(sys.argv[1], sys.argv[2], int(sys.argv[3]))
    print(json.dumps(measured and asdict(measured)))
