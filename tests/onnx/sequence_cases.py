"""Random loops that pass sequences around and edit them. An edit in place must never show in another value."""

import itertools
import random
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

OPSETS = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]
# It gives its input twice: edited, and as it was.
PUSH = helper.make_function(
    "local",
    "Push",
    ["s", "x"],
    ["t", "u"],
    [node("SequenceInsert", ["s", "x"], ["t"]), node("Identity", ["s"], ["u"])],
    OPSETS,
)


def subgraph(nodes: list[onnx.NodeProto], inputs: list[str], outputs: list[str]) -> onnx.GraphProto:
    declare = helper.make_empty_tensor_value_info
    return helper.make_graph(nodes, "graph", [*map(declare, inputs)], [*map(declare, outputs)])


class Program:
    def __init__(self, seed: int) -> None:
        self.dice = random.Random(seed)
        self.numbers = itertools.count()

    def names(self, count: int) -> list[str]:
        return [f"v{next(self.numbers)}" for _ in range(count)]

    def pick(self, sequences: list[str]) -> str:
        """Mostly a recent one, so that many uses are last uses."""
        return self.dice.choice(sequences[-3:] if self.dice.random() < 0.7 else sequences)

    def body(self, visible: list[str], count: str, depth: int) -> tuple[list[onnx.NodeProto], list[str]]:
        """Some nodes, and two sequences that they define. `count` names the innermost loop's count."""
        nodes: list[onnx.NodeProto] = []
        sequences = list(visible)
        for _ in range(self.dice.randint(1, 4)):
            nodes += self.step(sequences, count, depth)
            sequences += nodes[-1].output
        results = self.names(2)
        return nodes + [node("Identity", [self.pick(sequences)], [name]) for name in results], results

    def step(self, sequences: list[str], count: str, depth: int) -> list[onnx.NodeProto]:
        """Nodes whose last one defines sequences."""
        a, b, c = self.names(3)
        chosen = self.pick(sequences)
        item = [node("SequenceLength", [self.pick(sequences)], [a]), node("Add", [a, count], [b])]
        match self.dice.randrange(7 if depth < 2 else 5):
            case 0 | 1:
                return [*item, node("SequenceInsert", [chosen, b, *self.dice.choice(([], ["zero"]))], [c])]
            case 2:
                return [
                    *item,
                    node("SequenceInsert", [chosen, b], [c]),
                    node("SequenceErase", [c, "zero"], self.names(1)),
                ]
            case 3:
                return [*item, node("Push", [chosen, b], self.names(2), domain="local")]
            case 4:
                return [node("Identity", [chosen], [c])]
            case 5:
                bodies = {name: self.body(sequences, count, depth + 1) for name in ("then_branch", "else_branch")}
                branches: dict[str, Any] = {
                    name: subgraph(nodes, [], results) for name, (nodes, results) in bodies.items()
                }
                return [node("Equal", [count, "one"], [a]), node("If", [a], self.names(2), **branches)]
            case _:
                return [self.loop(sequences, count, depth + 1)]

    def loop(self, sequences: list[str], limit: str, depth: int) -> onnx.NodeProto:
        count, going, more, *carried = self.names(5)
        nodes, results = self.body(sequences + carried, count, depth)
        body = subgraph([*nodes, node("Identity", [going], [more])], [count, going, *carried], [more, *results])
        return node("Loop", [limit, "true", self.pick(sequences), self.pick(sequences)], self.names(2), body=body)


def sequence_program(seed: int) -> tuple[onnx.ModelProto, dict[str, Any]]:
    program = Program(seed)
    nodes = [node("SequenceConstruct", ["n"], ["fixed"])]
    sequences = ["fixed", "given"]
    for _ in range(2):
        nodes.append(program.loop(sequences, "n", 0))
        sequences += nodes[-1].output
    main = subgraph(nodes, [], sequences)
    main.input.append(helper.make_tensor_value_info("n", TensorProto.INT64, []))
    main.input.append(helper.make_tensor_sequence_value_info("given", TensorProto.INT64, []))
    for name, value in (("zero", 0), ("one", 1), ("true", True)):
        main.initializer.append(numpy_helper.from_array(np.array(value), name))
    return helper.make_model(main, opset_imports=OPSETS, functions=[PUSH]), {"n": np.array(3), "given": [np.array(9)]}
