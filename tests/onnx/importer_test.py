"""Runs small models through the command line: files, control flow, run-time shapes, refusals and limits.

Usage: importer_test.py GRAFT [unittest's arguments]
"""

import ast
import math
import re
import statistics
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
from models import (
    Graph,
    Reference,
    Tensor,
    external,
    field,
    flatten,
    function,
    graph,
    model,
    node,
    pack,
    tensor,
    tensor_header,
)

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
    letter = {"f4": "f", "f8": "d", "i4": "i", "i8": "q", "b1": "?", "f2": "e", "u1": "B"}[described["descr"][1:]]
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
            if isinstance(values, str):
                words += ["--input", f"{name}={values}"]
                continue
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

    def gives_about(self, source: bytes | Graph, expected: list[Any], **inputs: Any) -> None:
        for pipeline in PIPELINES:
            results = self.results(source, inputs, "--pipeline", pipeline)
            for result, value in zip(flatten(results), flatten(expected), strict=True):
                self.assertAlmostEqual(result, value, 5, pipeline)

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
        main = graph("x:bool[]", [*nodes, node("y = If(x)", then_branch=inner, else_branch=inner)], "y c d")
        listed = ("Magic (opset 18): node 'first', node 'second'", "custom.Fancy (opset 1): node 'third'", "'power'")
        self.ends(REFUSED, main, *listed)

    def test_opsets(self) -> None:
        self.ends(REFUSED, model(graph("x:f32[]", ["y = Mish(x)"], "y"), opset=17), "from opset 18")
        self.ends(REFUSED, model(graph("x:f32[]", ["y = Neg(x)"], "y"), opset=30), "up to opset 29")

    def test_attribute_that_the_opset_would_ignore(self) -> None:
        for opset, line, attributes in (
            (17, "y = HammingWindow(x)", {"alpha": 0.5}),
            (10, "y = Resize(x, x)", {"coordinate_transformation_mode": "align_corners"}),
            (13, "y = Dropout(x)", {"ratio": 0.1}),
            (13, "y = TopK(x, x)", {"k": 1}),
        ):
            self.ends(
                REFUSED, model(graph("x:f32[1]", [node(line, **attributes)], "y"), opset), f"'{[*attributes][0]}'"
            )

    def test_attributes_that_contradict_the_node(self) -> None:
        pool = node("y = MaxPool(x)", kernel_shape=[3], auto_pad="SAME_UPPER", pads=[2, 0])
        self.ends(REFUSED, graph("x:f32[1,1,1]", [pool], "y"), "'pads' and 'auto_pad'", x=[[[1.0]]])
        main = graph("x:f32[1,1,1,1]", [node("y = Attention(x, x, x)", q_num_heads=2)], "y")
        self.ends(REFUSED, model(main, 23), "q_num_heads", x=[[[[1.0]]]])
        self.ends(FAILED, graph("x:f32[n,1]", ["y = Gemm(x, w, c)"], "y", w=[[1.0]], c=[[1.0], [2.0]]), "C", x=[[1.0]])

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

    def test_loop_with_a_count_alone_ignores_its_condition(self) -> None:
        self.gives(counting_loop("total, squares = Loop(n, , zero)"), [18, [0, 1, 4]], n=3, c=True, step=6.0)

    def test_loop_edits_its_sequence_without_a_copy(self) -> None:
        grow = graph("", ["a = SequenceInsert(all, i)", "b = SequenceInsert(a, i)", "c = SequenceErase(b)"], "c")
        branch = node("more = If(wanted)", then_branch=grow, else_branch=graph("", ["same = Identity(all)"], "same"))
        body = graph(
            "i going all", ["wanted = Less(i, limit)", branch, "size = SequenceLength(all)"], "going more size"
        )
        nodes = ["s = SequenceEmpty()", node("t, sizes = Loop(n, , s)", body=body)]
        main = graph("n:i64[] limit:i64[]", nodes, "t sizes")
        self.gives(main, [0, 1, [0, 1, 2, 2]], n=4, limit=2)
        self.assertNotIn("list_get", self.graft("opt", main, {}, "--stop-after", "simplify").stdout)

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

    def test_reshape_copies_where_a_symbolic_size_is_zero(self) -> None:
        nodes = ["s = Shape(z)", node("t = Concat(s, rest)", axis=0), "y = Reshape(x, t)"]
        main = graph("x:f32[a,b] z:f32[n]", nodes, "y", rest=[-1])
        self.gives(main, [[[1], [2]]], x=[[1.0], [2.0]], z=[])
        self.gives(main, [[[1, 2]]], x=[[1.0], [2.0]], z=[0.0])

    def test_softmax_of_an_axis_that_turns_out_empty(self) -> None:
        main = graph("x:f32[m,n]", ["a = Softmax(x)", "b = LogSoftmax(x)", "c = Hardmax(x)"], "a b c")
        self.gives(main, [(2, 0)] * 3, x=[[], []])
        self.gives(graph("x:f32[m,0]", ["y = Softmax(x)"], "y"), [(2, 0)], x=[[], []])
        self.gives(main, [[[1]], [[0]], [[1]]], x=[[-1000.0]])

    def test_clip_without_bounds_ends_at_the_largest_finite_number(self) -> None:
        self.gives(graph("x:f16[2]", ["y = Clip(x)"], "y"), [[-65504, 65504]], x=half([-math.inf, math.inf]))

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

    def test_a_seed_alone_decides_the_numbers_of_its_node(self) -> None:
        constants = {"half": 0.5, "yes": True}
        for line in (
            "y = RandomUniformLike(x)",
            "y = RandomNormalLike(x)",
            "y = Bernoulli(x)",
            "y = Multinomial(x)",
            "y = Dropout(x, half, yes)",
        ):
            inputs = {"x": [[0.5] * 3] * 32}
            alone, other = (graph("x:f32[n,3]", [node(line, seed=seed)], "y", **constants) for seed in (1.0, 1.5))
            crowd = ["a = RandomUniformLike(x)", node("b = RandomUniformLike(x)", seed=1.0), node(line, seed=1.0)]
            [first] = self.results(alone, inputs, "--seed", "1", "--pipeline", "reference")
            self.gives_about(alone, [first], **inputs)
            crowded = self.results(graph("x:f32[n,3]", crowd, "y a b", **constants), inputs, "--pipeline", "reference")
            self.assertEqual(crowded[0], first)
            self.assertNotEqual(self.results(other, inputs, "--pipeline", "reference"), [first])

    def test_seeded_stream_advances_and_has_its_distribution(self) -> None:
        draws = [node("u = RandomUniform()", shape=[500], seed=0.0), node("g = RandomNormal()", shape=[500], seed=0.0)]
        main = graph("n:i64[]", [node("us, gs = Loop(n, )", body=graph("i going", draws, "going u g"))], "us gs")
        uniform, normal = map(flatten, self.results(main, {"n": 8}))
        self.assertGreater(len(set(uniform)), 3990)
        for values, mean, deviation in ((uniform, 0.5, 12**-0.5), (normal, 0, 1)):
            self.assertAlmostEqual(statistics.mean(values), mean, delta=deviation / 16)
            self.assertAlmostEqual(statistics.stdev(values), deviation, delta=deviation / 16)

    def test_certain_draws(self) -> None:
        nodes = ["a = Bernoulli(p)", node("b = Multinomial(logits)", sample_size=3)]
        self.gives(graph("p:f32[2]", nodes, "a b", logits=[[-1e9, 0.0, -1e9]]), [[0, 1], [[1, 1, 1]]], p=[0.0, 1.0])


def half(values: Any) -> Tensor:
    return tensor(values, "f16")


class Halves(ModelTest):
    """Results are compared with values that only f16 has, so they also show the type."""

    def test_values_between_nodes_do_not_overflow(self) -> None:
        nodes = ["a = Mul(x, x)", "b = Transpose(a)", "c = ReduceMax(b)", "d = Squeeze(c)", "y = Div(d, w)"]
        self.gives(graph("x:f16[n,2]", nodes, "y a", w=half(7.0)), [12856, [[1, math.inf]]], x=half([[1.0, 300.0]]))

    def test_gemm_does_not_overflow(self) -> None:
        main = graph("x:f16[1,2]", [node("y = Gemm(x, x)", alpha=0.125, transB=1)], "y")
        self.gives(main, [[[22496]]], x=half([[300.0, 300.0]]))

    def test_only_a_cast_to_16_bits_rounds(self) -> None:
        nodes = ["a = Add(x, one)", node("b = Cast(a)", to=1), node("c = Cast(a)", to=10), "d = Sub(c, x)"]
        main = graph("x:f16[1]", [*nodes, "e = CastLike(b, a)", "f = Sub(e, x)"], "b d f", one=half(1.0))
        self.gives(main, [[2049], [0], [0]], x=half([2048.0]))

    def test_mixed_types(self) -> None:
        main = graph("x:f16[1]", ["a = Pow(x, two)", "y = Sqrt(a)"], "y", two=2.0)
        self.gives(main, [[300]], x=half([300.0]))
        self.ends(REFUSED, graph("x:f16[1]", ["y = Add(x, w)"], "y", w=[1.0]), "one element type", x=half([1.0]))

    def test_statistics_stay_f32(self) -> None:
        main = graph("x:f16[2]", ["y, mean = LayerNormalization(x, w)"], "y mean", w=half([1.0, 1.0]))
        self.gives(main, [[-1, 1], [2049]], x=half([2048.0, 2050.0]))

    def test_graphs_capture_unrounded_values_and_give_rounded_ones(self) -> None:
        body = graph("i going sum", ["a = Div(big, x)", "next = Add(sum, a)"], "going next big")
        nodes = ["big = Mul(x, x)", node("y, all = Loop(n, , x)", body=body), "s = SequenceConstruct(big)"]
        main = graph("x:f16[1] n:i64[]", nodes, "y all s")
        self.gives(main, [[900], [[math.inf]] * 2, [math.inf]], x=half([300.0]), n=2)


class OpenLengths(ModelTest):
    def test_length_that_follows_from_the_node(self) -> None:
        for line, given, expected in (
            ("y = Slice(x, zero, s)", [1], [[1]]),
            ("y = Tile(x, s)", [2, 1], [[1], [2], [1], [2]]),
            ("y = Pad(x, s)", [1, 0, 0, 0], [[0], [1], [2]]),
            ("y, z = Split(x, s)", [1, 1], [[1]]),
            ("y = Resize(x, , , s)", [2, 2], [[1, 1], [2, 2]]),
        ):
            main = graph("x:f32[a,b] s:i64[n]", [line], "y", zero=[0])
            self.gives(main, [expected], x=[[1.0], [2.0]], s=given)
            self.ends(FAILED, main, "must have the length", x=[[1.0], [2.0]], s=[*given, 1])

    def test_length_that_decides_the_rank(self) -> None:
        main = graph("x:f32[2] s:i64[n]", ["a = Reshape(x, s)", "y = Neg(a)"], "y")
        self.gives(main, [[-1, -2]], x=[1.0, 2.0], s=[2])
        self.gives(main, [[[[-1], [-2]]]], x=[1.0, 2.0], s=[1, -1, 1])
        self.ends(FAILED, main, "up to 8", x=[1.0, 2.0], s=[2] + [1] * 8)

    def test_slice_without_any_fixed_length(self) -> None:
        main = graph("x:f32[2,2] s:i64[n] e:i64[m]", ["y = Slice(x, s, e)"], "y")
        self.gives(main, [[[3, 4]]], x=[[1.0, 2.0], [3.0, 4.0]], s=[1], e=[2])
        self.gives(main, [[[3]]], x=[[1.0, 2.0], [3.0, 4.0]], s=[1, 0], e=[2, 1])

    def test_coordinates_of_any_length(self) -> None:
        main = graph("x:f32[1,2] i:i64[n,k]", ["y = GatherND(x, i)"], "y")
        self.gives(main, [[2]], x=[[1.0, 2.0]], i=[[0, 1]])
        self.gives(main, [[[1, 2]]], x=[[1.0, 2.0]], i=[[0]])

    def test_scales_that_turn_out_empty(self) -> None:
        main = graph("x:f32[1] e:f32[n]", ["y = Resize(x, e, e, s)"], "y", s=[2])
        self.gives(model(main, 11), [[5, 5]], x=[5.0], e=[])
        self.ends(FAILED, model(main, 11), "exactly one", x=[5.0], e=[2.0])

    def test_slice_of_one_element_in_a_shape(self) -> None:
        nodes = ["j = Add(i, one)", "k = Slice(s, i, j)", node("t = Concat(k, rest)", axis=0), "y = Reshape(x, t)"]
        main = graph("x:f32[2] s:i64[2] i:i64[1]", nodes, "y", one=[1], rest=[-1])
        self.gives(main, [[[1], [2]]], x=[1.0, 2.0], s=[1, 2], i=[1])
        self.ends(FAILED, main, "must have the length 1", x=[1.0, 2.0], s=[1, 2], i=[2])
        self.assertNotIn("switch", self.graft("opt", main, {}, "--stop-after", "simplify").stdout)

    def test_repeat_interleave(self) -> None:
        steps = ["r = SequenceAt(counts, i)", "row = SequenceAt(rows, i)", node("t = Concat(r, one)", axis=0)]
        body = graph("i going all", [*steps, "e = Expand(row, t)", "more = SequenceInsert(all, e)"], "going more")
        nodes = ["s = Shape(c)", node("ones = ConstantOfShape(s)", value=tensor([1])), "empty = SequenceEmpty()"]
        nodes += ["counts = SplitToSequence(c, ones)", "rows = SplitToSequence(x, ones)"]
        nodes += [node("q = Loop(s, , empty)", body=body), node("y = ConcatFromSequence(q)", axis=0)]
        self.gives(graph("x:f32[n,1] c:i64[n]", nodes, "y", one=[1]), [[[1], [1], [2]]], x=[[1.0], [2.0]], c=[2, 1])

    def test_refusal_in_a_loop_comes_before_its_consequence(self) -> None:
        body = graph("i going all", [node("a = Cast(x)", to=8), "more = SequenceInsert(all, a)"], "going more")
        nodes = ["s = SequenceEmpty()", node("t = Loop(n, , s)", body=body), node("y = ConcatFromSequence(t)", axis=0)]
        self.ends(REFUSED, graph("n:i64[] x:f32[1]", nodes, "y"), "strings", n=1, x=[1.0])

    def test_loop_collects_values_whose_rank_is_open(self) -> None:
        nodes = ["row = Gather(x, i)", "item = Squeeze(row)"]
        scanned = [node("y = Loop(n, )", body=graph("i going", nodes, "going item:f32[k]"))]
        body = graph("i going all", [*nodes, "more = SequenceInsert(all, item)"], "going more")
        listed = ["s = SequenceEmpty()", node("t = Loop(n, , s)", body=body)]
        for loop in (scanned, [*listed, node("y = ConcatFromSequence(t)", axis=0, new_axis=1)]):
            self.gives(graph("x:f32[a,b] n:i64[]", loop, "y"), [[1, 2]], x=[[1.0], [2.0]], n=2)
            self.gives(graph("x:f32[a,b] n:i64[]", loop, "y"), [[[1, 2]]], x=[[1.0, 2.0]], n=1)
        self.gives(graph("x:f32[a,b] n:i64[]", scanned, "y"), [(0, 0)], x=[[1.0, 2.0]], n=0)

    def test_steps_that_really_differ_in_rank(self) -> None:
        body = graph("i going", ["a = Unsqueeze(i, zero)", "b = Slice(x, a, two)", "c = Squeeze(b)"], "going c")
        main = graph("x:f32[2]", [node("y = Loop(two, )", body=body)], "y", zero=[0], two=[2])
        self.ends(FAILED, main, "rank 1 and 0", x=[1.0, 2.0])

    def test_saved_program_says_how_to_separate_sizes_of_one_name(self) -> None:
        saved = str(self.scratch / "saved.graft")
        main = graph("a:f32[n] b:f32[n]", [node("y = Concat(a, b)", axis=0)], "y")
        (self.scratch / "a.pb").write_bytes(tensor([1.0]).message)
        (self.scratch / "b.pb").write_bytes(tensor([2.0, 3.0]).message)
        run = [GRAFT, "run", saved, *(f"--input={name}={self.scratch}/{name}.pb" for name in "ab")]
        self.graft("compile", main, {}, "-o", saved)
        self.assertIn("--type", subprocess.run(run, capture_output=True, text=True, check=False).stderr)
        self.graft("compile", main, {}, "-o", saved, "--type", "b=f32[m]")
        subprocess.run(run, capture_output=True, check=True)


class Edges(ModelTest):
    def test_sequence_without_a_step_ends_in_zeros(self) -> None:
        weights = {"w": [[[1.0]]], "start": [[[5.0], [5.0]]]}
        main = graph("x:f32[t,2,1] n:i32[2]", ["y, h = RNN(x, w, w, , n, start)"], "h", **weights)
        self.gives_about(main, [math.tanh(1), 0], x=[[[-4.0], [-4.0]]], n=tensor([1, 0], "i32"))
        empty = Tensor(tensor_header("f32", [0, 2, 1]))
        for steps in ("t", "0"):
            main = graph(f"x:f32[{steps},2,1]", ["y, h = RNN(x, w, w, , , start)"], "y h", **weights)
            self.gives(main, [(0, 1, 2, 1), [[[0], [0]]]], x=empty)

    def test_mean_of_integers_whose_sum_overflows(self) -> None:
        self.gives(graph("x:i32[n]", ["y = ReduceMean(x)"], "y"), [[1 << 30]], x=tensor([1 << 30] * 3, "i32"))

    def test_pooling_window_larger_than_the_input(self) -> None:
        for fixed in (False, True):
            for kind, value in (("MaxPool", -1), ("AveragePool", -2)):
                pool = [node(f"y = {kind}(x)", kernel_shape=[5], strides=[3])]
                self.gives(
                    graph(f"x:f32[1,1,{3 if fixed else 'n'}]", pool, "y"), [[[[value]]]], x=[[[-1.0, -2.0, -3.0]]]
                )
                self.gives(graph(f"x:f32[1,1,{2 if fixed else 'n'}]", pool, "y"), [(1, 1, 0)], x=[[[1.0, 2.0]]])
        main = graph("x:f32[1,1,n]", [node("y = MaxPool(x)", kernel_shape=[5])], "y")
        self.ends(FAILED, main, "larger than", x=[[[1.0]]])

    def test_empty_part_of_concat_need_not_fit(self) -> None:
        empty = Tensor(tensor_header("f32", [0, 0]))
        for line in ("y = Concat(e, x)", "y = Concat(x, e)"):
            main = graph("e:f32[a,b] x:f32[c,d]", [node(line, axis=0)], "y")
            self.gives(main, [[[1, 2]]], e=empty, x=[[1.0, 2.0]])
            self.ends(FAILED, main, "ValueError", e=[[1.0]], x=[[1.0, 2.0]])
            self.gives(graph("x:f32[1,2]", [node(line, axis=0)], "y", e=empty), [[[1, 2]]], x=[[1.0, 2.0]])

    def test_squeeze_names_an_axis_twice(self) -> None:
        self.gives(graph("x:f32[1,1]", ["y = Squeeze(x, axes)"], "y", axes=[0, -2]), [[1]], x=[[1.0]])

    def test_dynamic_quantization_of_nothing(self) -> None:
        main = graph("x:f32[n]", ["y, scale, zero = DynamicQuantizeLinear(x)"], "y scale zero")
        self.gives(main, [(0,), 1, 0], x=[])
        self.gives(main, [[0, 255], 2, 5], x=[-10.0, 500.0])

    def test_stored_weights_are_dequantized_along_any_axis(self) -> None:
        stored = {"w": tensor([[[-128, 1], [2, 127]]] * 2, "i8"), "s": [2.0, 3.0], "z": tensor([1, -1], "i8")}
        for axis, expected in (
            (0, [[[-258, 0], [2, 252]], [[-381, 6], [9, 384]]]),
            (1, [[[-258, 0], [9, 384]]] * 2),
            (2, [[[-258, 6], [2, 384]]] * 2),
        ):
            self.gives(graph("", [node("y = DequantizeLinear(w, s, z)", axis=axis)], "y", **stored), [expected])
        self.gives(graph("", ["y = DequantizeLinear(w, s)"], "y", w=tensor([255], "u8"), s=2.0), [[510]])


class Contributed(ModelTest):
    def test_activations(self) -> None:
        nodes = ["a = com.microsoft.Gelu(x)", "b = com.microsoft.BiasGelu(x, x)"]
        nodes += ["c = com.microsoft.FastGelu(x, x)", "d = com.microsoft.QuickGelu(x)"]
        self.gives_about(graph("x:f32[1]", nodes, "a b c d"), [0.841345, 1.954500, 1.954598, 0.845796], x=[1.0])

    def test_fused_matmul(self) -> None:
        main = graph(
            "x:f32[2,1,1]",
            [node("y = com.microsoft.FusedMatMul(x, w)", alpha=2.0, transB=1, transBatchA=1)],
            "y",
            w=[[3.0], [4.0]],
        )
        self.gives(main, [[[[6, 8], [12, 16]]]], x=[[[1.0]], [[2.0]]])

    def test_normalizations(self) -> None:
        nodes = [
            "a, mean, , sum = com.microsoft.SkipLayerNormalization(x, x, w, w, bias)",
            "b = com.microsoft.SkipSimplifiedLayerNormalization(x, x, w, bias)",
            node("c = SimplifiedLayerNormalization(sum, w)", epsilon=0.0),
        ]
        main = graph("x:f32[1,2]", nodes, "a mean sum b c", w=[2.0, 3.0], bias=[-1.0, 3.0])
        self.gives_about(main, [[0, 6], 4, [1, 7], [0.4, 4.2], [0.4, 4.2]], x=[[1.0, 2.0]])

    def test_image_scaler(self) -> None:
        main = graph("x:f32[1,2,1,1]", [node("y = ImageScaler(x)", scale=0.5, bias=[1.0, 2.0])], "y")
        self.gives(model(main, 8), [[[[[2]], [[4]]]]], x=[[[[2.0]], [[4.0]]]])


class ClassicalModels(ModelTest):
    def test_labels_are_strings_and_scores_are_dicts(self) -> None:
        labels = {"classlabels_strings": ["cat", "dog"]}
        nodes = [
            node("a, p = ai.onnx.ml.LinearClassifier(x)", coefficients=[1.0, -1.0], intercepts=[0.0, 0.0], **labels),
            "label = Identity(a)",
            node("scores = ai.onnx.ml.ZipMap(p)", **labels),
        ]
        for pipeline in PIPELINES:
            main = graph("x:f32[n,1]", nodes, "label scores")
            done = self.graft("run", main, {"x": [[2.0], [-0.5]]}, "--pipeline", pipeline)
            self.assertRegex(
                done.stdout, r"(?s)label\[0\].*'cat'.*label\[1\].*'dog'.*scores\[1\].*dog.* 0.5", done.stderr
            )
        self.ends(REFUSED, graph("x:f32[n,1]", [nodes[0], "y = Neg(a)"], "y"), "only as labels")

    def test_strings_are_inputs_as_lists(self) -> None:
        nodes = [
            node("fill = ai.onnx.ml.LabelEncoder(one)", keys_int64s=[1], values_strings=["b"]),
            node("blank = ai.onnx.ml.LabelEncoder(one)", keys_int64s=[1], values_strings=[""]),
            "missing = Equal(x, blank)",
            "filled = Where(missing, fill, x)",
            node("both = Concat(filled, x)", axis=1),
            node("y = ai.onnx.ml.LabelEncoder(both)", keys_strings=["é", "b"], values_int64s=[5, 6]),
        ]
        main = graph("x:str[n,1]", nodes, "y", one=1)
        self.gives(main, [[[5, 5], [6, -1], [-1, -1]]], x="[['é'], [''], ['new']]")
        self.gives(main, [(0, 2)], x="[]")
        for rows in "[['b'], []]", "[['b', 'b']]":
            self.ends(FAILED, main, "ValueError", "input 'x'", x=rows)
        self.ends(REFUSED, graph("x:str[n]", ["y = Identity(x)"], "y"), "cannot be part of an output", x="[]")
        self.ends(REFUSED, graph("x:str[n] z:str[n]", ["y = Equal(x, z)"], "y"), "compared only", x="[]", z="[]")

    def test_trees_are_checked(self) -> None:
        def stump(**changes: Any) -> Graph:
            nodes = {"treeids": [0, 0], "nodeids": [0, 1], "featureids": [1, 0], "values": [0.0, 0.0]}
            nodes |= {"truenodeids": [1, 0], "falsenodeids": [1, 0], **changes}
            votes = {"treeids": [0], "nodeids": [1], "ids": [0], "weights": [2.0]}
            attributes = {f"nodes_{key}": value for key, value in nodes.items()}
            attributes |= {f"target_{key}": value for key, value in votes.items()}
            line = "y = ai.onnx.ml.TreeEnsembleRegressor(x)"
            return graph("x:f32[1,n]", [node(line, n_targets=1, nodes_modes=["BRANCH_LT", "LEAF"], **attributes)], "y")

        self.gives(stump(), [[[2]]], x=[[1.0, 1.0]])
        self.ends(FAILED, stump(), "IndexError", "feature 1", x=[[1.0]])
        self.ends(REFUSED, stump(truenodeids=[0, 0]), "cycle")
        self.ends(REFUSED, stump(truenodeids=[5, 0]), "has no node 5")


if __name__ == "__main__":
    GRAFT = sys.argv.pop(1)
    unittest.main()
