#!/usr/bin/env python3
"""Use the graft command as its users do. GRAFT_BUILD names the build tree. Needs no NumPy."""

import html.parser
import json
import os
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GRAFT_BUILD", ROOT / "build")).resolve()
FAULTY = BUILD / "tests/cli/libfaulty.so"
SUM = "def main(a, b):\n    print('adding')\n    return (a + b) * 2.0\n"
SUM_INPUTS = ["--input", "a=1.5", "--input", "b=2.0"]


def field(number: int, value: int | str | bytes) -> bytes:
    """One protobuf field, for values and lengths below 128."""
    if isinstance(value, int):
        return bytes([number << 3, value])
    data = value.encode() if isinstance(value, str) else value
    return bytes([number << 3 | 2, len(data)]) + data


class Case(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.write("sum.py", SUM)

    def write(self, name: str, content: str | bytes) -> str:
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def graft(self, *words: str, status: int = 0, says: tuple[str, ...] = (), **variables: str) -> str:
        """Standard output, once the status and the words on either stream have been checked."""
        command, environment = [str(BUILD / "bin/graft"), *words], {**os.environ, **variables}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        for part in says:
            self.assertIn(part, done.stdout + done.stderr)
        return done.stdout

    def faulty_pipeline(self, step: str = "misbehave") -> str:
        edits = f"edits: [{{insert: {step}, after: specialize}}]"
        return self.write("p.yaml", f"version: 1\nextends: stream\nplugins: [{{path: {FAULTY}}}]\n{edits}\n")


class Running(Case):
    def test_summary_follows_what_is_printed(self) -> None:
        self.assertEqual(self.graft("run", "sum.py", *SUM_INPUTS), "adding\nresult: float = 7.0\n")

    def test_results_are_flattened_and_read_back(self) -> None:
        source = "import numpy as np\ndef main(n):\n    return {'a': [n, None], 'b': (np.eye(n)[::-1], 'é')}, n > 1\n"
        self.assertEqual(self.graft("run", self.write("f.py", source), "--input", "n=2", "--output-dir", "o/p"), "")
        tails = [struct.pack("<q", 2), struct.pack("<4d", 0, 1, 1, 0), "é".encode("utf-32-le"), b"\n\1"]
        self.assertEqual(len(list((self.folder / "o/p").iterdir())), len(tails))
        for index, tail in enumerate(tails):
            self.assertTrue(self.read(f"o/p/{index}.npy").endswith(tail), index)
        same = self.write("same.py", "def main(x):\n    return x\n")
        self.graft("run", same, "--input", "x=(o/p/1.npy, 3)", says=("result[0]: f64[2,2] = [0.0, 1.0, 1.0, 0.0]",))
        self.graft("run", same, "--input", "x=[[1], [2]]", "--type", "x=u8[?,1]", says=("u8[2,1] = [1, 2]",))
        self.graft("run", same, "--input", "x=[300]", "--type", "x=u8[?]", status=1, says=("not a valid u8",))
        self.write("short.npy", self.read("o/p/1.npy")[:-1])
        self.graft("run", same, "--input", "x=short.npy", status=1, says=("short.npy: it is truncated",))

    def test_inputs_of_every_kind(self) -> None:
        source = "def main(d, l, s, n, k=4):\n    l.append(k)\n    print(d['a'], l, s, n)\n"
        inputs = ["d={'a': (1, 2.5)}", "l=[1, 2]", "s='a=b'", "n=None"]
        flags = [word for item in inputs for word in ("--input", item)]
        self.assertEqual(self.graft("run", self.write("f.py", source), *flags), "(1, 2.5) [1, 2, 4] a=b None\n")

    def test_a_failure_shows_its_line(self) -> None:
        name = self.write("f.py", "def main(n):\r\n\tprint('é', n)\r\n\treturn 1 // n\r\n")
        says = ("f.py:3:", "ZeroDivisionError", "    3 | \treturn 1 // n\n      | \t")
        self.assertEqual(self.graft("run", name, "--input", "n=0", "--output-dir", "o", status=3, says=says), "é 0\n")
        self.assertEqual(list((self.folder / "o").iterdir()), [])

    def test_limits(self) -> None:
        endless = self.write("e.py", "def main(n):\n    while n > 0:\n        n = n % 7 + 1\n")
        greedy = self.write("g.py", "import numpy as np\ndef main(n):\n    return np.ones(n)\n")
        for pipeline in ("reference", "stream", "cpu"):
            common = ["--pipeline", pipeline, "--input", "n=100000000"]
            self.graft("run", greedy, *common, "--memory-limit", "500", status=3, says=("MemoryError",))
            self.graft("compile", endless, *common, "-o", "e.graft")
            command = [str(BUILD / "bin/graft"), "run", "e.graft", "--input", "n=1", "--time-limit", "0.3"]
            done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)
            self.assertRegex(done.stderr, r"e\.py:[23]:\d+: TimeoutError")

    def test_the_time_limit_stops_a_fused_loop(self) -> None:
        for axis in ("None", "0", "1"):
            body = f"    x = np.arange(n) * 0.5\n    return np.sin(x[:, None] * x[None, :]).sum({axis})\n"
            name = self.write("f.py", f"import numpy as np\ndef main(n):\n{body}")
            self.graft("compile", name, "--type", "n=int", "--set", "fuse.least_saving=0", "-o", "f.graft")
            limits = ["--time-limit", "0.3", "--memory-limit", "500"]
            self.graft("run", "f.graft", "--input", "n=3000000", *limits, status=3, says=("f.py:4:", "TimeoutError"))

    def test_lists_stand_for_arrays_inside_other_types(self) -> None:
        name = self.write("n.py", "def main(a, b, c):\n    print(a * 2, b[1] * 2, c['w'] * c['k'][0])\n")
        types = ["a=union<none, f32[2]>", "b=list<i64[?]>", "c={k: list<int>, w: f64[1]}"]
        inputs = ["a=[1, 2]", "b=[[1], [2, 3]]", "c={'w': [1.5], 'k': [3]}"]
        words = [word for pair in zip(types, inputs, strict=True) for word in ("--type", pair[0], "--input", pair[1])]
        self.graft("run", name, *words, says=("[2. 4.] [4 6] [4.5]",))

    def test_wrong_usage_and_refusals(self) -> None:
        for words, status, message in (
            ("", 2, "Usage"),
            ("rn sum.py", 2, "did you mean 'run'?"),
            ("run sum.py --inptu a=1", 2, "did you mean '--input'?"),
            ("run sum.py --input a", 2, "NAME=VALUE"),
            ("run sum.py --threads -1", 2, "--threads"),
            ("compile sum.py -o out.bin", 2, ".graft"),
            ("run sum.py --timing-json sum.py", 1, "would replace sum.py"),
            ("run absent.py", 1, "absent.py"),
            ("run sum.txt", 1, "no front end"),
            ("run sum.py --input a=1 --input a=2", 1, "given twice"),
            ("run sum.py --input a=(1 --input b=1", 1, "--input a: column 3"),
            ("run sum.py --type a=f33[2]", 1, "the type of 'a'"),
            ("run sum.py --type a=int --input a=1.5 --input b=1", 1, "must be int"),
            ("run sum.py --type a=int --input b=1", 1, "needs a value for 'a'"),
            ("run sum.py --pipeline strem", 1, "did you mean 'stream'?"),
            ("opt sum.py --stop-after specialise", 1, "did you mean 'specialize'?"),
        ):
            with self.subTest(words):
                self.graft(*words.split(), status=status, says=(message,))

    def test_bench(self) -> None:
        figures = json.loads(self.graft("bench", "sum.py", *SUM_INPUTS, "--runs", "3", "--json"))
        self.assertTrue(0 < figures["min_us"] <= figures["median_us"] and figures["compile_ms"] > 0)

    def test_output_files_do_no_harm(self) -> None:
        self.graft("report", "sum.py", *SUM_INPUTS, "-o", "./sum.py", status=1, says=("would replace sum.py",))
        self.assertEqual(self.read("sum.py").decode(), SUM)
        private = self.folder / self.write("sum.graft", "")
        private.chmod(0o600)
        self.graft("compile", "sum.py", *SUM_INPUTS, "-o", "sum.graft")
        self.assertEqual(private.stat().st_mode & 0o777, 0o600)

    def test_every_dump_runs_to_the_same_result(self) -> None:
        watch = ["--dump-dir", "d", "--timing-json", "t.json", "--pipeline", "stream"]
        expected = self.graft("run", "sum.py", *SUM_INPUTS, *watch)
        changed = [row["pass"] for row in json.loads(self.read("t.json"))["passes"] if row["outcome"] == "changed"]
        dumps = sorted((self.folder / "d").iterdir())
        self.assertEqual([dump.stem[3:] for dump in dumps], changed)
        for dump in dumps:
            with self.subTest(dump.name):
                self.assertEqual(self.graft("run", str(dump), *SUM_INPUTS, "--pipeline", "stream"), expected)

    def test_an_operation_of_a_custom_onnx_domain(self) -> None:
        def value(name: str, shape: bytes) -> bytes:
            return field(1, name) + field(2, field(1, field(1, 1) + field(2, shape)))

        node = field(1, "x") + field(1, "t") + field(2, "y") + field(4, "softshrink") + field(7, "my_ops")
        pair = field(1, field(1, 2))
        graph = field(1, node) + field(11, value("x", pair)) + field(11, value("t", b"")) + field(12, value("y", pair))
        opsets = field(8, field(1, "") + field(2, 17)) + field(8, field(1, "my_ops") + field(2, 1))
        run = [
            "run",
            self.write("m.onnx", field(1, 8) + field(7, graph) + opsets),
            "--input",
            "x=[3, -0.5]",
            "--input",
            "t=1",
        ]
        self.graft(*run, status=1, says=("my_ops.softshrink",))
        pipeline = ["--pipeline", str(ROOT / "sdk/examples/my_ops/pipeline.yaml")]
        self.graft(*run, *pipeline, says=("y: f32[2] = [2.0, 0.0]",), GRAFT_PLUGIN_DIR=str(BUILD / "tests/examples"))


class Paths(Case):
    def names(self, folder: str) -> list[str]:
        return sorted(path.name for path in (self.folder / folder).iterdir())

    def test_extensions_in_any_case(self) -> None:
        self.graft("compile", self.write("S.PY", SUM), *SUM_INPUTS, "-o", "S.GRAFT")
        self.graft("opt", "S.PY", *SUM_INPUTS, "-o", "S.Gir")
        for name in ("S.GRAFT", "S.Gir"):
            self.graft("run", name, *SUM_INPUTS, "--output-dir", "o")
        self.write("A.NPY", self.read("o/0.npy"))
        self.graft("run", "S.PY", "--input", "a=A.NPY", "--input", "b=1.0", says=("16.0",))
        self.graft("run", self.write("M.ONNX", "\xff"), status=1, says=("not an ONNX model",))

    def test_a_tilde_is_the_home_folder(self) -> None:
        home = str(self.folder / "home")
        self.graft("run", "sum.py", *SUM_INPUTS, "--output-dir=~", HOME=home)
        self.write("home/s.py", SUM)
        shutil.copy(FAULTY, home)
        self.write("home/p.yaml", "version: 1\nextends: reference\nplugins: [faulty]\n")
        words = ["~/s.py", "--pipeline=~/p.yaml", "--plugin-path=/absent:~", "--input", "a=~/0.npy", "--input", "b=1.0"]
        self.graft("run", *words, "--dump-dir=~/d", "--timing-json=~/t.json", says=("16.0",), HOME=home)
        self.graft("compile", *words, "--output=~/s.graft", HOME=home)
        self.assertEqual(self.names("home"), ["0.npy", "d", "libfaulty.so", "p.yaml", "s.graft", "s.py", "t.json"])

    def test_dumps_of_an_earlier_run_go_and_other_files_stay(self) -> None:
        run = ["run", "sum.py", *SUM_INPUTS, "--dump-dir"]
        self.graft(*run, "d")
        last = self.names("d")[-1]
        mine = ["50-mine.gir", "51-simplify.gir", "notes.txt"]
        for name, content in zip(mine, (self.read(f"d/{last}"), b"my own", b"my own"), strict=True):
            self.write(f"d/{name}", content)
        self.graft("run", f"d/{last}", *SUM_INPUTS, "--dump-dir", "d")
        self.assertEqual(self.names("d"), ["00-read.gir", last, *mine])
        for folder in ("d", "fresh"):
            self.graft(*run, folder, "--pipeline", "reference")
        self.assertEqual(self.names("d"), self.names("fresh") + mine)
        self.graft("run", self.write("bad.py", "def ("), "--dump-dir", "d", status=1)
        self.assertEqual(self.names("d"), mine)

    def test_results_of_an_earlier_run_go_and_other_files_stay(self) -> None:
        try:
            os.setxattr(self.folder / "sum.py", "user.test", b"1")
        except OSError:
            self.skipTest("needs a file system with extended attributes")
        run = ["run", self.write("f.py", "def main(n, x):\n    return list(range(n))\n"), "--output-dir", "o"]
        self.graft(*run, "--input", "n=5", "--input", "x=0")
        self.write("o/3.npy", "my own")
        self.graft(*run, "--input", "n=1", "--input", "x=o/2.npy", says=("o/2.npy is not a result of this run",))
        self.assertEqual(self.names("o"), ["0.npy", "2.npy", "3.npy"])
        self.graft(*run, "--input", "n=1", "--input", "x=0")
        self.assertEqual(self.names("o"), ["0.npy", "3.npy"])

    def test_a_reproducer_replaces_only_a_reproducer(self) -> None:
        mine = self.read(self.faulty_pipeline())
        words = ["--pipeline", self.write("pipeline.yaml", mine), "--set", "misbehave.fault=exception"]
        says = ("would replace ./pipeline.yaml",)
        self.graft("run", "sum.py", *SUM_INPUTS, *words, "--reproducer", ".", status=1, says=says)
        self.assertEqual(self.read("pipeline.yaml"), mine)


class StandardOutput(Case):
    def start(self, source: str, output: int) -> subprocess.Popen[bytes]:
        command = [str(BUILD / "bin/graft"), "run", self.write("p.py", source), "--input", "n=1"]
        process = subprocess.Popen(
            command,
            cwd=self.folder,
            stdout=output,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits it ignored.
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def test_a_failed_write_stops_a_printing_loop(self) -> None:
        reader, closed_pipe = os.pipe()
        os.close(reader)
        for output, error in ((closed_pipe, "BrokenPipeError"), (os.open("/dev/full", os.O_WRONLY), "OSError")):
            process = self.start("def main(n):\n    while True:\n        print(n)\n", output)
            os.close(output)
            said = process.communicate(timeout=60)[1].decode()
            self.assertRegex(said, rf"^p\.py:3:9: {error}: cannot write to standard output: ")
            self.assertEqual((process.returncode, said.count("cannot write")), (3, 1))

    def test_a_signal_loses_no_line(self) -> None:
        # The line is longer than the buffer, so its start shows that it was printed, and its end waits there.
        source = "def main(n):\n    print('x' * 70001)\n    while n > 0:\n        n = n % 7 + 1\n"
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.start(source, subprocess.PIPE)
            assert process.stdout is not None
            first = os.read(process.stdout.fileno(), 1)
            process.send_signal(number)
            rest = process.communicate(timeout=60)[0]
            self.assertEqual((len(first + rest), rest[-2:], process.returncode), (70002, b"x\n", -number))

    def test_keys_with_a_zero_byte(self) -> None:
        name = self.write("k.py", "def main(d):\n    return {'r\\0s': d['a\\0b'] * 2, 'r': d['a']}\n")
        words = ["--input", r"d={'a': 1, 'a\0b': [2]}", "--type", r'd={"a\x00b": i64[1], a: int}']
        self.assertEqual(self.graft("run", name, *words), "result['r\\x00s']: i64[1] = [4]\nresult['r']: int = 1\n")
        name = self.write("p.py", "def main(d):\n    print(d)\n")
        words[1] = r"d={'a\0b': [2], 'a': 1}"
        self.assertEqual(self.graft("run", name, *words), "{'a\\x00b': array([2]), 'a': 1}\n")


class SavedPrograms(Case):
    def test_entries_and_weights_survive(self) -> None:
        source = "import numpy as np\nw = np.arange(500.0)\ndef f(i):\n    return w[i]\ndef g(x):\n    return x + 1\n"
        entries = ["--entry", "f", "--entry", "g", "--type", "f.i=int", "--type", "g.x=float"]
        self.graft("compile", self.write("m.py", source), *entries, "-o", "m.graft")
        (self.folder / "m.py").unlink()
        self.graft("run", "m.graft", "--entry", "f", "--input", "i=-1", says=("499.0",))
        self.graft("run", "m.graft", "--entry", "g", "--input", "x=2", says=("float = 3.0",))
        self.graft("run", "m.graft", "--entry", "f", "--input", "i=500", status=3, says=("m.py:4", "IndexError"))
        self.graft("run", "m.graft", status=1, says=("no entry 'main'",))
        for name in (b"python_frontend", b"onnx_frontend", b"specializer", b"simplifier"):
            self.assertNotIn(name, self.read("m.graft"))

    def test_long_types_are_named_and_unused_plugins_left_out(self) -> None:
        source = "class Node:\n    def __init__(self, rest):\n        self.rest = rest\n"
        source += "def main(n):\n    node = None\n    for _ in range(n):\n        node = Node(node)\n"
        self.graft(
            "compile", self.write("m.py", source + "    return node.rest is None\n"), "--type", "n=int", "-o", "m.graft"
        )
        self.graft("run", "m.graft", "--input", "n=2", says=("bool = False",))
        self.assertIn(b"graft 2\n$0 = ", self.read("m.graft"))
        self.assertNotIn(b"linalg_ops", self.read("m.graft"))
        self.assertTrue(self.graft("opt", "m.graft").startswith("graft 1\n"))

    def test_an_operation_that_is_only_attempted_keeps_its_plugin(self) -> None:
        source = (
            "def main(s):\n    try:\n        print(s.index('x'))\n    except ValueError:\n        print('absent')\n"
        )
        self.graft("compile", self.write("m.py", source), "--type", "s=str", "-o", "m.graft")
        self.graft("run", "m.graft", "--input", "s='abc'", says=("absent",))

    def test_identity_and_strings_need_no_front_end(self) -> None:
        source = "def main(n):\n    a, b = list(range(n)), list(range(n))\n    s = str(n)\n"
        source += "    return (a if n else b) is a, len(s), s < '5'\n"
        self.graft("compile", self.write("m.py", source), "--type", "n=int", "-o", "m.graft")
        self.graft("run", "m.graft", "--input", "n=123", says=("bool = True", "int = 3"))
        saved = self.read("m.graft")
        for operation in (b"py.same_container", b"py.string_length", b"py.string_order"):
            self.assertIn(operation, saved)
        self.assertNotIn(b"python_frontend", saved)

    def test_damage_is_refused(self) -> None:
        self.graft("compile", "sum.py", *SUM_INPUTS, "-o", "sum.graft")
        good = self.read("sum.graft")
        flipped = [
            good[:i] + bytes([good[i] ^ 1]) + good[i + 1 :] for i in (0, 8, 16, 24, 32, len(good) // 2, len(good) - 1)
        ]
        for bad in (b"", good[:20], good[:-1], good + b"\0", *flipped):
            self.graft("run", self.write("bad.graft", bad), *SUM_INPUTS, status=1, says=("cannot load bad.graft",))

    def test_an_import_needs_an_application(self) -> None:
        name = self.write("f.py", "import app\ndef main():\n    return app.sense()\n")
        self.graft("compile", name, "--import", "app.sense=int", "-o", "f.graft")
        self.graft("run", "f.graft", status=3, says=("the import 'app.sense'", "inside an application"))

    def test_a_failed_compilation_leaves_the_old_file(self) -> None:
        self.graft("compile", self.write("f.py", "def main(:\n"), "-o", self.write("f.graft", "old"), status=1)
        self.assertEqual(self.read("f.graft"), b"old")


class Pipelines(Case):
    def test_shipped_pipelines_replay(self) -> None:
        for name in ("reference", "stream", "cpu"):
            resolved = self.graft("check", name, "--resolved")
            self.assertEqual(self.graft("check", self.write("r.yaml", resolved), "--resolved"), resolved)

    def test_a_list_to_remove_counts_uses_before_the_edit(self) -> None:
        passes = ", ".join(f"{{name: specialize, options: {{max_copies: {copies}}}}}" for copies in (11, 22, 33))
        edits = "edits: [{remove: [specialize#1, specialize#2]}]"
        pipeline = self.write("p.yaml", f"version: 1\nextends: reference\npasses: [{passes}]\n{edits}\n")
        self.assertEqual(re.findall(r"max_copies: (\d+)", self.graft("check", pipeline, "--resolved")), ["33"])

    def test_the_shipped_schema_is_current(self) -> None:
        current = json.loads(self.graft("plugins", "--schema", "--pipeline", "stream"))["definitions"]["step"]["allOf"]
        shipped = json.loads((ROOT / "configs/pipeline.schema.json").read_text())["definitions"]["step"]["allOf"]
        for rule in current:
            self.assertIn(rule, shipped, "run: build/bin/graft plugins --schema > configs/pipeline.schema.json")

    def test_faults_name_their_cause_and_a_way_out(self) -> None:
        for text, *messages in (
            ("edits: [{insert: simplfy, after: specialize}]", "p.yaml:3:18:", "did you mean 'simplify'?"),
            ("edits: [{remove: specialize}]", "needs the property 'typed'", "put 'specialize' before it"),
            ("edits: [{remove: remove-closures}]", "p.yaml:3:18:", "this edit takes away"),
            ("edits: [{set: simplify, options: {inline_limit: -5}}]", "p.yaml:3:49:", "must be at least 0"),
            ("edits: [{set: select-kernels, options: {pin: {matmul: gpu}}}]", "not a backend of the pipeline"),
            ("passes: []", "add 'specialize'"),
            ("backends: [cpu]", "the plugin 'cpu' has it"),
            ("backends: []", "no 'backends'"),
            ("edits: [{set: lower-labels, options: {keep_call: yes}}]", "did you mean 'keep_calls'?"),
            ("edits: [{set: lower-labels, options: {keep_calls: 7}}]", "p.yaml:3:51:", "true or false"),
            ("plugins: [simplifer]", "'simplifer' was not found", "did you mean 'simplifier'?"),
            ("plugins: [{name: simplifier, version: 99}]", "pinned to version 99"),
        ):
            with self.subTest(text):
                pipeline = self.write("p.yaml", f"version: 1\nextends: stream\n{text}\n")
                self.graft("check", pipeline, status=1, says=tuple(messages))

    def test_a_missing_line_is_named(self) -> None:
        whole = (ROOT / "configs/stream.yaml").read_text()
        for plugin in ("python_frontend", "tensor_ops", "numpy_ops", "specializer", "label_lowering", "reference"):
            with self.subTest(plugin):
                pipeline = self.write("p.yaml", whole.replace(f"  - {plugin}\n", ""))
                self.graft("run", "sum.py", *SUM_INPUTS, "--pipeline", pipeline, status=1, says=(f"plugin '{plugin}'",))

    def test_a_group_repeats_until_nothing_changes(self) -> None:
        run = ["opt", "sum.py", *SUM_INPUTS, "--timing-json", "t.json"]
        run += ["--pipeline", self.faulty_pipeline("{repeat: [misbehave], limit: 3}")]
        for fault, rounds, says in (("none", 1, ()), ("restless", 3, ("warning: p.yaml:4:", "its limit"))):
            self.graft(*run, "--set", f"misbehave.fault={fault}", says=says)
            self.assertEqual(
                [row["pass"] for row in json.loads(self.read("t.json"))["passes"]].count("misbehave"), rounds
            )


class Plugins(Case):
    def test_files_that_are_no_plugins(self) -> None:
        for content, message in (
            (b"text", "not a shared library"),
            (FAULTY.read_bytes()[:5000], "truncated"),
            ((BUILD / "lib/libgraft.so").read_bytes(), "not a graft plugin"),
        ):
            pipeline = self.write("p.yaml", f"version: 1\nplugins: [{{path: {self.write('libx.so', content)}}}]\n")
            self.graft("check", pipeline, status=1, says=("p.yaml:2:11:", "libx.so", message))

    def test_the_search_path(self) -> None:
        shutil.copy(FAULTY, self.folder)
        pipeline = self.write("p.yaml", "version: 1\nextends: reference\nplugins: [{name: faulty, version: 1.10}]\n")
        self.graft("check", pipeline, status=1, says=("'faulty' was not found",), GRAFT_PLUGIN_PATH=":")
        self.graft("check", pipeline, GRAFT_PLUGIN_PATH=f"/absent:{self.folder}")
        self.graft(
            "plugins", "faulty", "--plugin-path", ".", says=("faulty 1.10.2", "option count (integer; default 1)")
        )
        self.write("p.yaml", self.read("p.yaml").replace(b"1.10", b"1.1"))
        self.graft("check", pipeline, "--plugin-path", ".", status=1, says=("has version 1.10.2",))

    def test_faults_at_loading(self) -> None:
        for fault, message in (
            ("newer", "interface version"),
            ("duplicate", "'specializer'"),
            ("exception", "on purpose"),
        ):
            self.graft("check", self.faulty_pipeline(), status=1, says=("libfaulty.so", message), FAULT=fault)

    def test_faults_in_a_pass_and_their_reproducers(self) -> None:
        run = ["run", "sum.py", *SUM_INPUTS, "--pipeline", self.faulty_pipeline(), "--reproducer", "r"]
        for fault, message in (
            ("exception", "on purpose"),
            ("handle", "broke its contract"),
            ("ir", "invalid IR"),
            ("types", "invalid IR"),
            ("status", "broke its contract"),
        ):
            says = ("plugin 'faulty'", message)
            self.graft(*run, "--set", f"misbehave.fault={fault}", status=1, says=says)
            self.graft("opt", "r/input.gir", "--pipeline", "r/pipeline.yaml", "--all-passes", status=1, says=says)
        self.graft(*run, "--set", "misbehave.fault=endless", "--time-limit", "0.2", status=1, says=("TimeoutError",))

    def test_faults_in_a_kernel(self) -> None:
        run = [
            "run",
            "sum.py",
            "--type",
            "a=f64[2]",
            "--type",
            "b=f64[2]",
            "--input",
            "a=[1, 2]",
            "--input",
            "b=[3, 4]",
        ]
        run += ["--pipeline", self.faulty_pipeline(), "--set", "misbehave.fault=kernel"]
        for fault, message in (("input", "does not have"), ("exception", "on purpose"), ("shape", "wrong shape")):
            self.graft(*run, status=3, says=("sum.py:3:", "plugin 'faulty'", message), FAULT=f"kernel {fault}")
        symbolic = [word.replace("f64[2]", "f64[n]") for word in run]
        self.graft(*symbolic, status=3, says=("plugin 'faulty'", "wrong shape"))

    def test_a_dump_does_not_run_its_pass_again(self) -> None:
        pipeline = ["--pipeline", self.faulty_pipeline(), "--set", "misbehave.fault=result"]
        self.graft("run", "sum.py", *SUM_INPUTS, *pipeline, "--dump-dir", "d", says=("-1.0",))
        self.graft("run", "d/02-misbehave.gir", *SUM_INPUTS, *pipeline, says=("-1.0",))

    def test_bisect(self) -> None:
        bisect = ["bisect", "sum.py", *SUM_INPUTS, "--pipeline", self.faulty_pipeline()]
        self.graft(*bisect, says=("no pass changes",))
        says = ("the pass 'misbehave' changes the outcome: result has -1.0 instead of 7.0",)
        self.graft(*bisect, "--set", "misbehave.fault=result", status=1, says=says)

    def test_bisect_sees_arguments_and_state(self) -> None:
        faulty = ["--pipeline", self.faulty_pipeline(), "--set", "misbehave.fault=result"]
        name = self.write("w.py", "def main(x):\n    x[...] = x + x\n")
        says = ("'misbehave' changes the outcome: the argument x has 0.0 instead of 2.0",)
        self.graft("bisect", name, "--type", "x=f64[2]", "--input", "x=[1, 2]", *faulty, status=1, says=says)
        name = self.write("s.py", "t = 0.5\ndef main(x):\n    global t\n    old, t = t, t + x\n    return old\n")
        says = ("result of a second call has -1.5 instead of 2.5",)
        self.graft("bisect", name, "--input", "x=2.0", *faulty, status=1, says=says)

    def test_file_tests_fail_when_they_should(self) -> None:
        name = self.write("t.py", f"# Intent.\n# passes: specialize\n# types: a=int; b=int\n{SUM}")
        self.graft("test", name, status=1, says=("+graft 1",))
        self.graft("test", name, "--update")
        self.graft("test", name, says=("1 passed, 0 failed",))
        self.write(name, self.read(name).replace(b"(a + b)", b"(a - b)"))
        self.graft("test", name, status=1, says=("subtract",))
        self.write(name, f"# Intent.\n# passes: specialize\n# types: a=int; b=int\n# error: never\n{SUM}")
        self.graft("test", name, "--update", status=1, says=("there was none",))

    def test_new_plugin_refuses_to_do_harm(self) -> None:
        self.graft("new-plugin", "../x", status=1, says=("cannot name a plugin",))
        self.graft("new-plugin", "simplify", status=1, says=("is taken",))
        self.graft("new-plugin", "mine", "-o", ".", status=1, says=("not an empty folder",))


class Page(html.parser.HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.elements: list[tuple[str, str | None]] = []
        self.text = ""
        self.feed(markup)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.elements.append((tag, dict(attrs).get("class")))

    def handle_data(self, data: str) -> None:
        self.text += data


class Report(Case):
    MARKUP = "</pre></svg><img src=x>&amp;"

    def report(self) -> Path:
        name = self.write("<img>.py", SUM.replace("adding", self.MARKUP))
        self.graft("report", name, *SUM_INPUTS, "--pipeline", "stream", "-o", "r.html")
        return self.folder / "r.html"

    def check(self, page: Page) -> None:
        self.assertNotIn("img", [tag for tag, _ in page.elements])
        self.assertIn(("path", "io"), page.elements)
        for part in (self.MARKUP, "<img>.py", "convert-monads", "Stream", "Placement"):
            self.assertIn(part, page.text)

    def test_user_text_stays_text(self) -> None:
        self.check(Page(self.report().read_text()))

    @unittest.skipUnless(shutil.which("chromium"), "needs Chromium, which './dev test --full' installs")
    def test_in_a_browser(self) -> None:
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom"]
        command = ["chromium", *flags, f"--user-data-dir={self.folder}/profile", self.report().as_uri()]
        self.check(Page(subprocess.run(command, capture_output=True, text=True, timeout=300, check=True).stdout))


if __name__ == "__main__":
    unittest.main()
