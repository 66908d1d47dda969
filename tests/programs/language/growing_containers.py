"""A dict gets new keys, and a shape new sizes, while only one variable reaches them."""

# case: x=f64(2, 3), n=0
# case: x=f64(3, 1), n=3
# types: x=f64[?,?]; n=int
import numpy as np


def gradients(params, n):
    grads = {}
    for name in params:
        grads[name] = params[name] * 2
    grads["scale"], grads["w"] = 1, grads["w"] + 1
    if n > 1:
        grads["late"] = n
    for turn in range(n):
        if "count" not in grads:
            grads["count"] = 0
        grads["count"] += turn + grads.get("late", 0)
    return grads


def shared_afterwards(n):
    table = dict(a=1)
    table["b"] = 2
    other = table
    table["b"] = n
    read = lambda: table["a"]
    other["a"] = 5
    return other["b"], read(), other is table


def made_on_each_turn(n):
    rows = []
    for turn in range(n):
        row = {}
        row["turn"] = turn
        row["square"] = row["turn"] ** 2
        rows.append(row)
    return rows


def shapes(x, n):
    shape = list(x.shape)
    shape[0] = -1
    shape.append(1)
    shape.insert(-2, 1)
    shape.insert(9, 1)
    sizes = []
    sizes.append(n)
    sizes.append(sizes[0] + 1)
    return x.reshape(shape), np.zeros(sizes)


def lists(n):
    items = [1]
    items.append(2)
    if n:
        items.insert(n, 3)
    alias = items
    items.append(4.5)
    return alias


class Keeper:
    def __contains__(self, item):
        self.kept = item
        return True


def other_statements(n):
    keeper = Keeper()
    first, second = {}, {}
    typed: dict = {}
    first["a"] = second["b"] = typed["c"] = n
    if n:
        first["d"] = 1
        print(first)
    items = [1]
    if 1 in items in keeper:
        pass
    items.append(2)
    return second, typed, keeper.kept


def main(x, n):
    print(other_statements(n))
    print(gradients({"w": x.max(), "b": n}, n), shared_afterwards(n), made_on_each_turn(n), lists(n))
    missing = {}
    if n:
        missing["key"] = 1
    return shapes(x, n), missing["key"]
