"""Objects: attributes that appear later, members of the class, and special methods."""

# case: n=3, early=False
# case: n=0, early=True
# types: n=int; early=bool


class Counter:
    made = 0
    step = 1

    def __init__(self, start):
        Counter.made += 1
        self.value: int = start
        self.__secret = start * 2

    def tick(self):
        self.value += self.step
        self.last = self.value
        return self

    def hurry(self):
        self.step += 10

    @property
    def secret(self):
        return self.__secret

    @staticmethod
    def twice(value):
        return value * 2

    @classmethod
    def zero(cls):
        return cls(0)


class Vector:
    def __init__(self, x, y):
        self.x, self.y = x, y

    def __add__(self, other):
        return Vector(self.x + other.x, self.y + other.y)

    def __rmul__(self, factor):
        return Vector(factor * self.x, factor * self.y)

    def __eq__(self, other):
        return self.x == other.x and self.y == other.y

    def __len__(self):
        return 2

    def __getitem__(self, index):
        return (self.x, self.y)[index]

    def __repr__(self):
        return f"Vector({self.x}, {self.y})"


class Link:
    def __init__(self, value, rest):
        self.value = value
        self.rest = rest


def main(n, early):
    a, b = Counter(n), Counter.zero()
    print(hasattr(a, "last"))
    if early:
        print(a.last)
    a.hurry()
    tick = b.tick
    tick()
    a.tag = "outside"
    print(a.tick().tick().last, b.value, a.step, b.step, Counter.made, a.secret, a.twice(n), a.tag)
    v = Vector(n, 1) + 2 * Vector(1, n)
    v += v
    print(v, v == v, v != v, len(v), v[1], isinstance(v, (Counter, Vector)), type(v).__name__, type(a) is Counter)
    chain = None
    for i in range(n):
        chain = Link(i, chain)
    total = 0
    while chain is not None:
        total = total * 10 + chain.value
        chain = chain.rest
    return total, [counter.tick().value for counter in [Counter(i) for i in range(n)]]
