"""Of two operations that would fail in one fused loop, the earlier one does, and writes before it stand."""
# case: m=f64(4, 6), i=1, j=2
# case: m=f64(4, 6), i=9, j=9
# case: m=f64(4, 6), i=-4, j=3
# case: m=f64(4, 6), i=-5, j=0
# case: m=f64(4, 600), i=0, j=3


def main(m, i, j):
    m = m.copy()
    for turn in range(2):
        first = m[i] * 2
        second = m[j + turn] + 1
        m[0] = second - first
        m[1][turn] += m[i][j]
        print(turn)
    return m
