"""Checks what `graft opt --remarks` says about the lines of a program. Usage: check_remarks.py GRAFT PROGRAM"""

import re
import subprocess
import sys
from pathlib import Path


def main() -> int:
    graft, program = sys.argv[1:]
    command = [graft, "opt", program, "--type", "n=int", "--remarks"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    remarks: dict[int, str] = {}
    for line, remark in re.findall(r"\.py:(\d+): (.*)", printed):
        remarks[int(line)] = remarks.get(int(line), "") + remark
    lines = enumerate(Path(program).read_text(encoding="utf-8").splitlines(), 1)
    wanted = {
        number: line.partition("# ")[2] for number, line in lines if "  # " in line or line.lstrip().startswith("for ")
    }
    assert wanted and all(wanted.values()), "each loop needs a comment"
    wrong = [number for number, words in wanted.items() if words not in remarks.get(number, "")]
    for number in wrong:
        print(f"{program}:{number}: expected '{wanted[number]}', got '{remarks.get(number)}'")
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
