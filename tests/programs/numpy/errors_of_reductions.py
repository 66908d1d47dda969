# Arguments that NumPy rejects, one for each value of `which`.
# case: which=0, q=i64(4, hi=3), level=300
# case: which=1, q=i64(4, hi=3), level=300
# case: which=2, q=i64(4, hi=3), level=300
# case: which=3, q=i64(4, hi=3), level=300
# case: which=4, q=i64(4, hi=3), level=300
import numpy as np


def main(which, q, level):
    if which == 0:
        return np.ravel_multi_index((q, q, q), (3, 3))
    if which == 1:
        np.copyto(q.astype(np.uint8), level)
    if which == 2:
        return np.sort(q, kind="bubble")
    if which == 3:
        return np.max(q, where=q > 0)
    return np.sum(q, axis=level)
