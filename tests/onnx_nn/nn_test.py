"""Neural network operations where the conformance cases do not reach: run-time sizes, loops and bad nodes.

Usage: nn_test.py GRAFT [unittest's arguments]
"""

import sys
import unittest
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.insert(0, str(Path(__file__).parent.parent / "onnx"))
import importer_test
from importer_test import FAILED, REFUSED, ModelTest
from models import graph, model, node

LINE = [[[1.0, 2.0, 3.0, 4.0, 5.0]]]
AS_BYTES = [node("a = Cast(x)", to=2), node("b = Cast(w)", to=3), node("zero = Cast(z)", to=2)]


class Windows(ModelTest):
    def test_padding_that_depends_on_the_input(self) -> None:
        conv = node("y = Conv(x, w)", auto_pad="SAME_LOWER", strides=[2])
        main = graph("x:f32[1,1,n]", [conv], "y", w=[[[1.0, 10.0]]])
        self.gives(main, [[[[10, 32, 54]]]], x=LINE)
        self.gives(main, [[[[21, 43]]]], x=[[[1.0, 2.0, 3.0, 4.0]]])

    def test_average_leaves_run_time_padding_out(self) -> None:
        pool = node("y = AveragePool(x)", auto_pad="SAME_UPPER", kernel_shape=[2], strides=[2])
        self.gives(graph("x:f32[1,1,n]", [pool], "y"), [[[[1.5, 3.5, 5]]]], x=LINE)

    def test_padding_is_never_the_place_of_a_maximum(self) -> None:
        pool = node("y, at = MaxPool(x)", kernel_shape=[2], pads=[1, 0])
        self.gives(graph("x:f32[1,1,2]", [pool], "at"), [[[[0, 1]]]], x=[[[float("-inf"), 0.0]]])

    def test_output_shape_with_a_run_time_input(self) -> None:
        conv = node("y = ConvTranspose(x, w)", strides=[2], output_shape=[5])
        main = graph("x:f32[1,1,n]", [conv], "y", w=[[[1.0, 10.0]]])
        self.gives(main, [[[[1, 10, 2, 20, 0]]]], x=[[[1.0, 2.0]]])
        self.gives(main, [[[[10, 2, 20, 3, 30]]]], x=[[[1.0, 2.0, 3.0]]])

    def test_response_normalization_of_an_empty_image(self) -> None:
        self.gives(graph("x:f32[1,1,n]", [node("y = LRN(x)", size=3)], "y"), [(1, 1, 0)], x=[[[]]])

    def test_columns_to_an_image_whose_rank_is_open(self) -> None:
        main = graph("x:f32[1,2,2] size:i64[n] block:i64[m]", ["y = Col2Im(x, size, block)"], "y")
        self.gives(main, [[[[1, 5, 4]]]], x=[[[1.0, 2.0], [3.0, 4.0]]], size=[3], block=[2])

    def test_bad_windows(self) -> None:
        for stride in (0, -1, 2**62):
            pool = node("y = MaxPool(x)", kernel_shape=[2], strides=[stride])
            self.ends(REFUSED, graph("x:f32[1,1,5]", [pool], "y"), "strides", x=LINE)
        main = graph("x:f32[1,c,n]", ["y = Conv(x, w)"], "y", w=[[[1.0, 1.0]]])
        self.ends(FAILED, main, "window is larger", x=[[[1.0]]])
        self.ends(FAILED, main, "channels", x=[[[1.0, 1.0], [1.0, 1.0]]])


class Quantized(ModelTest):
    def test_sums_past_the_precision_of_floats(self) -> None:
        depth = 1001
        main = graph("x:i64[m,k]", [*AS_BYTES, "y = MatMulInteger(a, b, zero)"], "y", w=[[-127] * 19] * depth, z=0)
        rows = [[255 - 2 * row] * depth for row in range(7)]
        self.gives(main, [[[row[0] * -127 * depth] * 19 for row in rows]], x=rows)

    def test_padding_stands_for_the_zero_point(self) -> None:
        conv = node("y = ConvInteger(a, b, zero)", pads=[1, 0])
        main = graph("x:i64[1,2,n]", [*AS_BYTES, conv], "y", w=[[[1, 2], [-3, 4]]], z=100)
        self.gives(main, [[[[14, 10]]]], x=[[[101, 99], [103, 105]]])


class Others(ModelTest):
    def test_reverse_recurrence_starts_at_the_end_of_each_sequence(self) -> None:
        rnn = node("y, last = RNN(x, w, w, , lengths)", hidden_size=1, direction="reverse")
        main = graph("x:f32[t,2,1]", [rnn], "y last", w=[[[100.0]]], lengths=[1, 2])
        steps = [[[-0.5], [0.5]], [[9.0], [-9.0]]]
        self.gives(main, [[[[[-1], [-1]]], [[[0], [-1]]]], [[[-1], [-1]]]], x=steps)
        self.ends(FAILED, main, "sequence length", x=steps[:1])

    def test_resized_size_is_a_product_of_floats(self) -> None:
        main = graph("x:f32[n]", ["y = Resize(x, , scales)", "size = Shape(y)"], "size", scales=[0.7])
        self.gives(main, [[7]], x=[0.0] * 10)

    def test_scale_that_is_not_a_number(self) -> None:
        main = graph("x:f32[2] scales:f32[1]", ["y = Resize(x, , scales)"], "y")
        self.ends(FAILED, main, "scale", x=[0.0, 1.0], scales=[float("nan")])

    def test_axis_that_turns_out_to_keep_its_size_spreads_nothing(self) -> None:
        for mode in ("linear", "cubic"):
            main = graph("x:f32[3] scales:f32[1]", [node("y = Resize(x, , scales)", mode=mode)], "y")
            self.gives(main, [[1, float("inf"), 2]], x=[1.0, float("inf"), 2.0], scales=[1.0])

    def test_softcap_keeps_the_causal_mask(self) -> None:
        attention = node("y = Attention(q, q, v)", is_causal=1, softcap=1.0)
        main = model(graph("q:f32[1,1,n,1]", [attention], "y", v=[[[[2.0], [4.0]]]]), opset=23)
        self.gives(main, [[[[[2], [3]]]]], q=[[[[0.0], [0.0]]]])

    def test_label_out_of_range(self) -> None:
        main = graph("labels:i64[1]", ["y = NegativeLogLikelihoodLoss(x, labels)"], "y", x=[[1.0, 2.0]])
        for label in (-1, 2):
            self.ends(FAILED, main, "IndexError", labels=[label])


if __name__ == "__main__":
    importer_test.GRAFT = sys.argv.pop(1)
    unittest.main()
