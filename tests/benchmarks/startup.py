"""What an embedding application pays: starting a saved program, and one call through the C API."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

DEMO = Path(__file__).resolve().parents[2] / "sdk/examples/programs/demo.py"


def start_ms(graft: str, runs: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        saved = Path(scratch, "demo.graft")
        subprocess.run([graft, "compile", DEMO, "--type", "steps=int", "-o", saved], check=True)
        times = []
        for _ in range(runs):
            start = time.perf_counter()
            subprocess.run([graft, "run", saved, "--input", "steps=1"], check=True, stdout=subprocess.DEVNULL)
            times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def report(_names: list[str], options: argparse.Namespace) -> None:
    call_ns = subprocess.check_output([Path(options.graft).parent.parent / "tests/bin/call_cost"], text=True).strip()
    print("\n| Embedding | Time |\n| --- | ---: |")
    print(f"| The saved demo program, from process start to result | {start_ms(options.graft, options.runs):.1f} ms |")
    print(f"| A call of a trivial program through the C API | {call_ns} ns |")
