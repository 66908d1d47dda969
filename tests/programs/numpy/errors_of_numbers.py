"""Operators and the math module raise CPython's errors."""
# case: which=0, zero=0, big=1e300
# case: which=1, zero=0, big=1e300
# case: which=2, zero=0, big=1e300
# case: which=3, zero=0, big=1e300
# case: which=4, zero=0, big=1e300
# case: which=5, zero=0, big=1e300
# case: which=6, zero=0, big=1e300
# case: which=7, zero=0, big=1e300
# case: which=8, zero=0, big=1e300
# case: which=9, zero=0, big=1e300
# case: which=10, zero=0, big=1e300
# case: which=11, zero=0, big=1e300

import math


def main(which, zero, big):
    if which == 0:
        1.5 % zero
    elif which == 1:
        zero**-1
    elif which == 2:
        (zero * 1.0) ** -0.5
    elif which == 3:
        big**2
    elif which == 4:
        1 << zero - 1
    elif which == 5:
        int(big * big)
    elif which == 6:
        math.floor(big * big * zero)
    elif which == 7:
        math.sqrt(zero - 1)
    elif which == 8:
        math.log(zero)
    elif which == 9:
        math.exp(big)
    elif which == 10:
        math.sin(big * big)
    elif which == 11:
        print(f"{big:d}")
