"""An operation that is a formula follows NumPy in element types, scalars and memory order."""
# case: n=3
# case: n=300

import numpy as np
from probe import mean, mix


def main(n):
    print(mean(n, 2), isinstance(mean(1.0, n), np.float64), mean(np.arange(3), n), mean(np.ones(2, np.float32), n).dtype)
    alias = total = mean(np.array(2.0), n)
    total += 1
    turned = mean(np.arange(6.0).reshape(2, 3).T, n)
    turned.ravel()[0] = 99
    print(alias, turned, mix(n, 1))
    return mix(np.arange(9, dtype=np.int8), n)
