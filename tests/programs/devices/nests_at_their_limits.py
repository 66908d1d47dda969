"""Nests that look simpler than they are: a product that keeps each step of its sums, and a branch on the last bit."""
# case: a=f64(26, 26), x=f64(20000), p=2.999, q=3.2989, shift=0
# case: a=f64(26, 26), x=f64(20000), p=2.999, q=3.2989, shift=5

import numpy as np


def steps_of_product(a):
    n = len(a)
    c, steps = np.zeros((n, n)), np.zeros((n, n, n))
    for i in range(n):
        for j in range(n):
            for k in range(n):
                c[i, j] += a[i, k] * a[k, j]
                steps[i, j, k] = c[i, j]
    return steps.sum(axis=(0, 1))


def shifted(x, p, q, shift):
    y = np.zeros(len(x))
    for i in range(len(x)):
        if p * 1.1 == q:  # Not so if the product is first rounded to 64 bits.
            y[i] = x[i + shift]
    return y.sum()


def main(a, x, p, q, shift):
    return steps_of_product(a), shifted(x, p, q, shift)
