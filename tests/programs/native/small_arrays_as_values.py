"""Small arrays live on the stack, yet swap, cross calls and recursion, and enter containers like any other value."""
# case: x=f64(3), depth=6
import numpy as np


def walk(a, b, depth):
    if depth == 0:
        return a, b
    left, right = walk(b, a + 1, depth - 1)
    return right * 0.5, left - a


def main(x, depth):
    a, b, best, kept = x, x * 2, None, []
    for turn in range(depth):
        a, b = b, a
        pair = walk(a, b, turn)
        if best is None or pair[0].sum() > best.sum():
            best = pair[0]
        kept.append(np.concatenate((a[1:], np.array([turn * 1.0, b[0]]))))
        a = np.stack(pair).sum(axis=0)
    return a, b, best, kept
