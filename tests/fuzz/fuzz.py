#!/usr/bin/env python3
"""Runs seeded random programs in CPython and in every way that graft has, and reports where graft differs.

A way is a pipeline, `shuffled` (the converted graph, interpreted in random orders), or `passes` (pipelines whose
optional passes are chosen at random).
"""

import argparse
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import array_generator
import flow_generator
from pass_orders import PassOrders

GENERATORS = (flow_generator.generate, array_generator.generate)
FAILED_AT_RUN_TIME = 3
CPYTHON_DRIVER = """
import runpy, sys, traceback, warnings
warnings.simplefilter("ignore")
try:
    runpy.run_path(sys.argv[1])["main"](**eval(sys.argv[2]))
except Exception as error:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == sys.argv[1]]
    print(f"{sys.argv[1]}:{lines[-1]}: {type(error).__name__}", file=sys.stderr)
    sys.exit(3)
"""


@dataclass(frozen=True)
class Outcome:
    status: int
    printed: str
    error: str


def outcome_of(command: list[str]) -> Outcome:
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=120, check=False)
    except subprocess.TimeoutExpired:
        return Outcome(-1, "", "no answer")
    name, line = re.search(r"\w+Error", done.stderr), re.search(r"\.py:(\d+)", done.stderr)
    if done.returncode == FAILED_AT_RUN_TIME and name and line:
        return Outcome(done.returncode, done.stdout, f"{name[0]} at line {line[1]}")
    return Outcome(done.returncode, done.stdout, done.stderr.partition("\n")[0] if done.returncode else "")


@dataclass
class Trial:
    """The commands that run one file with one set of arguments. The first gives the right outcome."""

    path: Path
    commands: dict[str, list[str]]

    def fault(self, source: str) -> tuple[str, Outcome, Outcome] | None:
        self.path.write_text(source)
        expected = None
        for way, command in self.commands.items():
            got = outcome_of(command)
            expected = expected or got
            if got != expected or got.status not in (0, FAILED_AT_RUN_TIME):
                return way, got, expected
        return None

    def reduce(self, source: str, way: str, status: int) -> str:
        """Drops statements, last first, while the program stays valid and goes wrong in the same way."""
        first = next(iter(self.commands))
        narrowed = Trial(self.path, {name: self.commands[name] for name in (first, way)})
        lines = source.splitlines(keepends=True)
        for start in reversed(range(len(lines))):
            if not lines[start].strip():
                continue
            end = start + 1
            while end < len(lines) and (not lines[end].strip() or indent(lines[end]) > indent(lines[start])):
                end += 1
            shorter = lines[:start] + lines[end:]
            if not is_well_formed("".join(shorter), "".join(lines[start:end])):
                continue
            fault = narrowed.fault("".join(shorter))
            if fault and (fault[0], fault[1].status) == (way, status):
                lines = shorter
        return "".join(lines)


def indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def is_well_formed(source: str, dropped: str) -> bool:
    """Whether the source still compiles, and still binds each name of the dropped text that it uses."""
    try:
        compile(source, "program.py", "exec")
    except SyntaxError:
        return False
    if re.search(
        r"import |nonlocal |global |fuel\d+ -=|def (main|__init__|add)|self\.|return ", dropped.split("\n")[0]
    ):
        return False
    name = re.match(r"\s*(?:def |class )?(\w+)(?: =|\(.*:|:)", dropped)
    first_use = name and re.search(rf"\b{name[1]}\b(?: = (?!.*\b{name[1]}\b))?", source)
    return not first_use or first_use[0].endswith(" = ") or first_use[0] in ("else", *"nmt", "flag")


def make_trial(options: argparse.Namespace, orders: PassOrders, seed: int, arguments: dict[str, object]) -> Trial:
    folder = orders.folder
    path = folder / "program.py"
    run = [options.graft, "run", str(path), "--verify-each", "--output-dir", str(folder / "results")]
    run += [word for name, value in arguments.items() for word in ("--input", f"{name}={value}")]
    commands = {"CPython": [options.python, "-c", CPYTHON_DRIVER, str(path), repr(arguments)]}
    for way in options.ways:
        for order in (2 * seed + 1, 2 * seed + 2):
            if way == "shuffled":
                converted = str(Path(__file__).with_name("converted.yaml"))
                commands[f"random order {order}"] = [*run, "--pipeline", converted, "--random-order", str(order)]
            elif way == "passes":
                pipeline, passes = orders.write(order)
                commands[f"passes ({passes})"] = [*run, "--pipeline", str(pipeline)]
            else:
                commands[way] = [*run, "--pipeline", way]
    return Trial(path, commands)


def describe(got: Outcome, expected: Outcome) -> str:
    if (got.status, got.error) != (expected.status, expected.error) or got == expected:
        return f"exit {got.status} {got.error}; expected exit {expected.status} {expected.error}"
    pairs = zip([*got.printed.splitlines(), None], [*expected.printed.splitlines(), None])
    return next((f"printed {a!r}, expected {b!r}" for a, b in pairs if a != b), "other line ends")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graft", default="build/bin/graft")
    parser.add_argument("--python", default=sys.executable, help="an interpreter with NumPy 2.4; this one by default")
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--count", type=int, default=25, help="how many programs")
    parser.add_argument(
        "--step", type=int, default=1, help="between seeds; even ones give control flow, odd ones arrays"
    )
    parser.add_argument("--size", type=int, default=12, help="top-level statements in each")
    parser.add_argument(
        "--ways", nargs="+", default=["reference", "shuffled", "stream", "cpu", "passes"], metavar="WAY"
    )
    parser.add_argument("--keep", type=Path, help="a folder for the programs that go wrong")
    parser.add_argument("--reduce", action="store_true", help="shorten the programs that are kept")
    options = parser.parse_args()
    if subprocess.run([options.python, "-c", "import numpy"], check=False).returncode:
        parser.error(f"{options.python} has no NumPy; name an interpreter that has with --python")
    faults = 0
    with tempfile.TemporaryDirectory() as scratch:
        orders = PassOrders(options.graft, Path(scratch))
        for seed in range(options.seed, options.seed + options.count * options.step, options.step):
            source, arguments = GENERATORS[seed % len(GENERATORS)](seed, options.size)
            trial = make_trial(options, orders, seed, arguments)
            if not (fault := trial.fault(source)):
                continue
            faults += 1
            way, got, expected = fault
            print(f"seed {seed}, {way}: {describe(got, expected)}", flush=True)
            if options.keep:
                case = ", ".join(f"{name}={value}" for name, value in arguments.items())
                source = trial.reduce(source, way, got.status) if options.reduce else source
                options.keep.mkdir(parents=True, exist_ok=True)
                (options.keep / f"seed_{seed}.py").write_text(f"{source}# case: {case}\n")
    print(f"{options.count - faults} programs agree, {faults} do not")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
