#!/usr/bin/env python3
"""Call every function of graft's NumPy and math with random arguments, and compare with NumPy and CPython.

The files calls_*.py say how to draw the arguments; see tables.py. Each program is compiled once, in this process, and
called with several sets of run-time values. A refusal passes only where NumPy raises or the table names its cause.
"""

import argparse
import math
import re
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from cases import ORDER, Arguments, Program, draw_arguments, fewer, simpler, write_program
from comparison import difference, leaves, nest_of
from embedding import RAISED, REFUSED, WRONG_TYPES, Compiled, Failure, Library
from tables import Entry, gaps, load_entries

VARIATIONS = 8
ENTRIES = load_entries()


class Runner:
    """Compiles programs for one pipeline, and keeps the last."""

    def __init__(self, library: Path, pipeline: str, scratch: Path) -> None:
        self.library, self.pipeline, self.path = Library(library), pipeline, scratch / "case.py"
        self.key: object = None
        self.compiled: Compiled | Failure | None = None

    def compile(self, program: Program) -> Compiled | Failure:
        # After a crash, this file tells what was running. Overwriting it would wait for the disk on some systems.
        self.path.unlink(missing_ok=True)
        self.path.write_text(program.listing() + "\n")
        if self.compiled is None or self.key != (program.source, program.types):
            if isinstance(self.compiled, Compiled):
                self.compiled.close()
            self.key = (program.source, program.types)
            try:
                self.compiled = Compiled(self.library, self.path, program.types, self.pipeline)
            except Failure as failure:
                self.compiled = failure
        return self.compiled


def outcome(run: Callable[[], Any]) -> Any:
    try:
        return run()
    except Exception as error:
        return error


def public_name(error: Exception) -> str:
    """NumPy has private subclasses of TypeError and others."""
    return next(kind.__name__ for kind in type(error).__mro__ if "._" not in kind.__module__)


def possible_errors(entry: Entry, arguments: Arguments) -> Iterator[Exception]:
    """A call with two faults may report either. The other shows where optional arguments are left out."""
    reduced = list(fewer(entry, arguments))
    for case in (arguments, *reduced, *(smaller for one in reduced for smaller in fewer(entry, one))):
        if isinstance(error := outcome(write_program(entry, case).run_in_python), Exception):
            yield error


def is_refusal(compiled: Compiled | Failure) -> bool:
    return isinstance(compiled, Failure) and compiled.kind in (REFUSED, WRONG_TYPES, RAISED) and compiled.line > 0


def needs_long_int(got: Failure, want: Any, values: dict[str, Any]) -> bool:
    """Python's int has 64 bits in graft, so a larger result overflows, as does a large uint64 that becomes an int."""
    if any(isinstance(leaf, int) and not -(2**63) <= leaf < 2**63 for leaf in leaves(want)):
        return True
    unsigned = [leaf for leaf in leaves(list(values.values())) if getattr(leaf, "dtype", None) == "uint64"]
    return "does not fit in 64 bits" in got.message and any(leaf.ndim == 0 and leaf >= 2**63 for leaf in unsigned)


def wrong_text(runner: Runner, entry: Entry, arguments: Arguments, want: Exception) -> str:
    """A program that catches the error must read NumPy's text, or be stopped when it tries."""
    program = write_program(entry, arguments).catching()
    compiled = runner.compile(program)
    got = compiled if isinstance(compiled, Failure) else outcome(lambda: compiled(*program.inputs)[0])
    if not isinstance(got, str) or got in map(str, possible_errors(entry, arguments)):
        return ""
    return f"gave the text {got!r}, expected {str(want)!r}"


def judge(runner: Runner, entry: Entry, arguments: Arguments) -> str:
    """How graft differs from NumPy in one call, or an empty string."""
    values = {name: argument.value for name, argument in arguments.items()}
    program = write_program(entry, arguments)
    # Arguments that are too odd for `is_open` to look at are not open.
    if not isinstance(is_open := outcome(lambda: entry.rules.is_open(values)), Exception) and is_open:
        return ""
    want = outcome(program.run_in_python)
    if isinstance(want, (SyntaxError, NameError)):
        return f"the table is wrong: {want!r}"
    # NumPy's own failure says nothing about the call.
    if isinstance(want, SystemError):
        return ""
    compiled = runner.compile(program)
    if isinstance(compiled, Failure):
        is_allowed = isinstance(want, Exception) or any(words in compiled.message for words in entry.rules.refusals)
        return "" if is_allowed and is_refusal(compiled) else f"refused: {compiled.message}"
    got = outcome(lambda: compiled(*program.inputs))
    if isinstance(got, Failure) and got.name == "OverflowError" and needs_long_int(got, want, values):
        return ""
    if isinstance(want, Exception):
        if isinstance(got, Failure) and got.name.split()[0] in map(public_name, possible_errors(entry, arguments)):
            return wrong_text(runner, entry, arguments, want) if runner.pipeline == "reference" else ""
        return f"{f'raised {got.name}' if isinstance(got, Failure) else 'passed'}, expected {public_name(want)}: {want}"
    if isinstance(got, Failure):
        return f"raised {got.name}: {got.message}"
    if isinstance(got, Exception):
        raise got
    closeness = replace(entry.rules.closeness, may_be_widened="out" in values)
    # A `dtype` limits the precision as an input of that type does.
    inputs = [*values.values(), outcome(lambda: values["dtype"].as_dtype().type(0))]
    for title, got_one, want_one in zip(program.observations, got, want):
        if problem := difference(got_one, want_one, closeness, inputs):
            return f"{title} {problem}"
        if title == ORDER and nest_of(got_one) != nest_of(want_one):
            return f"{title} is {nest_of(got_one)}, expected {nest_of(want_one)}"
    return ""


def gist(problem: str) -> str:
    """What problems of one kind have in common."""
    return re.sub(r"\[.*?\]|-?(\d[\d.e+-]*|\bnan\b|\binf\b)", "", problem)[:60]


def shrink(runner: Runner, entry: Entry, arguments: Arguments, problem: str) -> str:
    while True:
        attempts = ((case, judge(runner, entry, case)) for case in simpler(entry, arguments))
        smaller = next((attempt for attempt in attempts if gist(attempt[1]) == gist(problem)), None)
        if smaller is None:
            return f"{problem}\n{write_program(entry, arguments).listing()}"
        arguments, problem = smaller


def stale_refusals(runner: Runner, entry: Entry) -> Iterator[str]:
    for words, example in entry.rules.refusals.items():
        program = Program([f"result = {example}"])
        compiled = runner.compile(program)
        if isinstance(error := outcome(program.run_in_python), Exception):
            yield f"NumPy raises {error!r} for {example}"
        elif not (isinstance(compiled, Failure) and is_refusal(compiled) and words in compiled.message):
            yield f"{example} is not refused with {words!r}"


shared_runner = cache(Runner)


def check_entry(index: int, options: argparse.Namespace, scratch: Path) -> tuple[int, list[str]]:
    """The number of calls, and one problem of each kind."""
    warnings.simplefilter("ignore")
    entry, runner = ENTRIES[index], shared_runner(options.library, options.pipeline, scratch)
    problems = {problem: problem for problem in stale_refusals(runner, entry)}
    calls = 0
    for number in range(math.ceil(options.count * entry.rules.weight)):
        seed = f"{options.seed} {entry.name} {number}"
        first = write_program(entry, draw_arguments(entry, seed, 0))
        for variation in range(VARIATIONS if first.inputs else 1):
            arguments = draw_arguments(entry, seed, variation)
            program = write_program(entry, arguments)
            if (program.source, program.types) != (first.source, first.types):
                continue
            calls += 1
            if problem := judge(runner, entry, arguments):
                if gist(problem) not in problems:
                    problems[gist(problem)] = shrink(runner, entry, arguments, problem)
                break
    return calls, list(problems.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--library", type=Path, default=Path("build/lib/libgraft.so"))
    parser.add_argument("--pipeline", default="reference")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=10, help="programs for each entry")
    parser.add_argument("--only", default="", help="a regular expression for the entries' names, such as 'np.nan.*'")
    parser.add_argument("--table", default="", help="only the entries of calls_TABLE.py")
    parser.add_argument("--coverage", action="store_true", help="only check that the tables cover the library")
    options = parser.parse_args()
    if options.coverage:
        missing = list(gaps(ENTRIES))
        print("\n".join(missing) or "the tables cover the library")
        return int(bool(missing))
    chosen = [
        index
        for index, entry in enumerate(ENTRIES)
        if re.fullmatch(options.only or ".*", entry.name) and options.table in ("", entry.table)
    ]
    calls = failed = 0
    # Another process does the work, so that a crash is a failure with its program like any other.
    worker = ProcessPoolExecutor(1)
    with tempfile.TemporaryDirectory() as scratch:
        for index in chosen:
            try:
                count, problems = worker.submit(check_entry, index, options, Path(scratch)).result()
            except BrokenProcessPool:
                count, problems = 0, [f"crashed\n{Path(scratch, 'case.py').read_text()}"]
                worker = ProcessPoolExecutor(1)
            calls, failed = calls + count, failed + len(problems)
            for problem in problems:
                print(f"FAIL {ENTRIES[index].name}: {problem}\n", flush=True)
    worker.shutdown()
    print(f"{len(chosen)} entries, {calls} calls, {failed} failures")
    return int(failed > 0 or not chosen)


if __name__ == "__main__":
    sys.exit(main())
