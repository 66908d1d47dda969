"""Loops whose assumptions fail at run time: sizes of 1 that broadcast, odd strides, empty arrays, and mismatches."""
# types: a=f64[?,?]; b=f64[?,?]; step=int
# case: a=f64(3, 11), b=f64(3, 11), step=1
# case: a=f64(3, 11), b=f64(1, 11), step=1
# case: a=f64(3, 11), b=f64(3, 1), step=2
# case: a=f64(300, 700), b=f64(300, 700), step=-1
# case: a=f64(0, 4), b=f64(0, 4), step=1
# case: a=f64(3, 0), b=f64(3, 0), step=1
# case: a=f64(3, 11), b=f64(3, 10), step=1
import numpy as np


def main(a, b, step):
    a, b = a[:, ::step], b[:, ::step]
    for turn in range(3):
        print(turn)
        scaled = np.tanh(a) * 2
        a = scaled + b
        a = a - a.max(axis=1).reshape(-1, 1)
    return a
