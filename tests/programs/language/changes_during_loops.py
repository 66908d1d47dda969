"""Loops and generators see what changes while they run, as in Python."""

# case: n=0, x=f64(3, 2)
# case: n=2, x=f64(3, 2)
# case: n=3, x=f64(3, 2)
# types: n=int; x=f64[?,2]


def main(n, x):
    numbers = [1, 1]
    numbers.extend(numbers[-1] + numbers[-2] for _ in range(n))
    for value in numbers:
        if value % 2:
            numbers.remove(value)
    shrinking = [1, 2, 3, 4]
    for value in reversed(shrinking):
        shrinking.pop()
        if shrinking and n:
            shrinking.pop()
        print(value)
    stop = n
    for i in range(stop):
        stop += 1
        i += 10
    for row in x:
        row += 1
    total = 0
    for value in x[:, 0]:
        x[2, 0] = 50.0
        total += value
    # The comprehension is first seen over a list that does not change, and then over one that does.
    beam = [n]
    for _ in range(n):
        doubled = [2 * item for item in beam]
        beam = []
        beam.extend(doubled + doubled)
    print(numbers, stop, beam, next((i for i in range(n) if i), None))
    for a, b in zip(range(n), (1, 2), strict=True):
        print(a, b)
    return x, total
