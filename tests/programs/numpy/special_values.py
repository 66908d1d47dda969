# Infinities, NaNs and the extremes of integers, where a plain formula goes wrong.
# case: x=np.array([0.5, np.inf]), lowest=np.array([-128], 'i1'), large=np.array([2**53 + 1], 'u8'), decimals=309
import math

import numpy as np


def main(x, lowest, large, decimals):
    print(np.gcd(np.int8(6), lowest), np.gcd(lowest, lowest), np.lcm(lowest, np.int8(3)))
    print(np.interp([x[0], 1.5], [0.0, 1.0, 2.0], [-np.inf, 0.0, 1.0]))
    print(np.isin(np.array([2**53, -1, 2**53 + 1]), large), np.isin(large, [2**53, -1]))
    print(np.quantile(x, 0), np.quantile(x, [0, 1]), np.quantile(x, 0.5, method="lower"))
    print(np.round(x, decimals), np.round(x, -decimals))
    missing = np.where(x > 1, np.nan, x)
    print(np.signbit(-missing), np.copysign(1, -missing), math.copysign(1, -missing[1]))
    print((-x) ** float(x[0]))
