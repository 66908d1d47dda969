from my_types import get, put, table


def main(n):
    sums, other = table(), table()
    for i in range(n):
        put(sums, i % 3, get(sums, i % 3, 0.0) + i)
    before = get(sums, 0, 0.0)
    put(sums, 0, -1.0)
    print(before, get(sums, 0, 0.0), get(other, 0, 0.0))
