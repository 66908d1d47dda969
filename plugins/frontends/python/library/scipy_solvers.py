"""Roots of functions of one variable, and the parts of scipy.linalg and scipy.fft that NumPy's routines can serve."""


def _root_by_brent(f, a, b, args=(), xtol=2e-12, rtol=8.881784197001252e-16, maxiter=100):
    """Brent's method. The root lies between the best point and the far one."""
    value = lambda x: _checked_value(f, x, args)
    last, best = float(a), float(b)
    at_last, at_best = value(last), value(best)
    if at_last == 0 or at_best == 0:
        return last if at_last == 0 else best
    if (at_last < 0) == (at_best < 0):
        raise ValueError("f(a) and f(b) must have different signs")
    far = at_far = step = step_before = 0.0
    for _ in range(maxiter):
        if at_last != 0 and at_best != 0 and (at_last < 0) != (at_best < 0):
            far, at_far = last, at_last
            step = step_before = best - last
        if abs(at_far) < abs(at_best):
            last, best, far, at_last, at_best, at_far = best, far, best, at_best, at_far, at_best
        tolerance, half = (xtol + rtol * abs(best)) / 2, (far - best) / 2
        if at_best == 0 or abs(half) < tolerance:
            return best
        guess = math.inf
        if abs(step_before) > tolerance and abs(at_best) < abs(at_last):
            if last == far:
                guess = -at_best * (best - last) / (at_best - at_last)
            elif at_far != at_last:
                slope, far_slope = (at_last - at_best) / (last - best), (at_far - at_best) / (far - best)
                divisor = far_slope * slope * (at_far - at_last)
                guess = -at_best * (at_far * far_slope - at_last * slope) / divisor if divisor else math.inf
        is_good = 2 * abs(guess) < min(abs(step_before), 3 * abs(half) - tolerance)
        step_before, step = (step, guess) if is_good else (half, half)
        last, at_last = best, at_best
        best += step if abs(step) > tolerance else math.copysign(tolerance, half)
        at_best = value(best)
    raise RuntimeError(f"Failed to converge after {maxiter} iterations.")


def _checked_value(f, x, args):
    value = float(f(x, *args) if isinstance(args, tuple) else f(x, args))
    if math.isnan(value):
        raise ValueError(f"The function value at x={x} is NaN; solver cannot continue.")
    return value


class optimize:
    brentq = _root_by_brent


_finite = lambda a: numpy.asarray_chkfinite(numpy._unwrapped(a))


def _solve_banded(l_and_u, ab, b):
    """Elimination with row exchanges. Row i of `rows` holds the columns from i - lower on."""
    (lower, upper), ab, b = l_and_u, _finite(ab), _finite(b)
    count, width = ab.shape[1], lower + upper
    if len(ab) != width + 1 or len(b) != count:
        raise ValueError("the shapes of ab and b do not fit the numbers of diagonals")
    x = b.astype(numpy.result_type(ab, b, 1.0))
    rows = numpy.zeros((count, width + lower + 1), x.dtype)
    for j in range(count):
        for i in range(max(j - upper, 0), min(j + lower + 1, count)):
            rows[i, j - i + lower] = ab[upper + i - j, j]
    for j in range(count):
        pivot, end = j, min(j + lower + 1, count)
        for i in range(j + 1, end):
            pivot = i if abs(rows[i, j - i + lower]) > abs(rows[pivot, j - pivot + lower]) else pivot
        if rows[pivot, j - pivot + lower] == 0:
            raise numpy.linalg.LinAlgError("singular matrix")
        for k in range(width + 1):
            there = k + j - pivot + lower
            rows[j, k + lower], rows[pivot, there] = rows[pivot, there], rows[j, k + lower]
        x[j], x[pivot] = x[pivot].copy(), x[j].copy()
        for i in range(j + 1, end):
            factor = rows[i, j - i + lower] / rows[j, lower]
            for k in range(width + 1):
                rows[i, k + j - i + lower] -= factor * rows[j, k + lower]
            x[i] -= factor * x[j]
    for j in range(count - 1, -1, -1):
        for k in range(1, min(width + 1, count - j)):
            x[j] -= rows[j, k + lower] * x[j + k]
        x[j] /= rows[j, lower]
    return x


def _cholesky(a, lower=False):
    return numpy.linalg.cholesky(_finite(a), upper=not lower)


def _solve_triangular(a, b, *, lower=False):
    return numpy.linalg.solve(numpy.tril(_finite(a)) if lower else numpy.triu(_finite(a)), _finite(b))


class linalg:
    LinAlgError = numpy.linalg.LinAlgError
    cholesky = _cholesky
    det = lambda a: numpy.linalg.det(_finite(a))
    eigvalsh = lambda a: numpy.linalg.eigvalsh(_finite(a))
    inv = lambda a: numpy.linalg.inv(_finite(a))
    norm = lambda a, ord=None, axis=None, keepdims=False: numpy.linalg.norm(_finite(a), ord, axis, keepdims)
    solve = lambda a, b: numpy.linalg.solve(_finite(a), _finite(b))
    solve_banded = _solve_banded
    solve_triangular = _solve_triangular


class fft:
    fft = numpy.fft.fft
    fft2 = numpy.fft.fft2
    fftfreq = numpy.fft.fftfreq
    fftn = numpy.fft.fftn
    fftshift = numpy.fft.fftshift
    ifft = numpy.fft.ifft
    ifft2 = numpy.fft.ifft2
    ifftn = numpy.fft.ifftn
    ifftshift = numpy.fft.ifftshift
    irfft = numpy.fft.irfft
    irfft2 = numpy.fft.irfft2
    irfftn = numpy.fft.irfftn
    rfft = numpy.fft.rfft
    rfft2 = numpy.fft.rfft2
    rfftfreq = numpy.fft.rfftfreq
    rfftn = numpy.fft.rfftn
