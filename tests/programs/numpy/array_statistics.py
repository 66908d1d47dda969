"""Reductions with run-time axes, and the statistics that build on them."""
# case: x=f32(3, 4), k=i32(7, lo=-3, hi=6), axis=0, keep=True
# case: x=f32(5, 2), k=i32(4, lo=-3, hi=6), axis=-1, keep=False

import numpy as np


def main(x, k, axis, keep):
    holes = np.where(x > 0.5, np.nan, x)
    return (
        (x.sum(axis), x.mean(axis, keepdims=keep), x.argmax(axis, keepdims=keep), x.cumsum(axis), x.var(axis)),
        (x.argmax(keepdims=True), np.sum(x[0, 0]), np.max(2), k.astype(np.uint8).sum(), k.sum(dtype=np.int8)),
        (x.std(), x.std(axis, ddof=1), np.var(k, ddof=1), np.var([1, 2]), x.mean(dtype=np.float64), x[:0].mean()),
        (np.cumprod(k), np.ptp(x, axis), np.count_nonzero(k), x[:0].max(initial=-1), x.min(axis, initial=0)),
        (np.diff(k), np.diff(x, 2, axis), np.diff(k > 0), np.trapezoid(x), np.trapezoid(k, k * k)),
        (np.median(k), np.median(x, axis), np.median(holes, 1, keepdims=True), np.percentile(k, 30)),
        (np.quantile(x, 0.25, axis), np.percentile(x, [10, 50, 100], axis), np.quantile(holes, 0.5)),
        (np.average(x), np.average(k, weights=k * k + 1), np.average(x, 1, abs(x[0])), np.cov(x), np.corrcoef(x)),
        (np.nansum(holes, axis), np.nanmean(holes), np.nanmax(holes, axis), np.nanmin(holes), np.nan_to_num(holes)),
        (np.round(x, 2), np.round(x * 100, -1), x.round(), np.round(k * 7, -1), np.round(k), round(x[0, 0], 3)),
        (np.isclose(x, x + 1e-6), np.allclose(k, k + 1e-3), np.array_equal(k, k), np.array_equal(x, x[0])),
        (np.fmax(holes, 0), np.hypot(x, 2), np.logaddexp(x, x[0]), np.copysign(k, -1), np.signbit(x), np.cbrt(k)),
        (np.exp2(x), np.reciprocal(x), np.fabs(k), np.deg2rad(k), np.sinc(x), np.modf(x), np.heaviside(k, 0.5)),
        (np.logical_xor(k, k > 0), np.isfinite(k), np.isfinite(1.0), np.logical_not(0), np.divmod(k, 2), np.fmod(k, 2)),
    )
