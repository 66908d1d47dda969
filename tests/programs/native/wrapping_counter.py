"""A variable that grows by one through NumPy's wrapping addition is no loop counter."""
# case: n=2
# case: n=6
# types: n=int
import numpy as np


def main(n):
    j = 9223372036854775804
    for _ in range(n):
        j = int(np.add(j, 1))
        print(j // 10, j % 10, j < 0)
    return j
