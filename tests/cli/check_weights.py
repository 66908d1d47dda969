#!/usr/bin/env python3
"""Large weights arrive whole from every place and form that an ONNX file has for them."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

GRAFT = sys.argv[1]
COUNT = 30_001
WEIGHTS = np.random.default_rng(0).standard_normal((45, COUNT)).astype(np.float32)


def make_model() -> onnx.ModelProto:
    """Its result has a row for each of WEIGHTS."""

    def constant(row: int, name: str) -> onnx.NodeProto:
        return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(WEIGHTS[row]))

    def as_numbers(row: int, name: str) -> TensorProto:
        return helper.make_tensor(name, TensorProto.FLOAT, [COUNT], WEIGHTS[row].tolist())

    def value(name: str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, None)

    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("local", 1)]
    listed = helper.make_node("Constant", [], ["row"], value=as_numbers(0, ""))
    function = helper.make_function("local", "Row", [], ["row"], [listed], opsets[:1])
    branch = helper.make_graph([constant(2, "inner")], "branch", [], [value("inner")])
    nodes = [
        # Each call loads the function's tensor.
        helper.make_node("Row", [], ["once"], domain="local"),
        helper.make_node("Row", [], ["again"], domain="local"),
        helper.make_node("Max", ["once", "again"], ["w0"]),
        constant(1, "w1"),
        helper.make_node("If", ["flag"], ["w2"], then_branch=branch, else_branch=branch),
        helper.make_node("Concat", [f"w{row}" for row in range(len(WEIGHTS))], ["y"], axis=0),
    ]
    stored = [as_numbers(3, "w3")]
    stored += [numpy_helper.from_array(WEIGHTS[row], f"w{row}") for row in range(4, len(WEIGHTS))]
    flag = helper.make_tensor_value_info("flag", TensorProto.BOOL, [])
    graph = helper.make_graph(nodes, "rows", [flag], [value("y")], stored)
    return helper.make_model(graph, opset_imports=opsets, functions=[function])


class Weights(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.model = self.folder / "m.onnx"

    def graft(self, *words: str) -> str:
        return subprocess.run([GRAFT, *words], cwd=self.folder, capture_output=True, text=True, timeout=300).stderr

    def check_rows(self) -> None:
        self.assertEqual(self.graft("run", "m.onnx", "--input", "flag=True", "--output-dir", "."), "")
        np.testing.assert_array_equal(np.load(self.folder / "0.npy"), WEIGHTS.ravel())

    def test_in_the_model(self) -> None:
        onnx.save(make_model(), self.model)
        self.check_rows()

    def test_in_a_file_each(self) -> None:
        onnx.save(make_model(), self.model, save_as_external_data=True, all_tensors_to_one_file=False)
        self.check_rows()

    def test_a_truncated_model_is_refused(self) -> None:
        whole = make_model().SerializeToString()
        for size in (100, len(whole) // 2, len(whole) - 1):
            self.model.write_bytes(whole[:size])
            self.assertIn("the file is truncated", self.graft("run", "m.onnx", "--input", "flag=True"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
