"""Functions that are composed, folded and curried a known number of times, and continuations in recursion."""
# case: n=0, x=f64(2)
# case: n=6, x=f64(4)
# types: n=int; x=f64[?]
import numpy as np


def compose(*functions):
    def composed(value):
        for function in reversed(functions):
            value = function(value)
        return value

    return composed


def chain(first, second):
    return lambda value: second(first(value))


def fold(function, values, start):
    for value in values:
        start = function(start, value)
    return start


def tree_map(function, tree):
    if isinstance(tree, tuple):
        return tuple(tree_map(function, branch) for branch in tree)
    if isinstance(tree, list):
        return [tree_map(function, branch) for branch in tree]
    return function(tree)


def apply_times(function, n, value):
    return value if n == 0 else apply_times(function, n - 1, function(value))


def main(n, x):
    inner = compose(np.tanh, lambda v: v * 2)
    outer = compose(inner, np.sum, inner, compose(inner, inner))
    chained = fold(chain, (np.exp, inner, np.abs, np.sqrt), lambda v: v + n)
    parameters = ((x, n), [x * 2, x[:1]], (((1.5,),),))
    return outer(x), chained(x), tree_map(lambda v: v * 3, parameters), apply_times(inner, n, x), apply_times(inner, n, 1)
