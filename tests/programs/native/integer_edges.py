"""Integer division, shifts and powers in a loop, on scalars and on arrays, at the edges of their ranges."""
# case: a=np.array([7, -7, 0, -128, 127, -128, 5, -1, 3], 'int8'), b=np.array([2, 2, 0, -1, -3, 1, 0, 9, 8], 'int8'), turns=2
# case: a=np.array([7, 250, 0, 128, 127, 255, 5, 1, 3], 'uint8'), b=np.array([2, 7, 0, 255, 3, 1, 0, 9, 8], 'uint8'), turns=2
# case: a=np.array([7, -7, 0, -2**63, 2**63 - 1, -9, 5, -1, 3]), b=np.array([2, 2, 0, -1, -3, 64, 0, 63, 8]), turns=2
import numpy as np


def main(a, b, turns):
    results = (a, a, a, a, a, a, a, a)
    for turn in range(turns):
        a = a[::-1] if turn == 5 else a
        results = (a // b, a % b, a // 4 + a % 4, a // 3 - a % 3, a << b, a >> b, a ** (b & 3), np.abs(a) * np.sign(b))
        for i in range(a.shape[0]):
            print(a[i] // b[i], a[i] % b[i], a[i] >> b[i], max(a[i], b[i]), a[i] < b[i])
    return results
