"""An array that is made from a run-time list has one of several types, and can still be written."""
# case: n=1
# case: n=4
# case: n=0
# types: n=int
import numpy as np


def main(n):
    squares = np.array([i * i for i in range(n)])
    alias = squares
    alias += 2
    grid = np.array([[i * j for j in range(n)] for i in range(n)])
    for i in range(n):
        grid[i, 0] = squares[i]
    rows = np.array([np.ones(2) * i for i in range(n)])
    rows -= 0.5
    print(squares, grid.shape)
    squares[0] = 5
    return squares, grid, rows
