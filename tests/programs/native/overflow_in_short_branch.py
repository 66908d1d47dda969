"""Both sides of a short branch run, but an overflow on the side that is not taken is no error."""
# case: value=27
# case: value=4611686018427387904


def main(value):
    steps = 0
    while value != 1:
        if value % 2 == 0:
            value = value // 2
        else:
            value = 3 * value + 1
        steps += 1
    return steps
