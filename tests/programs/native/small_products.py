"""Inline matrix products with tiles that do not divide their shapes, transposed operands and vectors."""
# case: a=f32(7, 19), b=f32(19, 37), turns=2
# case: a=f64(1, 3), b=f64(3, 130), turns=2
# case: a=f64(5, 1), b=f64(1, 1), turns=2
# case: a=i32(3, 4), b=i32(4, 9), turns=2


def main(a, b, turns):
    results = []
    for turn in range(turns):
        a = a + turn
        c = a @ b
        results.append((c, c @ b.T, b.T @ a.T, a[0] @ b, a @ b[:, 0], a[0] @ a[-1]))
    return results
