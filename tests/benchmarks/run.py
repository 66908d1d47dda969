#!/usr/bin/env python3
"""Time graft beside its peers, and print the tables of docs/performance.md."""

import argparse
import sys
from pathlib import Path

sys.dont_write_bytecode = True
import common
import models
import programs
import startup


def main() -> int:
    workloads = sorted(path.stem for path in programs.WORKLOADS.glob("*.py"))
    loops = sorted(path.stem for path in programs.WORKLOADS.glob("loops/*.py"))
    groups = {"programs": workloads, "loops": loops, "models": list(models.MODELS), "startup": ["startup"]}
    parser = argparse.ArgumentParser(description=__doc__)
    known = [*groups, *workloads, *loops, *models.MODELS]
    parser.add_argument(
        "names", nargs="*", default=list(groups), help="all by default, or some of: " + ", ".join(known)
    )
    parser.add_argument("--graft", default="build/bin/graft")
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--models", type=Path, default=Path("build/models"), help="where the models are kept")
    parser.add_argument("--mindspore", metavar="PYTHON", help="an interpreter that has MindSpore, to add that peer")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no benchmark {unknown[0]!r}")
    names = [name for given in options.names for name in groups.get(given, [given])]
    try:
        for module, members in zip((programs, programs, models, startup), groups.values(), strict=True):
            if chosen := [name for name in names if name in members]:
                module.report(chosen, options)
    except common.Mismatch as problem:
        print(f"FAIL {problem}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
