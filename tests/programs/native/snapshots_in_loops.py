"""Copies that are taken before a loop of element writes, or between the writes, keep their elements."""
# case: m=f64(3, 700), n=3


def main(m, n):
    m = m.copy()
    kept = []
    for i in range(n):
        before = m.copy()
        for j in range(m.shape[1]):
            m[i, j] = before[i, j - 1] + m[i - 1, -j]
        row = m[i].copy()
        m[i] = m[0]
        m[0] = row
        kept.append(m[i].copy())
    return m, kept
