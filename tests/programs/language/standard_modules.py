"""heapq, bisect and itertools.product give CPython's results, and leave lists in its order."""

# case: cost=i64(6, 6, lo=1, hi=9), n=3
# case: cost=i64(9, 9, lo=1, hi=4), n=1
# case: cost=i64(1, 1, lo=1, hi=4), n=0
# types: cost=i64[?,?]; n=int
import bisect
import heapq
from itertools import product

import numpy as np


def distances(cost):
    best = np.full(len(cost), 99)
    frontier = [(0, 0)]
    while frontier:
        distance, node = heapq.heappop(frontier)
        if distance < best[node]:
            best[node] = distance
            for other in range(len(cost)):
                heapq.heappush(frontier, (distance + int(cost[node, other]), other))
    return best


def heaps(values):
    heapq.heapify(values)
    print(values)
    print(heapq.heappushpop(values, 0), heapq.heappushpop(values, 5), heapq.heapreplace(values, 3), values)
    print(heapq.heappop(values), values)


def bisections(values):
    ordered, by_size = [], []
    for value in values:
        bisect.insort(ordered, value)
        bisect.insort_left(by_size, (value % 3, value), key=lambda pair: pair[0])
    print(ordered, by_size, bisect.bisect_left(ordered, 2), bisect.bisect(ordered, 2), bisect.bisect(ordered, 9, 0, 1))
    print(bisect.bisect_left(np.arange(5.0), 2), bisect.bisect_right((1, 2, 2), 2, lo=1))


def main(cost, n):
    heaps(cost.ravel().tolist())
    bisections(cost[0].tolist())
    print(list(product(range(n), ("a", "b"))), [a - b for a, b in product(range(n), repeat=2)], list(product()))
    print(list(np.ndindex(n, 2)), sum(cost[index] for index in np.ndindex(cost.shape)), list(np.ndindex(n)))
    print(next(product(range(100), repeat=12)), list(product(cost, repeat=0)))
    rows = []
    for position, row in enumerate(cost):
        heapq.heappush(rows, (row.sum(), position, row))
    print(heapq.heappop(rows), sorted(rows))
    heap = list(range(n))
    return distances(cost), heapq.heappop(heap)
