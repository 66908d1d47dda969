#!/usr/bin/env python3
"""A program with a may-refuse line passes only on the refusal that the line names."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from check_programs import judge


class MayRefuse(unittest.TestCase):
    def test_only_the_named_refusal_passes(self) -> None:
        program = Path(self.enterContext(tempfile.TemporaryDirectory()), "p.py")
        for words, status, message, problem in (
            ("too deep", 1, "p.py:3:1: error: it is too deep", "^$"),
            ("too deep", 1, "p.py:3:1: error: sets are not supported\n 3 | # too deep", "expected a refusal"),
            ("too deep", 1, "error: it is too deep", "expected a refusal"),
            ("too deep", -11, "p.py:3:1: error: it is too deep", "expected a refusal"),
            ("too deep", 0, "", "take its may-refuse line off"),
            ("", 1, "p.py:3:1: error: it is too deep", "must have words"),
        ):
            with self.subTest(words=words, status=status, message=message):
                program.write_text(f"# may-refuse: {words}\n")
                done = subprocess.CompletedProcess("graft", status, "", message)
                self.assertRegex(judge(program, {"printed": "", "results": []}, done, program.parent), problem)


if __name__ == "__main__":
    unittest.main()
