import my_types
import numpy as np

matrix = my_types.csr(np.array([[1.0, 0.0, 2.0], [0.0, 3.0, 0.0]]))


def main(n):
    return my_types.product(matrix, np.arange(n) * 1.0)
