"""numpy.testing's assertions."""


def _fail_unless(holds, claim, actual, desired, err_msg):
    if not holds:
        raise AssertionError(f"\n{claim}\n{err_msg}\n ACTUAL: {actual!r}\n DESIRED: {desired!r}")


def _compare_arrays(compare, claim, actual, desired, err_msg, strict=False, equal_nan=True):
    """NaNs must be in the same places, and are left out of the comparison."""
    x, y = asarray(actual), asarray(desired)
    fits = x.shape == y.shape and x.dtype == y.dtype if strict else x.ndim == 0 or y.ndim == 0 or x.shape == y.shape
    _fail_unless(fits and all(compare(x, y) | (isnan(x) & isnan(y) & equal_nan)), claim, x, y, err_msg)


def _assert(val, msg=""):
    if not val:
        raise AssertionError(msg() if callable(msg) else msg)


def _assert_allclose(actual, desired, rtol=1e-07, atol=0, equal_nan=True, err_msg="", verbose=True, *, strict=False):
    claim = f"Not equal to tolerance rtol={rtol:g}, atol={atol:g}"
    _compare_arrays(lambda x, y: isclose(x, y, rtol, atol), claim, actual, desired, err_msg, strict, equal_nan)


def _assert_array_equal(actual, desired, err_msg="", verbose=True, *, strict=False):
    _compare_arrays(equal, "Arrays are not equal", actual, desired, err_msg, strict)


def _assert_array_less(x, y, err_msg="", verbose=True, *, strict=False):
    _compare_arrays(less, "Arrays are not strictly ordered `x < y`", x, y, err_msg, strict)


def _assert_array_almost_equal(actual, desired, decimal=6, err_msg="", verbose=True):
    is_near = lambda x, y: (x == y) | (absolute(x - y * 1.0) < 1.5 * 10.0**-decimal)
    _compare_arrays(is_near, f"Arrays are not almost equal to {decimal} decimals", actual, desired, err_msg)


def _assert_almost_equal(actual, desired, decimal=7, err_msg="", verbose=True):
    _assert_array_almost_equal(actual, desired, decimal, err_msg)


def _assert_equal(actual, desired, err_msg="", verbose=True, *, strict=False):
    claim = "Items are not equal:"
    if isinstance(desired, dict):
        _fail_unless(isinstance(actual, dict) and len(actual) == len(desired), claim, actual, desired, err_msg)
        for key, value in desired.items():
            _fail_unless(key in actual, claim, actual, desired, err_msg)
            _assert_equal(actual[key], value, err_msg)
    elif _is_sequence(actual) and _is_sequence(desired):
        _fail_unless(len(actual) == len(desired), claim, len(actual), len(desired), err_msg)
        for got, wanted in zip(actual, desired):
            _assert_equal(got, wanted, err_msg)
    elif isinstance(actual, ndarray) or isinstance(desired, ndarray):
        _assert_array_equal(actual, desired, err_msg, strict=strict)
    elif isinstance(actual, (int, float, floating)) and isinstance(desired, (int, float, floating)):
        is_same = actual == desired and (actual != 0 or signbit(actual) == signbit(desired))
        _fail_unless(is_same or (isnan(actual) and isnan(desired)), claim, actual, desired, err_msg)
    else:
        _fail_unless(isscalar(actual) == isscalar(desired) and actual == desired, claim, actual, desired, err_msg)


def _assert_raises(kind, function, /, *arguments, **keywords):
    try:
        function(*arguments, **keywords)
    except kind:
        return
    raise AssertionError(f"{kind.__name__} not raised")


class testing:
    assert_ = _assert
    assert_allclose = _assert_allclose
    assert_almost_equal = _assert_almost_equal
    assert_array_almost_equal = _assert_array_almost_equal
    assert_array_equal = _assert_array_equal
    assert_array_less = _assert_array_less
    assert_equal = _assert_equal
    assert_raises = _assert_raises
