"""Index arrays, masks, integers and slices mix as in NumPy, for reads and for stores."""
# case: x=f64(3, 4, 5), r=np.array([2, 0]), c=np.array([[1], [-1], [0]]), i=1
# case: x=f64(4, 3, 3), r=np.array([-1, 1]), c=np.array([[0]]), i=-2

import numpy as np


def stored(x, index, value):
    y = x.copy()
    y[index] = value
    return y


def main(x, r, c, i):
    rows = x[:, 0, 0] > 0
    plane = x[:, :, 0] > 0
    chosen = [j for j in range(len(x)) if j < i]
    every = slice(None)
    narrow = np.zeros(4, np.uint8)
    narrow[0], narrow[1], narrow[2:] = 2.9, np.int64(300), [i + 2, True]
    return (
        (x[i, :, r], x[:, i, r], x[:, r, i], x[r, :, i], x[r, ..., r], x[r, None, r], x[None, r, c], x[:, c, r]),
        (x[[0, 2]], x[[[0], [1]], [0, 1]], x[:, (0, 1)], x[chosen], x[[]], x[range(2), r], x[np.array(i)]),
        (x[plane], x[plane, 1:], x[plane, i], x[:, x[0] > 0], x[rows, :, 0], x[..., x[0, 0] > 0], x[rows, c[:1]]),
        (x[()], x[...], x[i, i, i, ...], x[i][i][i], x[i, i, i][None], np.array(i)[()], x[r[0], np.uint8(1)]),
        (x[np.int32(1) :, : r[1] : -1], x[r.astype(np.uint8) % 3], x[np.nonzero(plane)], x[np.ix_(r, [0, 1])]),
        (stored(x, (every, r), 1), stored(x, (every, r), x[:, :2]), stored(x, (every, every, r), [7, 8])),
        (stored(x, (i, every, r), x[0, :, :2].T), stored(x, (every, c, r), x[:, :1, :1]), stored(x, (r, i), x[0, 0])),
        (stored(x, plane, 0), stored(x, plane, x[0, 0]), stored(x, (every, x[0] > 0), -1), stored(x, x > 0, [3])),
        (stored(x, i, x[None, None, 0]), stored(x, [0, 0], x[1:3]), stored(x, chosen, 5), stored(x, (i, i, i), r[0])),
        (stored(r, 0, -2.7), stored(r, every, 1.5), stored(r > 0, 1, 0.5), stored(r, 0, np.array(7.5)), narrow),
    )
