"""Fused writes whose operands share memory with the target, small and large, through one name and through two."""
# case: m=f64(5, 5), turns=3
# case: m=f32(210, 210), turns=3
import numpy as np


def shift(target, source):
    target[1:] = source[:-1] * 0.5 + target[1:]


def main(m, turns):
    m = m.copy()
    for turn in range(turns):
        m[1:] += m[:-1]
        m += m.T
        m[:, ::-1] = m * 0.25
        m[turn] -= m[turn + 1] * m[turn, 0]
        m[:, turn] = m[turn] + 1
        m[:] = m - m[0]
        m[:] = m / (np.abs(m).sum(axis=1, keepdims=True) + 1)
        before = m * 1
        shift(m, m)
        shift(m, before)
    return m
