"""Lists of run-time length, with each method, slice and operator."""

# case: n=5, k=2
# case: n=1, k=-1
# case: n=0, k=3
# types: n=int; k=int
import numpy as np


def main(n, k):
    items = [i * i % 7 for i in range(n)]
    print(items[1:], items[:k], items[::-1], items[k::2], items[-2:k:-1], items + [k], [k] * n, 2 * items, bool(items))
    alias = items
    alias += [k, 9]
    items.insert(k, -1)
    items.extend(items)
    items.extend(v + 1 for v in (k, n))
    items.reverse()
    items[0], items[-1] = items[-1], items[0]
    items[k] *= 3
    print(items, items.pop(), items.pop(0), items.index(9), items.count(9), k in items, items == alias)
    items[1:3] = [7, 7, 7]
    items.remove(7)
    print(sorted(items), sorted(items, key=lambda v: v % 3, reverse=True), min(items), max(items), sum(items))
    copy = items.copy()
    items.sort()
    alias *= 2
    print(copy, items, [*items[:2], 0, *range(n)])
    grid = [[0] * 3 for _ in range(n + 1)]
    grid[n][k % 3] += 1
    print(grid, [(i, j) for i in range(n) for j in range(i) if (i + j) % 2 if j])
    queue = [0]
    for value in queue:
        if value < n:
            queue.append(value + 2)
    head, *tail = queue
    arrays = [np.ones(i) for i in range(n)]
    records = [(i, i / 2) for i in range(n)]
    adders = [lambda v, i=i: v + i for i in range(n)]
    late = [lambda: i for i in range(n)]
    print(head, tail, records, [f(1) for f in adders], [f() for f in late], sorted(records, reverse=True))
    items.clear()
    return arrays, len(alias), [value * 2 for value in [1, 2.5, np.arange(2)]]
