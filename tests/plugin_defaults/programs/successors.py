import naive


def main(x):
    # The operands are a constant, a symbolic size, a constant beside a run-time value, and two constants.
    print(naive.successor(7), len(range(naive.successor(len(x)))), naive.sum(7, len(x)), naive.sum(2, 3), naive.swap((2, 3)))
