import numpy as np


class Node:
    def __init__(self, parent):
        self.parent = parent
        self.children = []
        self.data = np.zeros(2000)


def main(n):
    total, kept = 0.0, Node(None)
    for turn in range(n):
        root = Node(None)
        root.children.append(Node(root))
        root.data[0] = 1
        if turn % 1000 == 0:
            kept = root
        total += root.children[0].parent.data[0] + kept.children[0].parent.data[0]
    return total
