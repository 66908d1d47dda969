"""str, repr and format of numbers, strings and containers."""
# case: x=1234.5678, n=-1234567, flag=True
# case: x=-0.000012345, n=255, flag=False
# case: x=1e16, n=0, flag=True
# case: x=-0.0, n=1000, flag=True

import numpy as np


def main(x, n, flag):
    print(x, x * 1e-3, x / 7, n, flag, None, x * 1e308 * 1e308, 0.1 + 0.2, 1e22, 5e-324, 123456789012345678.0)
    print(f"{x:f}|{x:.0f}|{x:12.3f}|{x:<12.1f}|{x:^+12.2f}|{x:012.2f}|{x:,.2f}|{x: .1%}|{x:#.0f}|{x:z.1f}")
    print(f"{x:e}|{x:.0e}|{x:14.2E}|{x:g}|{x:.3g}|{x:#.5g}|{x:G}|{x:.3}|{x:.4}|{x:10}|{x}|{x!r:>12}|{x:015,.1f}")
    print(f"{n:d}|{n:10d}|{n:<10d}|{n:+010d}|{n:,}|{n:_x}|{n:#b}|{n:#X}|{n:*^13}|{n:012,d}|{n:.2f}|{n:e}|{n:=+9}")
    print(f"{flag}|{flag:d}|{flag:>6}|{flag!s:>6}|{'héllo':>8}|{'héllo':.2}|{'a':é^4}|{np.nan:7.2f}|{-np.inf:08.1f}")
    print((x,), (), [n, x], [[flag], []], ("it's", 'a"b', "both'\"", "tab\t\\\n\x7f é"), {"k": (n, None)})
    print(np.float32(x), np.float64(x), np.int32(n), np.bool_(flag), f"{np.float32(x)}", f"{np.int64(n):5d}")
    print([np.float32(x), np.float64(x), np.int32(n), np.bool_(flag), np.uint8(3)], np.float16(x % 100))
    print(np.zeros(2).dtype, (np.ones(1, np.uint8).dtype,), f"{np.array(x):.1f}", f"{np.array([n, 1])}")
