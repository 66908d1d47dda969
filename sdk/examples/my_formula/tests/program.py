import numpy as np
from my_formula import softsign


def main(n):
    return softsign(np.arange(n) * 1.0, scale=2) * 3
