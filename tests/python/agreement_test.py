"""Corners in which compiled code must agree with the interpreter, or else fail."""

import contextlib
import decimal
import io
import os
import random
import sys
import traceback
import warnings
from collections.abc import Iterator
from typing import Any

import graft
import numpy as np
import onnx.parser
from twins import Case, quick

ZIP_MAP = """
<ir_version: 8, opset_import: ["": 17, "ai.onnx.ml": 3]>
model (float[N, 2] x) => (seq(map(int64, float)) y) { y = ai.onnx.ml.ZipMap<classlabels_int64s = [7, 3]>(x) }
"""


def warn_at(level: int) -> None:
    warnings.warn("old", stacklevel=level)


def warn_through_helper(level: int) -> None:
    warnings.warn("outer", stacklevel=level)
    warn_at(level)


class Interpreter(Case):
    def test_floating_point_warnings_that_are_errors(self) -> None:
        invert = quick(lambda x, *, top=1: top / x)
        for _ in range(2):
            self.assertEqual(invert(np.zeros(1)), np.inf)
            with warnings.catch_warnings(action="error"), contextlib.redirect_stderr(io.StringIO()):
                self.assertEqual(invert(np.ones(1), top=2), 2)
                self.assertRaisesRegex(RuntimeWarning, "divide by zero", invert, np.zeros(1))

    def test_places_of_warnings(self) -> None:
        def places(function: Any) -> Any:
            with warnings.catch_warnings(record=True, action="always") as caught:
                for level in (1, 2, 3):
                    function(level)
            return [(one.filename, one.lineno) for one in caught]

        plain, compiled = map(places, (warn_through_helper, quick(warn_through_helper)))
        self.assertEqual(compiled, plain)

    def test_order_of_sets(self) -> None:
        def edit(members: set[int], frozen: frozenset[int], step: int) -> Any:
            before = list(members), list(frozen)
            made = {member * step for member in members}
            made.discard(before[0][0] * step)
            members.add(step)
            return before, members.pop(), made, frozenset(made)

        def observe(function: Any, seed: int) -> Any:
            draw = random.Random(seed)
            members = {draw.randrange(1000) for _ in range(draw.randrange(9, 200))}
            for _ in range(len(members) * 2 // 3):
                members.pop() if draw.random() < 0.3 else members.remove(max(members))
            before, popped, made, frozen = function(members, frozenset(members), seed + 1)
            made.update(range(5))
            return before, popped, list(members), members.pop(), list(made), list(frozen)

        compiled = quick(edit)
        for seed in range(30):
            self.assertEqual(observe(compiled, seed), observe(edit, seed))

    def test_floating_point_errors_that_must_raise(self) -> None:
        halve, of_floats = quick(lambda x: x / 2), quick(lambda x: x / 2.0)
        for _ in range(2):
            self.assertEqual(halve(np.ones(1)), 0.5)
            with np.errstate(all="ignore"):
                self.assertEqual(halve(np.ones(1)), 0.5)
            with np.errstate(divide="raise"):
                self.assertRaisesRegex(NotImplementedError, "np.seterr", halve, np.ones(1))
                self.assertEqual(of_floats(1.0), 0.5)

    def test_its_state_is_refused(self) -> None:
        for function in (lambda: os.environ["HOME"], lambda: float(decimal.Decimal(1) / 3), lambda: input()):
            self.assertRaisesRegex(Exception, "cannot share", quick(function))

    def test_arguments_of_built_in_exceptions(self) -> None:
        def fail(n: int) -> None:
            try:
                raise ValueError("handled", n)
            except ValueError:
                if n == 0:
                    raise
            if n == 1:
                raise IndexError(n)
            if n == 2:
                raise TypeError([n], 0.5)
            int("x" * n)

        compiled = quick(fail)
        for n, arguments in enumerate([("handled", 0), (1,), ([2], 0.5)]):
            with self.assertRaises((ValueError, IndexError, TypeError)) as caught:
                compiled(n)
            self.assertEqual(caught.exception.args, arguments)
        self.assertRaisesRegex(ValueError, "xxx", compiled, 3)

    def test_line_of_a_method_in_a_chain(self) -> None:
        def last(n: int) -> int:
            return (
                list(range(n))  # Python reports the next line.
                .pop()
            )  # fmt: skip

        try:
            quick(last)(0)
        except IndexError as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
        self.assertEqual(place.line, ".pop()")

    def test_standard_error(self) -> None:
        def report(n: int) -> None:
            print(n, file=sys.stderr)

        with contextlib.redirect_stderr(io.StringIO()) as written:
            quick(report)(3)
        self.assertEqual(written.getvalue(), "3\n")

    def test_complex_results_that_would_share_memory(self) -> None:
        def views(x: Any) -> Any:
            a, b, c = x * 1j, x * 2j, x * 3j
            return a, a[1:], b, b.imag, c, c, x

        results = quick(views)(np.ones(3))
        self.assertEqual([one.flags.writeable for one in results], [False] * 2 + [True] * 5)
        results[3][0] = 5
        self.assertEqual(results[2][0], 5j)

    def test_memory_of_complex_arrays(self) -> None:
        def write(z: Any) -> Any:
            z.ravel()[0] = 7j
            z.real.ravel()[1] = 8
            z[:, ::2].ravel()[0] = 9
            return z.strides, z.flags.c_contiguous, (z * 2).imag

        self.same(write, np.ones((2, 3), complex))
        self.same(write, np.ones((2, 3), np.complex64).T)
        z = np.ones((2, 2), complex)
        self.assertTrue(np.shares_memory(quick(lambda z: z.ravel())(z), z))
        smooth = lambda x: (lambda u: (u.sum(), u))(np.fft.ifft(np.fft.fft(x) * 2).real)  # noqa: E731
        np.testing.assert_allclose(quick(graft.grad(smooth, has_aux=True))(np.ones(4)), np.full((2, 4), 2))

    def test_order_of_a_dict_that_a_loaded_program_takes(self) -> None:
        def load(body: str) -> Any:
            path = self.write("keys.py", f"def main(d):\n    return {body}\n")
            return graft.load(path, types={"d": "{a: int, b: int}"}, pipeline="stream")

        self.assertEqual(
            load("d['a'], d.get('b'), 'a' in d, d == {'b': 2, 'a': 1}")({"b": 2, "a": 1}), (1, 2, True, True)
        )
        listing = load("list(d.values())")
        self.assertEqual(listing({"a": 1, "b": 2}), [1, 2])
        self.assertRaisesRegex(TypeError, "order", listing, {"b": 2, "a": 1})


class Library(Case):
    def test_complex_powers_of_infinities(self) -> None:
        power, z = quick(lambda z, n: z**n), np.array([complex(np.inf, 0), complex(1, -np.inf), 2j])
        with np.errstate(all="ignore"):
            for n in (0, 1, 2, 3, 4, 5, -2, -3):
                np.testing.assert_equal(power(z, n).view(float), (z**n).view(float))
        self.assertRaises(NotImplementedError, power, z, -1)
        self.assertRaises(NotImplementedError, power, z, 100)

    def test_order_of_large_blocks(self) -> None:
        def join(a: Any, b: Any) -> Any:
            return np.block([[a, b]])

        compiled, columns = quick(join), np.ones((600, 600), np.int8, order="F")
        for other in (columns, columns[:, ::2], columns.T):
            self.assertEqual(compiled(columns, other).strides, join(columns, other).strides)
        self.same(join, np.ones((1, 2)), np.full((1, 1), 1j))

    def test_handler_of_a_dropped_generator(self) -> None:
        def numbers() -> Iterator[int]:
            try:
                yield 1
            except GeneratorExit:
                print("dropped")

        first = quick(lambda drops: next(numbers()) if drops else sum(numbers()))
        self.assertEqual(first(False), 1)
        self.assertRaisesRegex(NotImplementedError, "close", first, True)

    def test_lowered_recursion_limit(self) -> None:
        self.assertRaisesRegex(NotImplementedError, "depth", quick(lambda n: sys.setrecursionlimit(n)), 50)

    def test_integer_keys_of_zip_map(self) -> None:
        path = os.path.join(self.folder, "model.onnx")
        onnx.save(onnx.parser.parse_model(ZIP_MAP), path)
        model, x = graft.load(path, pipeline="stream"), np.array([[0.25, 0.75]], np.float32)
        self.assertEqual(repr(model(x)["y"]), "[{7: 0.25, 3: 0.75}]")
        self.assertEqual(quick(lambda x: model(x)["y"][0][3])(x), 0.75)
