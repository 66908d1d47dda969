"""What cpu-fuse makes of small networks, and that its kernels and its expansions give the reference's result.

Usage: fusion_test.py GRAFT [unittest's arguments]
"""

import math
import random
import re
import subprocess
import sys
import unittest
from typing import Any

sys.dont_write_bytecode = True
import importer_test
from models import Graph, flatten, graph, model, node, shape_of, tensor

OPSET = 17
PANELS = """graft 1
function @main(%0: f32[1,2]) -> f32[1,5] {entry = "main", parameters = ["x"]} {
  %1 = cpu.in_panels{operation = "matmul", weights = type f32[2,5]}(%0, f32[2,2,3] = [1,2,3,6,7,8,4,5,0,9,10,0])
  return %1
}
"""


def values(*shape: int, low: float = -1) -> Any:
    dice = random.Random(repr((shape, low)))
    return importer_test.nested([dice.uniform(low, 1) for _ in range(math.prod(shape))], shape)


def batch_norm(channels: int) -> dict[str, Any]:
    lows = {"gain": -1, "shift": -2, "mean": -3, "variance": 0.5}
    return {name: values(channels, low=low) for name, low in lows.items()}


class Fusion(importer_test.ModelTest):
    def becomes(self, main: Graph, operations: str, *cases: dict[str, Any]) -> None:
        source = model(main, OPSET)
        fused = self.graft("opt", source, {}, "--stop-after", "cpu-fuse")
        self.assertEqual(re.findall(r"%\d+ = ([\w.]+)", fused.stdout), [*operations.split(), "tuple"], fused.stderr)
        for inputs in cases:
            expected = self.results(source, inputs, "--pipeline", "reference")
            for actual in self.results(source, inputs), self.expanded(fused.stdout, list(inputs)):
                self.assertEqual([*map(shape_of, actual)], [*map(shape_of, expected)])
                errors = (abs(a - b) for a, b in zip(flatten(actual), flatten(expected), strict=True))
                self.assertTrue(all(error < 1e-3 for error in errors))

    def expanded(self, text: str, inputs: list[str]) -> list[Any]:
        """Runs fused IR, on the inputs of the last run, with no backend but the reference."""
        program, pipeline, out = (self.scratch / name for name in ("fused.gir", "plain.yaml", "expanded"))
        program.write_text(text)
        pipeline.write_text("version: 1\nextends: cpu\nbackends: [reference]\n")
        flags = [f"--input={name}={self.scratch}/{index}.pb" for index, name in enumerate(inputs)]
        command = [importer_test.GRAFT, "run", program, "--pipeline", pipeline, "--output-dir", out]
        subprocess.run([*map(str, command), *flags], check=True, timeout=120)
        return [importer_test.read_npy(path) for path in sorted(out.iterdir())]

    def test_residual_block_whose_residual_may_broadcast(self) -> None:
        nodes = [
            node("a = LeakyRelu(x)", alpha=0.1),
            node("c = Conv(a, w, b)", pads=[1, 1, 1, 1]),
            "n = BatchNormalization(c, gain, shift, mean, variance)",
            "s = Add(skip, n)",
            "y = Clip(s, low, high)",
        ]
        weights = {"w": values(16, 16, 3, 3), "b": values(16), "low": 0.0, "high": 6.0, **batch_norm(16)}
        main = graph("x:f32[1,16,h,v] skip:f32[n,16,p,q]", nodes, "y", **weights)
        skips = (values(1, 16, 13, 14), values(1, 16, 1, 14), values(2, 16, 13, 14))
        self.becomes(main, "cpu.conv", *({"x": values(1, 16, 13, 14), "skip": skip} for skip in skips))
        self.ends(importer_test.FAILED, model(main, OPSET), "broadcast", x=skips[0], skip=values(1, 16, 2, 14))

    def test_transposed_convolution_with_hard_swish(self) -> None:
        nodes = [node("c = ConvTranspose(x, w)", strides=[2]), "m = Mul(c, k)", "y = HardSwish(m)"]
        main = graph("x:f32[2,3,n]", nodes, "y", w=values(3, 5, 4), k=values(5, 1))
        self.becomes(main, "cpu.conv", {"x": values(2, 3, 9)})

    def test_batch_norm_after_an_activation_stands_alone(self) -> None:
        nodes = [
            "c = Conv(x, w)",
            "r = Relu(c)",
            "n = BatchNormalization(r, gain, shift, mean, variance)",
            "y = Tanh(n)",
        ]
        main = graph("x:f32[2,3,5,5]", nodes, "y", w=values(4, 3, 1, 1), **batch_norm(4))
        self.becomes(main, "cpu.conv cpu.affine", {"x": values(2, 3, 5, 5)})

    def test_attention_whose_mask_may_enlarge_the_scores(self) -> None:
        nodes = [
            "p = MatMul(q, k)",
            "d = Div(p, root)",
            "s = Add(d, mask)",
            "w = Softmax(s)",
            "h = MatMul(w, v)",
            node("y = Transpose(h)", perm=[0, 2, 1, 3]),
        ]
        main = graph("q:f32[2,3,m,4] mask:f32[i,j]", nodes, "y", k=values(2, 1, 4, 9), v=values(2, 3, 9, 5), root=2.0)
        sizes = ((7, 7, 9), (7, 1, 9), (7, 7, 1), (1, 6, 9))
        self.becomes(main, "cpu.attention", *({"q": values(2, 3, m, 4), "mask": values(i, j)} for m, i, j in sizes))

    def test_attention_that_gives_zero_to_a_fully_masked_query(self) -> None:
        nodes = ["p = MatMul(q, k)", "s = Add(p, mask)", "w = Softmax(s)", "n = IsNaN(w)", "z = Where(n, zero, w)"]
        constants = {"k": [[1.0, 1.0]], "v": [[2.0], [4.0]], "zero": 0.0}
        main = graph("q:f32[m,1] mask:f32[m,2]", [*nodes, "y = MatMul(z, v)"], "y", **constants)
        inputs = {"q": [[1.0], [1.0], [math.nan]], "mask": [[0.0, 0.0], [-math.inf, -math.inf], [0.0, 0.0]]}
        self.becomes(main, "cpu.attention", inputs)
        self.gives(main, [[[3], [0], [0]]], **inputs)

    def test_attention_node_with_a_mask_stays_one_kernel(self) -> None:
        main = graph("q:f32[1,2,m,4] mask:bool[m,m]", [node("y = Attention(q, q, q, mask)", is_causal=1)], "y")
        listing = self.graft("opt", model(main, 23), {}, "--stop-after", "decompose").stdout
        self.assertRegex(listing, r"= attention\b")
        self.assertNotIn("matmul", listing)

    def test_gelu_after_a_product_and_alone(self) -> None:
        gelu = ["d = Div(s, root)", "e = Erf(d)", "o = Add(e, one)", "m = Mul(s, o)", "y = Mul(m, half)"]
        constants = {"root": math.sqrt(2), "one": 1.0, "half": 0.5}
        main = graph("x:f32[n,8]", ["s = MatMul(x, w)", *gelu], "y", w=values(8, 21), **constants)
        self.becomes(main, "cpu.matmul", {"x": values(7, 8)})
        self.becomes(graph("s:f32[n]", gelu, "y", **constants), "cpu.activate", {"s": values(19)})

    def test_quantization_that_is_undone_at_once(self) -> None:
        nodes = ["q = QuantizeLinear(x, s, z)", "y = DequantizeLinear(q, s, z)"]
        edges = [0.25, 0.75, -0.25, -1.25, 1e30, -1e30, math.inf, -math.inf, math.nan]
        for element, low, high in (("i8", -65.5, 62), ("u8", -1.5, 126)):
            main = graph("x:f32[n]", nodes, "y", s=0.5, z=tensor(3, element))
            self.becomes(main, "cpu.requantize", {"x": edges})
            self.gives(main, [[0, 1, 0, -1, high, low, high, low, -1.5] * 5], x=edges * 5)
        constants = {"s": 0.01, "z": tensor(3, "i8")}
        main = graph("x:f32[n] r:f32[m]", [*nodes, "a = Add(y, r)", "b = Relu(a)"], "b", **constants)
        self.becomes(main, "cpu.requantize", *({"x": values(5000), "r": values(m, low=-2)} for m in (5000, 1)))
        other = graph("x:f32[n]", [nodes[0], "y = DequantizeLinear(q, t, z)"], "y", t=0.02, **constants)
        self.becomes(other, "divide round add maximum minimum cast cast subtract cast multiply")

    def test_integer_layers_pass_bytes_to_each_other(self) -> None:
        def layer(name: str, source: str) -> list[object]:
            return [node(f"{name} = Conv({source}, w, b)", pads=[1, 1, 1, 1]), *requantized(name)]

        def requantized(name: str) -> list[str]:
            return [f"{name}q = QuantizeLinear({name}, s, z)", f"{name}d = DequantizeLinear({name}q, s, z)"]

        weights = importer_test.nested([number * 7 % 23 - 11 for number in range(81)], (3, 3, 3, 3))
        nodes = [
            node("w = DequantizeLinear(stored, t)", axis=0),
            *requantized("x"),
            *layer("c", "xd"),
            *layer("e", "cd"),
        ]
        nodes += ["a = Add(cd, ed)", "r = Relu(a)", "y = QuantizeLinear(r, s, z)", node("out = Cast(y)", to=1)]
        for element, zero_point in ("u8", 100), ("i8", -5):
            # Powers of two keep all steps exact, so that the fused ones round alike.
            constants = {"s": 1 / 32, "t": [1 / 16, 1 / 32, 1 / 64], "b": [0.5, 0.25, -1.0]}
            stored = {"stored": tensor(weights, "i8"), "z": tensor(zero_point, element)}
            main = graph("x:f32[n,3,5,4]", nodes, "out", **constants, **stored)
            listing = self.graft("opt", model(main, OPSET), {}, "--stop-after", "cpu-fuse").stdout
            found = re.findall(r"%\d+ = ([\w.]+)", listing)
            self.assertEqual([found.count(op) for op in ("cpu.integer_conv", "round", "multiply")], [2, 1, 0], listing)
            self.becomes(main, " ".join(found[:-1]), {"x": values(2, 3, 5, 4)})

    def test_maxima_are_taken_of_the_bytes(self) -> None:
        for element, zero_point in ("u8", 100), ("i8", -5):
            nodes: list[object] = ["q = QuantizeLinear(x, s, z)", "d = DequantizeLinear(q, s, z)"]
            nodes += [node("m = MaxPool(d)", kernel_shape=[3, 2], strides=[2, 1], pads=[1, 0, 1, 1])]
            nodes += ["y = QuantizeLinear(m, s, z)", node("out = Cast(y)", to=1)]
            main = graph("x:f32[2,70,5,4]", nodes, "out", s=1 / 64, z=tensor(zero_point, element))
            pooled = "transpose cpu.pool_bytes transpose cast"
            self.becomes(main, f"divide round add maximum minimum cast {pooled}", {"x": values(2, 70, 5, 4)})

    def packs(self, main: Graph, count: int, x: Any) -> None:
        source = model(main, OPSET)
        self.assertEqual(self.graft("opt", source, {}, "--abbreviate").stdout.count("cpu.in_panels"), count)
        self.assertEqual(self.results(source, {"x": x}), self.results(source, {"x": x}, "--pipeline", "reference"))

    def test_large_weights_are_stored_in_panels(self) -> None:
        def steps(*shape: int) -> Any:
            return importer_test.nested([n * n % 251 for n in range(math.prod(shape))], shape)

        nodes: list[object] = ["p = MatMul(x, w)", "q = MatMul(p, w)", "y = Add(q, x)"]
        weights = tensor([[(row * 7 + column) % 5 - 2 for column in range(260)] for row in range(260)], "f32")
        self.packs(graph("x:f32[n,260]", nodes, "y", w=weights), 2, tensor(steps(7, 260), "f32"))
        # The zero point of the input is known only at run time, and those of the weights are not in the middle.
        nodes = ["q, s, z = DynamicQuantizeLinear(x)", node("c = ConvInteger(q, w, z, points)", pads=[2, 1])]
        stored = {"w": steps(70, 1250, 3), "points": steps(70), "m": steps(9, 29130), "point": 3}
        arrays = {name: tensor(value, "u8") for name, value in stored.items()}
        nodes += [node("first = Gather(q, zero)", axis=1), "y = MatMulInteger(first, m, z, point)"]
        self.packs(graph("x:f32[1,1250,9]", nodes, "c y", zero=0, **arrays), 2, values(1, 1250, 9))

    def test_panels_of_another_processor_are_packed_again(self) -> None:
        program = self.scratch / "panels.gir"
        program.write_text(PANELS)
        command = [importer_test.GRAFT, "run", str(program), "--input", "x=[[1, 10]]"]
        done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=120)
        self.assertIn("[61.0, 72.0, 83.0, 94.0, 105.0]", done.stdout, done.stderr)

    def test_stored_integers_stay_packed(self) -> None:
        stored = tensor([[(row * 5 + column) % 16 - 8 for column in range(70)] for row in range(64)], "i8")
        main = graph("x:f32[n,64]", ["w = DequantizeLinear(q, s)", "y = MatMul(x, w)"], "y", q=stored, s=0.125)
        self.becomes(main, "packed_matmul", {"x": values(1, 64)}, {"x": values(9, 64)})

    def test_packed_products_take_in_what_follows(self) -> None:
        stored = tensor([[(row * 5 + column) % 16 - 8 for column in range(70)] for row in range(64)], "i8")
        nodes = ["w = DequantizeLinear(q, s)", "p = MatMul(x, w)", "a = Add(p, b)", "t = Add(a, r)", "y = Tanh(t)"]
        main = graph("x:f32[n,64] r:f32[m,70]", nodes, "y", q=stored, s=1 / 64, b=values(70))
        sizes = (1, 1), (3, 3), (9, 9), (9, 1), (1, 2)
        self.becomes(main, "cpu.packed_matmul", *({"x": values(n, 64), "r": values(m, 70)} for n, m in sizes))

    def test_attention_with_the_softmax_of_the_version_converter(self) -> None:
        nodes = ["p = MatMul(q, k)", "s = Shape(p)", node("f = Flatten(p)", axis=2), "m = Softmax(f)"]
        nodes += ["w = Reshape(m, s)", "y = MatMul(w, v)"]
        main = graph("q:f32[2,m,4]", nodes, "y", k=values(4, 9), v=values(9, 5))
        self.becomes(main, "cpu.attention", {"q": values(2, 7, 4)})

    def test_dynamic_quantization_takes_two_kernels(self) -> None:
        main = graph("x:f32[n]", ["q, s, z = DynamicQuantizeLinear(x)", node("y = Cast(q)", to=1)], "y")
        edges = [0.0] * 9, [-1.0, 0.5, 1.5, 2.5, 254.0], [1.0, math.nan] * 9, [-math.inf, 1.0], [-3.0, -1.0]
        self.becomes(main, "byte_grid round_to_grid cast", {"x": values(77)}, *({"x": x} for x in edges))

    def test_a_short_row_meets_many_rows(self) -> None:
        main = graph("x:f32[n,30]", ["d = Sub(x, a)", "y = Sub(a, d)"], "y", a=values(30))
        self.becomes(main, "subtract subtract", {"x": values(141, 30)})

    def test_parallel_branches_run_one_after_the_other(self) -> None:
        nodes = [f"a{i} = Add(x, c{i})" for i in range(6)] + [f"b{i} = Sin(a{i})" for i in range(6)]
        nodes += [f"s{i} = Mul({f's{i - 1}' if i > 1 else 'b0'}, b{i})" for i in range(1, 6)]
        main = graph("x:f32[n]", nodes, "s5", **{f"c{i}": i + 1.0 for i in range(6)})
        self.becomes(main, "add sin" + " add sin multiply" * 5, {"x": values(9)})

    def test_large_weights_of_16_bits_stay_so(self) -> None:
        nodes = [node("h = Cast(x)", to=10), node("p = Gemm(h, w)", transB=1), node("y = Cast(p)", to=1)]
        main = graph("x:f32[n,256]", nodes, "y", w=tensor(values(260, 256), "f16"))
        self.becomes(main, "cast cast half_matmul", {"x": values(1, 256)}, {"x": values(9, 256)})

    def test_a_formula_that_is_almost_gelu_stays(self) -> None:
        nodes = ["d = Div(x, root)", "e = Erf(d)", "o = Add(e, one)", "m = Mul(x, o)", "y = Mul(m, half)"]
        main = graph("x:f32[n]", nodes, "y", root=1.414, one=1.0, half=0.5)
        self.becomes(main, "divide erf add multiply multiply")


if __name__ == "__main__":
    importer_test.GRAFT = sys.argv.pop(1)
    unittest.main()
