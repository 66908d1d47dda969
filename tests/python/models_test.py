"""graft.load, and plugins that are written in Python."""

import contextlib
import os
import pickle
from typing import Any

import graft
import numpy as np
import onnx.parser
from graft.passes import Builder, Module, Node, Plugin, Rule, ops, rewrite
from twins import Case

MODEL = """
<ir_version: 8, opset_import: ["": 17]>
model (int64[N] input_ids, float scale) => (float[N] scaled, int64[N] doubled) {
    real = Cast<to = 1>(input_ids)
    scaled = Mul(real, scale)
    doubled = Add(input_ids, input_ids)
}
"""
ENDLESS = """
<ir_version: 8, opset_import: ["": 17]>
model (float x, float limit) => (float y) {
    y = Loop("", "", x) <body = step (int64 i, bool go, float v) => (bool more, float next) {
        next = Add(v, v)
        more = Less(next, limit)
    }>
}
"""
ENCODER = """
<ir_version: 8, opset_import: ["": 17, "ai.onnx.ml": 2]>
model (string[N, 2] x) => (int64[N, 2] y) {
    y = ai.onnx.ml.LabelEncoder<keys_strings = ["a", "b"], values_int64s = [5, 6]>(x)
}
"""
COUNTER = """
total = 0
def main(x, step=1):
    global total
    total += step
    return {"total": total, "x": x * 2}
"""
EDITOR = """
def main(rows, states, fails):
    rows[0].append(7)
    rows.reverse()
    rows.append([9])
    states[0]["total"] += 1
    states[0]["log"][0] += "b"
    if fails:
        raise ValueError
    states[0]["weights"][0] = 5
    return rows
"""


class Models(Case):
    def test_onnx(self) -> None:
        path = os.path.join(self.folder, "model.onnx")
        onnx.save(onnx.parser.parse_model(MODEL), path)
        model = graft.load(path)
        self.assertEqual(list(model.inputs), ["input_ids", "scale"])
        for copy in (model, pickle.loads(pickle.dumps(model))):
            outputs = copy(input_ids=np.arange(3), scale=np.float32(0.5))
            self.assertEqual((outputs[0].tolist(), outputs["doubled"].tolist()), ([0, 0.5, 1], [0, 2, 4]))
        self.assertEqual(pickle.loads(pickle.dumps(outputs)).keys(), ("scaled", "doubled"))
        self.assertRaisesRegex(TypeError, "no input 'ids'", model, ids=np.arange(3))
        self.assertRaisesRegex(TypeError, "scale", model, np.arange(3))
        self.assertRaises(TypeError, model, np.zeros(3), np.float32(1))

    def test_a_loop_that_the_standard_never_ends(self) -> None:
        path = os.path.join(self.folder, "loop.onnx")
        onnx.save(onnx.parser.parse_model(ENDLESS), path)
        with self.assertWarnsRegex(UserWarning, "never ends"):
            model = graft.load(path, pipeline="stream")
        self.assertEqual(model(np.array(1, np.float32), np.array(5, np.float32))[0], 8)

    def test_strings(self) -> None:
        path = os.path.join(self.folder, "encoder.onnx")
        onnx.save(onnx.parser.parse_model(ENCODER), path)
        model = graft.load(path)
        for rows in [["b", "c"]], np.array([["b", "c"]]), np.array([["b", "c"]], object):
            self.assertEqual(model(rows)[0].tolist(), [[6, -1]])
        encode = graft.jit(pipeline="stream")(lambda line: model([line.split(), ["a", "a"]])["y"])
        self.assertEqual(encode("c b").tolist(), [[-1, 6], [5, 5]])
        self.assertRaisesRegex(graft.CompileError, "input 'x' takes", graft.jit(lambda line: model([line])), "a")

    def test_source_with_state_and_its_saved_forms(self) -> None:
        model = graft.load(self.write("counter.py", COUNTER), pipeline="stream")
        self.assertEqual([model(1.5), model(x=2.0)], [{"total": 1, "x": 3.0}, {"total": 2, "x": 4.0}])
        model.save(os.path.join(self.folder, "counter.graft"))
        self.assertEqual(graft.load(os.path.join(self.folder, "counter.graft"))(1.0)["total"], 1)
        self.assertEqual(graft.load(self.write("counter.gir", model.ir()), pipeline="stream")(1.0)["total"], 1)

    def test_changes_to_lists_and_dicts(self) -> None:
        scope: dict[str, Any] = {}
        exec(EDITOR, scope)

        def observe(main: Any, fails: bool) -> Any:
            rows, array = [[1], [2, 3]], np.ones(2)
            first, state = rows[0], {"total": 0.5, "log": ["a"], "weights": array}
            with contextlib.suppress(ValueError):
                self.assertIs(main(rows, (state,), fails), rows)
            return repr((rows, state, first)), rows[1] is first, state["weights"] is array

        model = graft.load(self.write("editor.py", EDITOR), pipeline="stream")
        expected = [observe(scope["main"], fails) for fails in (False, True)]
        self.assertEqual([observe(model, fails) for fails in (False, True)], expected)
        self.assertEqual(observe(pickle.loads(pickle.dumps(model)), False), expected[0])
        state = {"total": 0.5, "log": ["a"], "weights": np.ones(2)}
        self.assertRaisesRegex(RuntimeError, "given twice", model, [[1]] * 2, (state,), False)

    def test_lists_that_are_not_written_back(self) -> None:
        path, numbers = self.write("first.py", "def main(x):\n    return x[0]\n"), [1, 2]
        self.assertEqual(graft.load(path, types={"x": "list<float>"}, pipeline="stream")(numbers), 1.0)
        self.assertEqual(repr(numbers), "[1, 2]")
        self.assertWarnsRegex(UserWarning, "copy", graft.load, path, types={"x": "[int, int]"}, pipeline="stream")

    def test_imports_and_refusals(self) -> None:
        path = self.write("sensor.py", "import app\ndef main(n):\n    return app.sense(n) + 1\n")
        imports = {"app.sense": graft.python(float, returns=float)}
        self.assertEqual(graft.load(path, types={"n": "int"}, imports=imports, pipeline="stream")(2), 3.0)
        self.assertRaisesRegex(graft.CompileError, "sensor.py:", graft.load, path, types={"n": "int"})
        self.assertRaises(FileNotFoundError, graft.load, path + ".onnx")


plugin = Plugin("mine")


@plugin.add_pass()
def swap_sums(module: Module, into: str = "multiply") -> None:
    for function in module.functions:
        for node in function.body:
            if node.op == "add" and node.type.is_tensor:
                node.replace(Builder.before(node).apply(into, *node.operands))


@plugin.add_pass()
def cancel_logarithms(module: Module) -> bool:
    return rewrite(module, Rule(ops.exp(ops.log("x")), "x", when=lambda x: x.type.dtype == "f64"))


@plugin.add_pass()
def broken(module: Module) -> None:
    raise LookupError("on purpose")


@plugin.add_operation
def halved(builder: Builder, x: Node) -> Node:
    return builder.apply("multiply", x, builder.scalar(x.type.dtype or "f64", 0.5))


class Passes(Case):
    def compile(self, function: Any, inserted: str, **settings: object) -> graft.Function:
        after = "specialize" if inserted == "swap-sums" else "simplify#1"
        edits = f"edits:\n  - {{insert: {inserted}, after: {after}}}\n"
        pipeline = self.write("pipeline.yaml", f"version: 1\nextends: stream\nplugins: [mine]\n{edits}")
        return graft.jit(pipeline=pipeline, settings={f"{inserted}.{key}": settings[key] for key in settings})(function)

    def test_a_pass_changes_a_program(self) -> None:
        a, b = np.array([3.0]), np.array([4.0])
        self.assertEqual(self.compile(lambda a, b: a + b, "swap-sums")(a, b), 12)
        self.assertEqual(self.compile(lambda a, b: a + b, "swap-sums", into="subtract")(a, b), -1)

    def test_a_rule(self) -> None:
        same = self.compile(lambda x: np.exp(np.log(x)) + 1, "cancel-logarithms")
        for dtype, is_left in ((np.float64, False), (np.float32, True)):
            self.assertEqual(same(np.ones(1, dtype)), 2)
            self.assertEqual("log(" in same.ir(), is_left)

    def test_an_operation(self) -> None:
        self.assertEqual(self.compile(lambda x: halved(x) + 1, "cancel-logarithms")(np.array([3.0])), 2.5)

    def test_an_exception_names_the_pass_and_its_line(self) -> None:
        with self.assertRaisesRegex(graft.CompileError, r"(?s)(?=.*'broken').*models_test.py\", line \d+.*on purpose"):
            self.compile(lambda x: x, "broken")(1)
