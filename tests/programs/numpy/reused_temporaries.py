"""An operator reuses a temporary operand of 256 KiB or more, whose memory order the result then has."""
# case: rows=128, columns=256
# case: rows=127, columns=256

import numpy as np


def is_written_through(array):
    array.reshape(-1)[1] = 77
    return bool(array[0, 1] == 77)


def doubled(array):
    return array * 2


def main(rows, columns):
    a, b = np.ones((columns, rows)), np.ones((rows, columns))
    named = a.T * 2
    print(is_written_through(a.T * 2 + b), is_written_through(b + a.T * 2), is_written_through(named + b))
    print(is_written_through(-a.T - b), is_written_through(b - a.T * 2), is_written_through(a.T * 2 % b))
    print(is_written_through(np.exp(a.T) / b), is_written_through(np.exp(a.T, out=named) / b))
    print(is_written_through(np.asarray(named) + b), round(named.sum(), 3), is_written_through(b * 2 + a.T * 2), is_written_through(a.T + 1 + b + b))
    print(is_written_through(doubled(a.T) + b), is_written_through(b + (lambda x: doubled(x))(a.T)))
    print(is_written_through(np.transpose(a) + b), is_written_through(a.T[:] + b), is_written_through(b.copy() + b))
    k, m = np.ones((columns, rows), np.int64), np.ones((rows, columns), np.int64)
    print(is_written_through(k.T * 2 + b), is_written_through(a.T * 2 + m), is_written_through(k.T * 2 / m))
    print(is_written_through(m | k.T << 1), is_written_through(k.T * 2 >> m))
    t, u = np.ones((rows, columns, 2)), np.ones((1, columns, rows))
    print(is_written_through((t.T * 2 + u)[0]), is_written_through(np.ones((256, 128)).T * 2 + np.ones((128, 256))))
