"""The math module gives Python floats and ints, from any real number."""
# case: x=0.5, n=12, v=np.array([1.5, -2.25], "float32")
# case: x=0.001, n=20, v=np.array([0.25, 3.0], "float32")

import math

import numpy as np


def main(x, n, v):
    print(math.sqrt(x), math.sqrt(n), math.exp(x), math.log(x), math.log(n, 2), math.log2(n), math.log10(x))
    print(math.sin(x), math.cos(n), math.tan(x), math.tanh(v[1]), math.sinh(x), math.cosh(x))
    print(math.asin(x), math.acos(x), math.atan(n), math.atan2(x, -n), math.erf(x), math.erfc(x))
    print(math.log1p(x), math.expm1(x), math.pow(n, x), math.pow(-2, 3), math.fabs(-n), math.fmod(-n, 5))
    print(math.floor(-x), math.ceil(x), math.floor(n), math.trunc(-x - 1), math.floor(v[1]), math.ceil(np.int64(n)))
    print(math.isnan(x), math.isnan(math.nan), math.isinf(-math.inf), math.isfinite(n), math.pi, math.e, math.tau)
    print(math.hypot(3 * n, 4 * n), math.dist((0, x), (n, x)), math.copysign(n, -0.0), math.modf(-x - n))
    print(math.degrees(x), math.radians(n), math.ldexp(x, n), math.isclose(x, x + 1e-13), math.isclose(x, 0.0))
    print(math.gcd(n, 18), math.lcm(n, 18), math.isqrt(n * n - 1), math.factorial(n), math.prod((n, 2, x)))
    print(math.comb(3 * n, n), math.perm(n, 3), math.comb(3, n))
