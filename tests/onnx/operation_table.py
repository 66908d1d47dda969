"""Checks that docs/onnx.md ends with the table of the operations that graft has, or with --write makes it so."""

import argparse
import itertools
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).resolve().parents[2] / "docs/onnx.md"
HEADING = "| From opset | Operations | Limits |\n"


def table(graft: str) -> str:
    listing = subprocess.run([graft, "plugins", "onnx_frontend"], capture_output=True, text=True, check=True).stdout
    found = re.findall(r"ONNX's (\S+), from opset (\d+)\. ?(.*)", listing)
    rows = sorted((limits, int(since), name) for name, since, limits in found)
    lines = [HEADING, "| --- | --- | --- |\n"]
    for (limits, since), group in itertools.groupby(rows, key=lambda row: row[:2]):
        lines.append(f"| {since} | {', '.join(name for _, _, name in group)} | {limits} |\n")
    return "".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft")
    parser.add_argument("--write", action="store_true")
    options = parser.parse_args()
    page = PAGE.read_text()
    current = page.partition(HEADING)[0] + table(options.graft)
    if options.write:
        PAGE.write_text(current)
    elif page != current:
        sys.exit(f"the table in {PAGE} is out of date; run this again with --write")
    return 0


if __name__ == "__main__":
    sys.exit(main())
