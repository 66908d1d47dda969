"""Loops over each kind of iterable, with else, and iterators that the program holds."""

# case: n=4, step=2, x=i64(3, 2)
# case: n=0, step=-3, x=i64(1, 2)
# case: n=9, step=0, x=i64(2, 2)
# types: n=int; step=int; x=i64[?,2]


def main(n, step, x):
    for i in range(n):
        if i == 5:
            break
    else:
        print("ran out")
    k = n
    while k > 0:
        k -= 3
        if k == 1:
            break
        continue
    else:
        print("below", k)
    for index, (left, right) in enumerate(reversed(x), start=1):
        print(index, left, right)
    for value, position in zip((1, 2.5, "three", None), range(n)):
        print(value, position)
    for value in reversed([n, "b", (1, 2)]):
        if n == 0:
            break
        print(value)
    for square in (j * j for j in range(n) if j % 2):
        if square > 20:
            break
        print(square, end=" ")
    pairs = zip(range(n), x)
    print([i for i, _ in pairs], [i for i, _ in pairs])
    numbers = iter(range(n))
    print(next(numbers, -1), next(numbers, -1), list(numbers))
    print(sum(v for v in (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, n)), list(range(n, -1, -1)), list(reversed(range(1, n, 3))))
    span = range(-n, 7, step)
    print(list(span), len(span), list(span[1::2]), bool(span))
    return k
