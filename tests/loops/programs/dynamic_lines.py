"""One line for each cause of a test at run time. Its comment has words that must be in its remark."""


class Square:
    def corners(self):
        return 4


class Triangle:
    def corners(self):
        return 3


def main(n):
    shapes = [Square() if i % 3 else Triangle() for i in range(n)]
    maybe = [i if i % 2 else None for i in range(n)]
    mixed = [i if i % 2 else "x" for i in range(n)]
    tree, product = None, 1
    for i in range(n):  # it runs in order
        print(shapes[i].corners())  # dynamic: Square or Triangle, since objects of several classes
        print(maybe[i] + 1)  # dynamic: None or int, since the value may be None
        print(mixed[i] * 2)  # since values of several types
        product *= i + 1  # dynamic: int or large int, since the int may outgrow 64 bits
        tree = (tree, i)
    while tree is not None:  # may nest to any depth
        tree = tree[0]
    print(product)
