"""Runs programs that use files, with graft and with CPython, and compares what they print and write."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).resolve().parent
GRAFT = str(Path(sys.argv[1]).resolve())
PIPELINES = sys.argv[2:] or ["stream", "cpu"]


def run(folder: Path, *command: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, cwd=folder, input="a line\n", capture_output=True, text=True, timeout=240, check=False
    )


def outcome(*command: str) -> tuple[str, dict[str, bytes]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "given.npy", np.asfortranarray(np.arange(12, dtype=np.float32).reshape(2, 3, 2)))
        np.save(folder / "given_swapped.npy", np.array([1, 258], ">u2"))
        np.savez_compressed(folder / "given.npz", wide=np.arange(90000, dtype=np.int32))
        done = run(folder, *command)
        assert done.returncode == 0, (command, done.stdout, done.stderr)
        files = [path for path in folder.rglob("*") if path.is_file() and path.suffix != ".npz"]
        return done.stdout, {str(path.relative_to(folder)): path.read_bytes() for path in files}


def check_programs() -> None:
    for program in sorted(map(str, HERE.glob("programs/*.py"))):
        printed, written = outcome(sys.executable, "-c", f"import runpy; runpy.run_path({program!r})['main']()")
        for pipeline in PIPELINES:
            found = outcome(GRAFT, "run", program, "--pipeline", pipeline)
            assert found[0] == printed, f"{program} on {pipeline}:\n{found[0]}\nCPython:\n{printed}"
            assert found[1] == written, (found[1], written)


def check_command_line(folder: Path) -> None:
    def expect(words: str, program: str, given: str) -> None:
        done = run(folder, GRAFT, "run", program, "--pipeline", "reference", "--input", given)
        assert words in done.stdout + done.stderr, (given, done.stdout, done.stderr)

    (folder / "show.py").write_text("def main(x):\n    print(x)\n")
    np.savez(folder / "plain.npz", a=np.arange(2), b=np.ones(1))
    np.savez_compressed(folder / "small.npz", a=np.arange(3))
    (folder / "cut.npz").write_bytes((folder / "plain.npz").read_bytes()[40:])
    (folder / "good.csv").write_text("u,v\r\n1, 2.5\r\n\r\n-3,+4 # note\r\n")
    (folder / "bad.csv").write_text("1,2\n3,x\n")
    expect("{'a': array([0, 1]), 'b': array([1.])}", "show.py", "x=plain.npz")
    expect("(array([0, 1, 2]), 1)", "show.py", "x=(small.npz:a, 1)")
    expect("it has no array 'c'; it has 'a', 'b'", "show.py", "x=plain.npz:c")
    expect("damaged", "show.py", "x=cut.npz")
    expect("[[ 1.   2.5]\n [-3.   4. ]]", "show.py", "x=good.csv")
    expect("field 2 of line 2 is no number", "show.py", "x=bad.csv")
    for table, words in {
        "1;2.5\r-3;4\r;\r": "[[ 1.   2.5]\n [-3.   4. ]]",
        '"u, m"\t"v"\n"1"\t"2.5"\t\n-3\t4\t\n': "[[ 1.   2.5]\n [-3.   4. ]]",
        "u,v\n1,\n": "field 2 of line 2 is empty",
        "1,2\n#N/A,4\n": "field 1 of line 2 is no number: it is '#N/A'",
        "1,5;2\n": "with a decimal point",
        "1 2\n": "field 1 of line 1 is no number",
        "": "it has no rows",
    }.items():
        (folder / "other.csv").write_bytes(table.encode())
        expect(words, "show.py", "x=other.csv")

    (folder / "peek.py").write_text(
        "def main(n):\n    f = open('a', 'w')\n    f.write('x' * n)\n    open('a').read()\n    f.close()\n"
    )
    expect("NotImplementedError: the program has looked at a file", "peek.py", "n=3")

    (folder / "load.py").write_text("import numpy as np\ndef main(path):\n    print(np.load(path))\n")
    np.save(folder / "narrow.npy", np.ones(2, np.float32))
    np.save(folder / "cut.npy", np.ones(2))
    (folder / "cut.npy").write_bytes((folder / "cut.npy").read_bytes()[:-1])
    expect("NotImplementedError: the file holds an array of float32", "load.py", "path='narrow.npy'")
    expect("ValueError: the .npy file ends", "load.py", "path='cut.npy'")
    expect("ValueError: the file is not in the .npy format", "load.py", "path='good.csv'")
    expect("FileNotFoundError", "load.py", "path='absent.npy'")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check_command_line(Path(scratch))
    check_programs()
