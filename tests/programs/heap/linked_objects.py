"""Objects refer to objects of their own class: a search tree, a ring, and children that know their parent."""
# case: keys=i64(0)
# case: keys=i64(12, hi=30)
# types: keys=i64[?]


class Tree:
    def __init__(self, key):
        self.key = key
        self.left = None
        self.right = None


def insert(tree, key):
    if tree is None:
        return Tree(key)
    if key < tree.key:
        tree.left = insert(tree.left, key)
    else:
        tree.right = insert(tree.right, key)
    return tree


def walk(tree, visit):
    if tree is not None:
        walk(tree.left, visit)
        visit(tree.key)
        walk(tree.right, visit)


class Member:
    def __init__(self, parent, weight):
        self.parent = parent
        self.weight = weight
        self.children = []
        if parent is not None:
            parent.children.append(self)

    def total(self):
        return self.weight + sum(child.total() for child in self.children)

    def depth(self):
        return 0 if self.parent is None else 1 + self.parent.depth()


def main(keys):
    tree = None
    members = [Member(None, 0.5)]
    for key in keys:
        tree = insert(tree, int(key))
        members.append(Member(members[int(key) % len(members)], float(key)))
    ordered = []
    walk(tree, ordered.append)
    print(ordered)
    return members[0].total(), max(member.depth() for member in members)
