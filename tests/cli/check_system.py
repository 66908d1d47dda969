#!/usr/bin/env python3
"""The graft command on a mock system: a container, and a disk that tells when it is synced."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

GRAFT, SYSTEM_CALLS = sys.argv[1:3]
ONES = "import numpy as np\ndef main(n):\n    return len(np.nonzero(np.ones(n))[0])\n"


class System(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.environment = {**os.environ, "LD_PRELOAD": SYSTEM_CALLS}

    def graft(self, source: str, command: str, *words: str) -> subprocess.CompletedProcess[str]:
        (self.folder / "p.py").write_text(source)
        line = [GRAFT, command, "p.py", *words]
        return subprocess.run(line, cwd=self.folder, env=self.environment, capture_output=True, text=True, timeout=300)

    def enter_container(self, name: str, limit: str) -> None:
        """The limit is that of the parent of the process's group."""
        (self.folder / "groups/pod/box").mkdir(parents=True)
        (self.folder / "groups/pod" / name).write_text(limit)
        (self.folder / "cgroup").write_text("0::/pod/box\n")
        mount = str(self.folder / "groups").replace(" ", "\\040")
        (self.folder / "mountinfo").write_text(f"30 21 0:26 / {mount} rw - cgroup2 cgroup2 rw\n")
        self.environment["MOCK_PROC"] = str(self.folder)

    def test_a_file_is_synced_before_it_gets_its_name_and_the_folder_after(self) -> None:
        self.environment["TRACE_FILES"] = "1"
        for words in (["compile", "-o", "p.graft"], ["run", "--output-dir", "o"]):
            self.assertEqual(self.graft(ONES, *words, "--input", "n=1").stderr, "sync file\nrename\nsync folder\n")

    def test_the_memory_limit_of_a_container(self) -> None:
        self.enter_container("memory.max", f"{200 << 20}\n")
        self.assertEqual(self.graft(ONES, "run", "--input", "n=1000000").stdout, "result: int = 1000000\n")
        self.assertRegex(
            self.graft(ONES, "run", "--input", "n=30000000").stderr, "MemoryError.*container has 209715200"
        )
        deep = "def main(n):\n    return 0 if n == 0 else (main(n - 1) * 3 + n) % 11\n"
        self.assertIn("RecursionError", self.graft(deep, "run", "--input", "n=8000000").stderr)

    def test_the_cpu_quota_of_a_container(self) -> None:
        def threads(*words: str) -> int:
            """Counts them while the program waits for its output to be read."""
            line = [GRAFT, "run", "p.py", "--input", "n=3000000", *words]
            with subprocess.Popen(line, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE) as process:
                assert process.stdout is not None
                process.stdout.readline()
                count = len(os.listdir(f"/proc/{process.pid}/task"))
                process.kill()
            return count

        body = "    total = np.sort(np.sin(np.arange(n) * 0.5)).sum()\n    while True:\n        print(total)\n"
        (self.folder / "p.py").write_text(f"import numpy as np\ndef main(n):\n{body}")
        alone = threads("--threads", "1")
        if threads() == alone:
            self.skipTest("needs two CPUs")
        self.enter_container("cpu.max", "50000 100000\n")
        self.assertEqual(threads(), alone)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
