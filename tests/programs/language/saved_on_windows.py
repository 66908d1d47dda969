"""A byte-order mark, CRLF, tabs, other alphabets, continuations and no final newline."""
# case: n=3
# types: n=int
import numpy as xp; from numpy import exp as e
from math import (pi,
	sqrt)
def main(n):  # größe
	π = pi; 合計 = 1_000 + \
  n
	if n: print("""a
b""", "ü")
	return sqrt(π), 合計, e(xp.ones(n))