"""A write or a print stays in order when the function that has it ends in a call of a pure one."""
# case: n=3
# types: n=int

total = 0.0


def half(v):
    return v / 2


def add(v):
    global total
    total += v
    return half(v)


def checked(v):
    return 10 // v


def announce(v):
    print("dividing by", v)
    return checked(v)


def peek(loud):
    if loud:
        print(total)
    return 1


def set_and_peek(v):
    global total
    total = v
    return peek(False)


def main(n):
    print(set_and_peek(0.5), total, peek(n > 2))
    for _ in range(n):
        add(1.0)
        print(total)
    first = checked(n)
    return first, announce(n), announce(n), total
