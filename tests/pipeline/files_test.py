#!/usr/bin/env python3
"""Pipeline files with the real plugins: their backends, and paths in the home folder. GRAFT names the program."""

import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

GRAFT = Path(os.environ.get("GRAFT", "build/bin/graft")).resolve()
ROOT = Path(__file__).resolve().parents[2]


class PipelineFiles(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.home = self.folder / "home"
        self.home.mkdir()

    def graft(self, pipeline: str, *words: str, status: int = 0, **variables: str) -> str:
        (self.folder / "p.yaml").write_text(pipeline)
        environment = {**os.environ, "HOME": str(self.home), **variables}
        done = subprocess.run(
            [GRAFT, *words], cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + done.stderr

    def test_backends_that_lack_primitives_fall_back_to_a_loaded_one(self) -> None:
        pipeline = "version: 1\nextends: cpu\nbackends: [cpu]\n"
        (self.folder / "zeros.py").write_text("import numpy as np\ndef main(n):\n    print(np.zeros(n) + 1)\n")
        self.assertIn("[1. 1. 1.]", self.graft(pipeline, "run", "zeros.py", "--input", "n=3", "--pipeline", "p.yaml"))
        backends = self.graft(pipeline, "check", "p.yaml", "--resolved").partition("backends:")[2]
        self.assertRegex(backends, r"(?s)cpu.*reference")

    def test_complete_backends_get_no_other(self) -> None:
        resolved = self.graft("version: 1\nextends: cpu\nbackends: [reference]\n", "check", "p.yaml", "--resolved")
        self.assertNotIn("cpu", resolved.partition("backends:")[2])

    def test_check_names_the_plugin_that_has_the_missing_kernels(self) -> None:
        pipeline = (ROOT / "configs/cpu.yaml").read_text().replace("  - reference\n", "").replace(", reference]", "]")
        message = self.graft(pipeline, "check", "p.yaml", status=1)
        self.assertRegex(message, r"p.yaml:\d+:\d+: error: no backend of the pipeline has a kernel for")
        self.assertIn("add 'reference' to 'plugins' and 'reference' to the end of 'backends'", message)

    def test_a_tilde_is_the_home_folder(self) -> None:
        shutil.copy(GRAFT.parents[1] / "lib/graft/plugins/libsimplifier.so", self.home)
        (self.home / "base.YML").write_text("version: 1\nextends: reference\n")
        extended = "version: 1\nextends: ~/base.YML\n"
        self.assertIn(
            f"{self.home}/libsimplifier.so",
            self.graft(extended + "plugins: [{path: ~/libsimplifier.so}]\n", "check", "p.yaml", "--resolved"),
        )
        for flags, variables in (([], {"GRAFT_PLUGIN_PATH": "/nowhere:~"}), (["--plugin-path=~/"], {})):
            message = self.graft(
                extended + "plugins: [{name: simplifier, version: 99}]\n",
                "check",
                "p.yaml",
                *flags,
                status=1,
                **variables,
            )
            self.assertIn(f"{self.home}/libsimplifier.so has version", message)


if __name__ == "__main__":
    unittest.main()
