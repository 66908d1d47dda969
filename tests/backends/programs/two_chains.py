"""Independent products go to different streams, and meet in a sum whose memory the next turn reuses."""
import numpy as np


def main(n):
    a = np.arange(36, dtype=np.float32).reshape(6, 6) / np.float32(200)
    b = a.T.copy()
    total = a.copy()
    for _ in range(n):
        total = total @ a + total @ b
    return float(total.sum())
