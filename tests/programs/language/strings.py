"""Strings are chosen, compared, formatted and used as keys."""

# case: n=1, t=2.5
# case: n=-40, t=1e-7
# types: n=int; t=float


def label(n):
    return "odd" if n % 2 else "even"


def main(n, t):
    name = label(n)
    counts = {"odd": 0, "even": 10}
    counts[name] += n
    print(name, name == "odd", name != "odd", name in ("even", "none"), counts[name], counts, bool(name))
    width = 7
    print(f"{n:d}|{n:5d}|{n:<5d}|{n:+04d}|{t:.3f}|{t:10.2e}|{t:g}|{t}|{name:>6}|{name!r}|{n=}|{t:{width}.{2}f}|{{}}")
    print("a", "b", sep="", end="!\n")
    print("-" * 5, "=" * n, "é" + name, len("größe"), "abc"[1], "abc"[::-1], "b" in "abc", "a" < "b")
    print("%d and %5.2f and %-5s|%%" % (n, t, name), ", ".join(str(k) for k in (1, n)), repr(name), str(None))
    print((name, 1), [name], (n,), (), [], sep=";")
    print("{} {:>5} {key!r} {{}}".format(n, name, key=name), "{1}{0}".format(1, t), len(name), name < "m")
    weights = {f"w{i}": i * t for i in range(3)}
    return weights["w2"], float("-inf"), int("12")
