# Tuples of axes, initial values, masks and outputs, and results whose type or shape follows from all operands.
# case: image=f32(4, 5, 3), a=i64(3, 3, hi=2), b=i64(3, 3), empty=np.zeros((0, 2))
import numpy as np


def main(image, a, b, empty):
    x = image[0, :, 0]
    total = np.zeros(3)
    np.sum(image, (0, 1), out=total, where=image > 0, initial=1)
    return (
        total,
        np.max(x[0], initial=9.0),
        np.min(empty, 0, initial=2),
        np.median(image, axis=(0, 1)),
        np.percentile(image, [25, 75], axis=(2, 0), keepdims=True),
        np.std(image, 1, where=image > -1),
        np.average(image, (2, 0), np.arange(12).reshape(3, 4)),
        np.lexsort((b, a)),
        np.unique(a, axis=0),
        np.select([x < 0, x > 1], [x * x, 1.0]),
    )
