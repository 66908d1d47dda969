"""Recursion over lists and trees of objects, and the identity of both."""

# case: n=0
# case: n=4
# types: n=int
import sys

sys.setrecursionlimit(10_000)


class Tree:
    def __init__(self, key):
        self.key = key
        self.left = self.right = None


def insert(tree, key):
    if tree is None:
        return Tree(key)
    if key < tree.key:
        tree.left = insert(tree.left, key)
    else:
        tree.right = insert(tree.right, key)
    return tree


def keys(tree):
    return [] if tree is None else keys(tree.left) + [tree.key] + keys(tree.right)


def quicksort(values):
    if len(values) <= 1:
        return values
    pivot, *rest = values
    return quicksort([v for v in rest if v < pivot]) + [pivot] + quicksort([v for v in rest if v >= pivot])


def permutations(values):
    if not values:
        return [[]]
    return [[v] + tail for i, v in enumerate(values) for tail in permutations(values[:i] + values[i + 1 :])]


def hanoi(disks, source, target, spare, moves):
    if disks > 0:
        hanoi(disks - 1, source, spare, target, moves)
        moves.append((source, target))
        hanoi(disks - 1, spare, target, source, moves)


def main(n):
    root = first = Tree(3)
    for i in range(n):
        root = insert(root, i * 5 % 7)
    other = Tree(3)
    chosen = root if n else other
    moves = []
    alias = moves
    hanoi(n, "A", "B", "C", moves)
    print(keys(root), root is first, chosen is other, chosen == root, chosen in [other], alias is moves, moves[-3:])
    print(quicksort([i * 7 % 5 for i in range(n + 3)]), permutations(list(range(n)))[-2:])
