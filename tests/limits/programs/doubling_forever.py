# Constants that no memory holds. The compiler must leave them to the run, which may never get there.
import numpy as np


def main(n):
    if n == 0:
        return 1
    s = "ab"
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    s = s + s + s + s + s + s + s + s
    return len(s)


def arrays(n):
    if n == 0:
        return 1
    a = np.ones(2)
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    a = np.concatenate((a, a))
    return int(a.sum())


def tuples():
    t = (1, 2)
    t = (t, t, t, t, t, t, t, t)
    t = (t, t, t, t, t, t, t, t)
    t = (t, t, t, t, t, t, t, t)
    t = (t, t, t, t, t, t, t, t)
    t = (t, t, t, t, t, t, t, t)
    t = (t, t, t, t, t, t, t, t)
    t = (t, t, t, t, t, t, t, t)
    t = (t, t, t, t, t, t, t, t)
    return len(t)
