# Values of every form stay right when a loop leaves native code for a long branch, and comes back.
# case: n=40, rare=7
# case: n=0, rare=1
# case: n=12, rare=1
import numpy as np

total = 0


def long_way(x, k):
    for _ in (0, 1, 2, 3, 4, 5, 6, 7):
        for _ in (0, 1, 2, 3, 4, 5, 6, 7):
            for _ in (0, 1, 2, 3, 4, 5, 6, 7):
                k = (k * 3 + x) % 1009
    return k


def step(i, rare, pair):
    global total
    if i % rare == 0:
        total += long_way(i, pair[0])
        return (total % 5, pair[1] + 1.0)
    return pair


def descend(n, rare):
    if n == 0:
        return 0
    return (long_way(n, 1) if n % rare == 0 else 1) + descend(n - 1, rare)


def main(n, rare):
    small, grid, pair, seen, names = np.arange(3.0), np.zeros(50), (1, 0.5), None, []
    for i in range(n):
        half = i // 2
        if i % rare == 0:
            seen = long_way(i, 2) if seen is None else None
            names.append(f"turn {i}")
            for j in range(i):
                grid[j] += small[j % 3]
        grid[i] += half
        small = small * 0.5 + pair[1]
        pair = step(i + 1, rare, step(i, rare, pair))
    print(names, seen, pair, total, descend(n, rare))
    return small, grid
