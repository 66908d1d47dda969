"""Runs small models through the command line: files, control flow, run-time shapes, refusals and limits.

Usage: importer_test.py GRAFT [unittest's arguments]
"""

import ast
import re
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
from models import Graph, Reference, Tensor, external, field, function, graph, model, node, pack, tensor, tensor_header

GRAFT = ""
PIPELINES = ("reference", "cpu")
REFUSED, FAILED = 1, 3


def nested(items: list[Any], shape: tuple[int, ...]) -> Any:
    """Nested lists, or the shape if there are no elements."""
    if not shape or not items:
        return items[0] if items else shape
    step = len(items) // shape[0]
    return [nested(items[start : start + step], shape[1:]) for start in range(0, len(items), step)]


def read_npy(path: Path) -> Any:
    header, _, data = path.read_bytes()[10:].partition(b"\n")
    described = ast.literal_eval(header.decode())
    letter = {"f4": "f", "f8": "d", "i4": "i", "i8": "q", "b1": "?"}[described["descr"][1:]]
    return nested([value for (value,) in struct.iter_unpack(letter, data)], described["shape"])


class ModelTest(unittest.TestCase):
    def setUp(self) -> None:
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder = self.scratch / "model"
        self.folder.mkdir()

    def graft(self, command: str, source: bytes | Graph, inputs: dict[str, Any], *flags: str) -> Any:
        path = self.folder / "model.onnx"
        path.write_bytes(model(source) if isinstance(source, Graph) else source)
        words = [GRAFT, command, str(path), *flags]
        for index, (name, values) in enumerate(inputs.items()):
            (self.scratch / f"{index}.pb").write_bytes(tensor(values).message)
            words += ["--input", f"{name}={self.scratch}/{index}.pb"]
        return subprocess.run(words, capture_output=True, text=True, errors="replace", check=False, timeout=120)

    def results(self, source: bytes | Graph, inputs: dict[str, Any], *flags: str) -> list[Any]:
        out = Path(tempfile.mkdtemp(dir=self.scratch))
        done = self.graft("run", source, inputs, "--output-dir", str(out), *flags)
        self.assertEqual(done.returncode, 0, done.stderr)
        return [read_npy(path) for path in sorted(out.iterdir(), key=lambda path: int(path.stem))]

    def gives(self, source: bytes | Graph, expected: list[Any], **inputs: Any) -> None:
        for pipeline in PIPELINES:
            self.assertEqual(self.results(source, inputs, "--pipeline", pipeline), expected, pipeline)

    def ends(self, status: int, source: bytes | Graph, *phrases: str, **inputs: Any) -> None:
        for pipeline in PIPELINES if status == FAILED else PIPELINES[:1]:
            done = self.graft("run", source, inputs, "--pipeline", pipeline)
            self.assertEqual(done.returncode, status, done.stderr)
            for phrase in (*phrases, "model.onnx"):
                self.assertIn(phrase, done.stderr)


class Files(ModelTest):
    def test_unsorted_nodes_and_odd_names(self) -> None:
        nodes = ['"é" = Neg(../a b)', "../a b = Add(0, 0)"]
        self.gives(graph("0:f32[2]", nodes, '"é"'), [[-2, -4]], **{"0": [1.0, 2.0]})

    def test_initializer_that_is_also_an_input(self) -> None:
        main = graph("x:f32[] w:f32[]", ["y = Mul(x, w)"], "y", w=2.0)
        self.gives(main, [6], x=3.0)
        self.gives(main, [15], x=3.0, w=5.0)

    def test_outputs_that_are_inputs_or_constants(self) -> None:
        self.gives(graph("x:f32[1]", [], "x w x", w=[7]), [[1], [7], [1]], x=[1.0])

    def test_empty_optional_input(self) -> None:
        self.gives(graph("x:f32[2]", ["y = Clip(x, , top)"], "y", top=1.0), [[-5, 1]], x=[-5.0, 5.0])

    def test_stale_and_missing_annotations_in_a_newer_file(self) -> None:
        main = graph("x:f32 z:f32[n] w:f32[n]", ["y = Neg(x)"], "y:i64[9] z w")
        self.gives(model(main, ir_version=99), [[[-1]], [1], [1, 2]], x=[[1.0]], z=[1.0], w=[1.0, 2.0])

    def test_typed_and_sparse_data(self) -> None:
        typed = Tensor(tensor_header("f32", [2]) + field(4, [1.0, 2.0]))
        narrow = Tensor(tensor_header("i32", [2]) + field(5, [-1, 3]))
        sparse = field(1, tensor([5.0]).message + field(8, "s")) + field(2, tensor([[1, 0]]).message) + field(3, [2, 2])
        main = Graph(graph("", [], "a b s", a=typed, b=narrow).message + field(15, sparse))
        self.gives(main, [[1, 2], [-1, 3], [[0, 0], [5, 0]]])

    def test_four_bit_weights(self) -> None:
        weights = Tensor(field(1, [3]) + field(2, 22) + field(9, bytes([0x87, 0x0F])))
        self.gives(model(graph("s:f32[]", ["y = DequantizeLinear(w, s)"], "y", w=weights), 21), [[14, -16, -2]], s=2.0)
        self.ends(REFUSED, graph("", ["y = Neg(w)"], "y", w=weights), "fewer than 8 bits")

    def test_external_data(self) -> None:
        (self.folder / "parts").mkdir()
        values = [float(i) for i in range(2000)]
        for offset in (0, 1):
            (self.folder / "parts/w.bin").write_bytes(b"." * offset + pack("f32", values))
            self.gives(graph("", [], "w", w=external([2000], location="parts/w.bin", offset=offset)), [values])

    def test_external_data_stays_in_the_folder(self) -> None:
        secret = self.scratch / "secret"
        secret.write_bytes(pack("f32", [1.0]))
        (self.folder / "link").symlink_to(secret)
        for location in ("../secret", "a/../../secret", secret, "link"):
            self.ends(REFUSED, graph("", [], "w", w=external([1], location=location)), "outside the model's folder")

    def test_bad_external_data(self) -> None:
        (self.folder / "w").write_bytes(pack("f32", [1.0]))
        for entries, phrase in (
            ({"location": "gone"}, "cannot read"),
            ({"location": "."}, "not a regular file"),
            ({"location": "w", "offset": 1}, "truncated"),
            ({"location": "w", "offset": -1}, "not a number"),
            ({"location": "w", "length": 8}, "needs 4 bytes"),
        ):
            self.ends(REFUSED, graph("", [], "w", w=external([1], **entries)), "tensor 'w'", phrase)

    def test_every_truncation_is_refused(self) -> None:
        whole = field(8, field(2, 18)) + field(7, graph("", ["y = Neg(w)"], "y", w=[1.0]).message)
        self.gives(whole, [[-1]])
        for length in range(0, len(whole), 3):
            self.ends(REFUSED, whole[:length], "truncated")


class Refusals(ModelTest):
    def test_one_list_of_unsupported_operations(self) -> None:
        inner = graph("", [node("b = custom.Fancy(a)", "third")], "b")
        nodes = [node("a = Magic(x)", "first"), node("c = Magic(a)", "second"), node("d = Neg(x)", "fourth", power=2)]
        main = graph("x:bool[]", [*nodes, node("y = If(x)", then_branch=inner, else_branch=inner)], "y")
        listed = ("Magic (opset 18): node 'first', node 'second'", "custom.Fancy (opset 1): node 'third'", "'power'")
        self.ends(REFUSED, main, *listed)

    def test_opsets(self) -> None:
        self.ends(REFUSED, model(graph("x:f32[]", ["y = Mish(x)"], "y"), opset=17), "from opset 18")
        self.ends(REFUSED, model(graph("x:f32[]", ["y = Neg(x)"], "y"), opset=99), "up to opset")

    def test_inconsistent_graphs(self) -> None:
        for nodes, phrase in (
            (["y = Neg(z)", "z = Neg(y)"], "depends on its own output"),
            (["y = Neg(x)", "y = Abs(x)"], "defined twice"),
            (["y = Neg(ghost)"], "'ghost' is no input"),
            (["y, z = Neg(x)"], "2 outputs"),
            (["y = Neg(x, x)"], "2 inputs"),
            (["y = Add(x)"], "input 1 is missing"),
            (["y = Add(x, w)"], "i64"),
            ([node("y = Softmax(x)", axis=3)], "no axis 3"),
            ([node("y = Cast(x)", to=8)], "strings"),
        ):
            self.ends(REFUSED, graph("x:f32[1]", nodes, "y", w=[1]), phrase, x=[1.0])

    def test_inconsistent_tensors(self) -> None:
        for shape, phrase in (([3], "needs 12 bytes"), ([-1], "negative"), ([1 << 40, 1 << 40], "too large")):
            self.ends(REFUSED, graph("", [], "w", w=Tensor(tensor_header("f32", shape) + field(9, b"1234"))), phrase)

    def test_unknown_input(self) -> None:
        self.ends(REFUSED, graph("x:f32[]", [], "x"), "no input 'z'", "its inputs are: x", z=1.0)

    def test_nesting_limit(self) -> None:
        inner = graph("", [], "x")
        for _ in range(100):
            inner = graph("", [node("y = If(x)", then_branch=inner, else_branch=graph("", [], "x"))], "y")
        self.ends(REFUSED, inner, "nested more than 64")

    def test_functions_that_never_end(self) -> None:
        main = graph("x:f32[]", ["y = local.F0(x)"], "y")
        self.ends(REFUSED, model(main, functions=[function("F0", "a", ["b = local.F0(a)"], "b")]), "calls itself")
        doubling = [
            function(f"F{i}", "a", [f"b = local.F{i + 1}(a)", f"c = local.F{i + 1}(b)"], "c") for i in range(40)
        ]
        self.ends(REFUSED, model(main, functions=doubling), "more than 2000000 nodes")

    def test_indices_out_of_range_at_run_time(self) -> None:
        for line in ("y = Gather(x, i)", "y = GatherElements(x, i)", "y = ScatterElements(x, i, x)"):
            self.ends(
                FAILED, graph("x:f32[1] i:i64[1]", [node(line, "pick")], "y"), "IndexError", "pick", x=[1.0], i=[1]
            )

    def test_shapes_that_do_not_fit_at_run_time(self) -> None:
        for line in ("y = Reshape(x, s)", "y = Expand(x, s)", "y, z = Split(x, s)"):
            self.ends(FAILED, graph("x:f32[n] s:i64[2]", [line], "y"), "ValueError", x=[1.0, 2.0], s=[2, 3])


def counting_loop(line: str, outputs: str = "total squares") -> Graph:
    """Adds the captured `step` while the sum is below 10, and collects the squares of the count."""
    nodes = ["next = Add(sum, step)", "more = Less(next, ten)", "square = Mul(i, i)"]
    body = graph("i:i64[] going:bool[] sum", nodes, "more next square:i64[]", ten=10.0)
    return graph("n:i64[] c:bool[] step:f32[]", [node(line, body=body)], outputs, zero=0.0)


class ControlFlow(ModelTest):
    def test_branches_of_different_rank(self) -> None:
        branch = node("z = If(c)", then_branch=graph("", ["a = Squeeze(x)"], "a"), else_branch=graph("", [], "x"))
        main = graph("c:bool[] x:f32[1,2]", [branch, "y = Neg(z)", "s = Shape(z)"], "y s")
        self.gives(main, [[-1, -2], [2]], c=True, x=[[1.0, 2.0]])
        self.gives(main, [[[-1, -2]], [1, 2]], c=False, x=[[1.0, 2.0]])

    def test_shapes_of_two_lengths(self) -> None:
        branch = node("z = If(c)", then_branch=graph("", ["a = Squeeze(x)"], "a"), else_branch=graph("", [], "x"))
        computed = [branch, "s = Shape(z)", node("t = Concat(s, one)", axis=0), "y = Reshape(x, t)"]
        chosen = [
            node("t = If(c)", then_branch=graph("", [], "two"), else_branch=graph("", [], "three")),
            "y = Reshape(x, t)",
        ]
        for nodes in (computed, chosen):
            main = graph("c:bool[] x:f32[1,2]", nodes, "y", one=[1], two=[2, 1], three=[1, 2, 1])
            self.gives(main, [[[1], [2]]], c=True, x=[[1.0, 2.0]])
            self.gives(main, [[[[1], [2]]]], c=False, x=[[1.0, 2.0]])

    def test_dead_branch_need_not_type_check(self) -> None:
        wrong = graph("", [node("a = Transpose(x)", perm=[2, 0, 1])], "a")
        branch = node("y = If(c)", then_branch=wrong, else_branch=graph("", ["b = Neg(x)"], "b"))
        nodes = ["s = Shape(x)", "rank = Size(s)", "c = Equal(rank, three)", branch]
        self.gives(graph("x:f32[n]", nodes, "y", three=3), [[-1]], x=[1.0])

    def test_branch_that_does_not_type_check_fails_only_if_taken(self) -> None:
        wrong = graph("", [node("a = Softmax(x)", "deep", axis=5)], "a")
        main = graph("c:bool[] x:f32[1]", [node("y = If(c)", then_branch=wrong, else_branch=graph("", [], "x"))], "y")
        self.gives(main, [[1]], c=False, x=[1.0])
        self.ends(FAILED, main, "deep", "no axis 5", c=True, x=[1.0])

    def test_one_rank_of_two_does_not_fit_what_follows(self) -> None:
        branch = node("z = If(c)", then_branch=graph("", ["a = Squeeze(x)"], "a"), else_branch=graph("", [], "x"))
        main = graph("c:bool[] x:f32[1,1,2]", [branch, "y = Conv(z, w)"], "y", w=[[[3.0]]])
        self.gives(main, [[[[3, 6]]]], c=False, x=[[[1.0, 2.0]]])
        self.ends(FAILED, main, "Conv", c=True, x=[[[1.0, 2.0]]])

    def test_squeeze_decides_the_rank_at_run_time(self) -> None:
        main = graph("x:f32[a,b]", ["y = Squeeze(x)"], "y")
        self.gives(main, [5], x=[[5.0]])
        self.gives(main, [[5, 6]], x=[[5.0], [6.0]])

    def test_loop_forms(self) -> None:
        both = counting_loop("total, squares = Loop(n, c, zero)")
        self.gives(both, [6, [0, 1, 4]], n=3, c=True, step=2.0)
        self.gives(both, [12, [0, 1]], n=3, c=True, step=6.0)
        self.gives(both, [0, (0,)], n=3, c=False, step=2.0)
        self.gives(counting_loop("total, squares = Loop(, c, zero)"), [12, [0, 1, 4, 9]], n=0, c=True, step=3.0)
        self.gives(counting_loop("total, squares = Loop(n, , zero)"), [0, (0,)], n=-1, c=True, step=3.0)

    def test_loop_that_is_known_not_to_run(self) -> None:
        body = graph("i going", ["out = Neg(i)"], "going out:i64[3]")
        self.gives(graph("", [node("y = Loop(n, )", body=body)], "y", n=0), [(0, 3)])

    def test_carried_value_grows(self) -> None:
        body = graph("i going all", [node("more = Concat(all, x)", axis=0)], "going more")
        main = graph("n:i64[] x:f32[1]", [node("y = Loop(n, , x)", body=body)], "y")
        self.gives(main, [[7, 7, 7]], n=2, x=[7.0])

    def test_nested_graphs_capture_and_shadow(self) -> None:
        inner = graph("j going x", ["a = Add(x, i)", "b = Add(a, n)"], "going b")
        outer = graph("i going x", [node("y = Loop(n, , x)", body=inner)], "going y")
        self.gives(graph("n:i64[] x:i64[]", [node("z = Loop(n, , x)", body=outer)], "z"), [110], n=2, x=100)

    def test_scan_axes_and_directions(self) -> None:
        body = graph("sum item", ["next = Add(sum, item)"], "next next")
        options = {"scan_input_axes": [1], "scan_input_directions": [1], "scan_output_axes": [-1]}
        scan = node("last, all = Scan(zero, x)", body=body, num_scan_inputs=1, scan_output_directions=[1], **options)
        self.gives(graph("x:f32[1,n]", [scan], "last all", zero=[0.0]), [[6], [[6, 5, 3]]], x=[[1.0, 2.0, 3.0]])

    def test_sequences_are_values(self) -> None:
        body = graph("i going all", ["item = Mul(x, i)", "more = SequenceInsert(all, item)"], "going more")
        nodes = ["s = SequenceEmpty()", node("t = Loop(n, , s)", body=body), "u = SequenceErase(t, zero)"]
        ends = ["a = SequenceLength(s)", "b = SequenceLength(t)", node("c = ConcatFromSequence(u)", axis=0)]
        self.gives(graph("n:i64[] x:i64[1]", nodes + ends, "a b c", zero=0), [0, 3, [5, 10]], n=3, x=[5])

    def test_split_into_a_run_time_number_of_parts(self) -> None:
        main = graph("x:f32[n] i:i64[]", ["s = SplitToSequence(x, two)", "y = SequenceAt(s, i)"], "s y", two=2)
        self.gives(main, [[1, 2], [3], [3]], x=[1.0, 2.0, 3.0], i=-1)
        self.ends(FAILED, main, "IndexError", x=[1.0, 2.0, 3.0], i=2)

    def test_optional_input(self) -> None:
        get = graph("", ["a = OptionalGetElement(x)"], "a")
        nodes = ["c = OptionalHasElement(x)", node("y = If(c)", then_branch=get, else_branch=graph("", [], "w"))]
        main = graph("x:optional:f32[1]", nodes, "y", w=[9.0])
        self.gives(main, [[1]], x=[1.0])
        self.gives(main, [[9]])

    def test_local_functions_with_attributes(self) -> None:
        join = function("Join", "a b", [node("c = Concat(a, b)", axis=Reference("along"))], "c", along=1)
        twice = function("Twice", "a", [node("b = local.Join(a, a)", along=Reference("axis"))], "b")
        main = graph("x:f32[1,1]", [node("y = local.Twice(x)", axis=0), "z = local.Twice(x)"], "y z")
        self.gives(model(main, functions=[twice, join]), [[[1], [1]], [[1, 1]]], x=[[1.0]])


class Meaning(ModelTest):
    def test_shape_arithmetic_folds(self) -> None:
        nodes = ["s = Shape(x)", "b = Gather(s, zero)", "u = Unsqueeze(b, axes)", node("t = Concat(u, rest)", axis=0)]
        main = graph("x:f32[batch,4]", [*nodes, "y = Reshape(x, t)"], "y", zero=0, axes=[0], rest=[2, 2])
        self.gives(main, [[[[1, 2], [3, 4]]]], x=[[1.0, 2.0, 3.0, 4.0]])
        listing = self.graft("opt", main, {}, "--stop-after", "order-steps").stdout
        self.assertIn("f32[batch,2,2]", listing)
        self.assertEqual(set(re.findall(r"%\d+ = (\w+)", listing)), {"dim", "tuple", "reshape"})

    def test_custom_domain_calls_a_plugins_operation(self) -> None:
        self.gives(
            graph("x:f32[n]", ["s = Shape(x)", node("y = np.binary(s, s)", operator="<<")], "y"), [[8]], x=[0.0, 0.0]
        )

    def test_reshape_copies_a_run_time_zero(self) -> None:
        self.gives(graph("x:f32[a,b] s:i64[2]", ["y = Reshape(x, s)"], "y"), [[[1], [2]]], x=[[1.0], [2.0]], s=[0, -1])

    def test_backward_slice_clamps_to_the_first_element(self) -> None:
        main = graph("x:f32[n]", ["y = Slice(x, low, low, axes, back)"], "y", low=[-9], axes=[0], back=[-1])
        self.gives(main, [[1]], x=[1.0, 2.0])

    def test_extreme_of_an_axis_that_turns_out_empty(self) -> None:
        main = graph("x:f32[n]", ["a = ReduceMax(x)", "b = ReduceMin(x)"], "a b")
        self.gives(main, [[-float("inf")], [float("inf")]], x=[])
        self.gives(main, [[2], [1]], x=[1.0, 2.0])

    def test_softmax_by_opset(self) -> None:
        main = graph("x:f32[1,2,2]", [node("y = Softmax(x)", axis=1)], "y")
        for opset, share in ((11, 0.25), (13, 0.5)):
            self.gives(model(main, opset), [[[[share] * 2] * 2]], x=[[[0.0] * 2] * 2])

    def test_random_operations_are_distinct_and_follow_the_seed(self) -> None:
        main = graph("", [node(f"{name} = RandomUniform()", shape=[8], low=2.0, high=3.0) for name in "ab"], "a b")
        first, second = self.results(main, {}, "--seed", "1")
        self.assertNotEqual(first, second)
        self.assertTrue(all(2 <= value <= 3 for value in first + second))
        self.assertEqual(self.results(main, {}, "--seed", "1", "--pipeline", "reference"), [first, second])
        self.assertNotEqual(self.results(main, {}, "--seed", "2"), [first, second])

    def test_certain_draws(self) -> None:
        nodes = ["a = Bernoulli(p)", node("b = Multinomial(logits)", sample_size=3)]
        self.gives(graph("p:f32[2]", nodes, "a b", logits=[[-1e9, 0.0, -1e9]]), [[0, 1], [[1, 1, 1]]], p=[0.0, 1.0])


if __name__ == "__main__":
    GRAFT = sys.argv.pop(1)
    unittest.main()
