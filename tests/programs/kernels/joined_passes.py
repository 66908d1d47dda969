"""Two products of one matrix, histograms and masks, large enough for one shared pass and for threads."""
# types: a=f64[?,?]; x=f64[?]; y=f64[?]
# case: a=f64(1030, 131), x=f64(131), y=f64(1030)
# case: a=f64(5, 3), x=f64(3), y=f64(5)
# case: a=f64(5, 3), x=f64(3), y=f64(4)
import numpy as np


def main(a, x, y):
    turned, other, third = (a + 1).T, a + 2, a + 3
    pairs = a @ x, y @ a, turned @ y, x @ turned, (other @ x) @ other, third.T @ (y - third @ x)
    values = a.ravel()
    counts = np.histogram(values, 20)[0], np.histogram(values, 9, (-1, 1), weights=values * values)[0]
    picked = values[values > -1.5], values[::2][values[::2] > 2], values.astype(np.float32)[values > 0]
    marked = values.copy()
    marked[values > -1.5] = picked[0][::-1]
    return pairs, counts, [(len(part), part[::997]) for part in picked], marked[::997]
