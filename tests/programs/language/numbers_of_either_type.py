"""Built-in functions take a variable whose type depends on the path."""
# case: x=f64(5), k=i64(4, lo=100, hi=900), truncate=False
# case: x=f64(0), k=i64(0), truncate=True
# case: x=f64(2), k=i64(2, lo=100, hi=900), truncate=True
# types: x=f64[?]; k=i64[?]; truncate=bool
import math


def main(x, k, truncate):
    total, mixed, count, best = 0.25, 0, 15, None
    for value in x:
        total += value
        mixed += float(value)
        best = value if best is None or value > best else best
    for value in k:
        count += value
    items = [2.5, total]
    print(round(total), round(mixed), round(count), round(items[len(x) % 2]), math.trunc(total), math.trunc(mixed))
    if truncate:
        print(math.trunc(count))
    if len(x) > 0:
        print(round(best, 1))
    return round(total, 1), round(mixed, 2), round(count, -1)
