#!/usr/bin/env python3
"""Check the derivatives of NumPy's functions against differences, in both modes and to the second order."""

import argparse
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

# Each is a formula in x, a matrix of 4 rows and 3 columns between 0.2 and 0.9. `v` is its first column, and `s` is a
# symmetric matrix with distinct positive eigenvalues.
FORMULAS = """
np.exp(x) + np.expm1(x) + np.exp2(x) + np.log(x) + np.log1p(x) + np.log2(x) + np.log10(x) + np.sqrt(x) + np.cbrt(x)
np.sin(x) + np.cos(x) * np.tan(x) + np.arcsin(x) * np.arccos(x) + np.arctan(x) + np.abs(x - 0.5)
np.sinh(x) + np.cosh(x) * np.tanh(x) + np.arcsinh(x) * np.arccosh(x + 1) + np.arctanh(x)
x ** x[0] + 2**x + x**3 + 1 / x + x / x[:, :1] + np.square(x) + np.reciprocal(x)
np.arctan2(x, x[1]) + np.hypot(x, x[0]) + np.logaddexp(x, x[2]) + np.copysign(x, x - 0.5)
(x * 7.3) % x[0] + np.fmod(x * 7.3, x[1]) + np.floor(x * 3) * x + np.ldexp(x, 3)
np.maximum(x, x[::-1]) * np.minimum(x, 0.5) + np.clip(x, 0.3, 0.7) + np.where(x > 0.5, x, x * x)
math.erf(v[0]) * math.erfc(v[1]) + math.hypot(v[2], v[3]) + math.gamma(v[0]) + math.lgamma(v[1]) + math.pow(v[0], v[1])
math.frexp(v[0])[0] * math.ldexp(v[1], 2) + math.modf(v[2])[0] + math.log(v[3], 3) + math.remainder(v[0], v[1])
special.erf(x) + special.expit(x) + special.gammaln(x) + special.gamma(x) + special.logsumexp(x) + special.xlogy(x, x)
np.sum(x, axis=0) * np.mean(x) + np.var(x, axis=0) + np.std(x) + np.median(x, axis=0) + np.average(x, 0, v)
np.abs(np.linalg.solve(s + 1j * x[:3], x[1:] + 2j * s)) + np.histogram(v, 3, (0, 1), weights=v * v)[0]
np.max(x, axis=1) * np.min(x) + np.ptp(x, axis=1) + np.prod(x, axis=1) + np.percentile(v, 30)
np.cumsum(x, axis=1) * np.cumprod(x, axis=0) + np.sort(x, axis=0) + np.gradient(x, axis=0)
np.concatenate([x, x * x, np.ones((1, 3))]).T @ np.tile(v, 3)[:9] + np.stack([x[0], x[1] ** 2]).sum(axis=0)
np.array([[a * b for a in row] for row, b in zip(x, v)]) * np.vstack([row * row for row in x])
np.pad(x, 1, constant_values=v[0]) * np.pad(x, 1, mode="reflect") + np.roll(np.pad(x, 1, mode="edge"), 2)
x[[0, 0, 3], [1, 1, 2]] * x[x > 0.5].sum() + np.take(x, [2, 2, 0], axis=1)[1] + np.repeat(v, 2)[:3]
np.take_along_axis(x, np.argsort(x, axis=1), axis=1) * np.flip(x) + np.tril(x) + np.diff(x, axis=0, prepend=0)
np.diag(s) * np.trace(s) + np.diag(x[0]) @ s.diagonal() + np.cross(x[0], x[1]) + np.kron(x[0], x[1])[:3]
np.einsum("ij,ik,kl->jl", x, x, s) + np.tensordot(x, x, (0, 0)) + np.outer(x[0], x[1]) + np.dot(v, v)
x.reshape(2, 2, 3) @ x.reshape(2, 3, 2) + x.reshape(2, 2, 3) @ x[:3, :2] + x[:2] @ x.reshape(2, 3, 2)
x.reshape(2, 2, 3) @ x[0] + x[1] @ x.reshape(2, 3, 2) + np.broadcast_to(v[:2], (2, 2))
np.convolve(v, x[0]) + np.polyval(v, np.arange(6) * v[0]) + np.interp(np.arange(6) / 6 * v[1], np.arange(4) / 4, v)
np.lib.stride_tricks.sliding_window_view(x, 2, axis=0).prod(axis=-1) + np.trapezoid(x, axis=0)
np.linalg.solve(s, x[0]) + np.linalg.inv(s) + np.linalg.det(s) + np.linalg.cholesky(s) + np.linalg.slogdet(s)[1]
np.linalg.norm(x) + np.linalg.norm(x, axis=0) + np.linalg.norm(v, 3) + np.linalg.matrix_power(s, 3)
np.linalg.eigvalsh(s) + np.linalg.eigh(s)[1] ** 2
np.linalg.svd(x, compute_uv=False) + np.linalg.svd(x, full_matrices=False)[0] ** 2 + np.linalg.pinv(x).T
np.linalg.svd(x.T, full_matrices=False)[2] ** 2 + np.linalg.norm(x, 2) + np.linalg.lstsq(x, v * v)[0][:, None]
np.linalg.qr(x)[0] @ np.linalg.qr(x)[1] ** 2
np.abs(np.fft.fft(x, axis=0)) ** 2 + np.fft.ifft(x * (1 + 2j)).imag + np.fft.irfft(np.fft.rfft(x, axis=0) ** 2, axis=0)
np.abs(np.fft.rfft(v, 7)) + np.fft.irfft(x[0] + 1j * x[1], 4) + np.fft.fft2(x, (3, 4)).real
np.fft.irfft(v * 1j + v, 5)
np.cov(x.T) + np.corrcoef(x.T) + np.bincount([0, 2, 2, 1], v) + np.linspace(v[0], v[1], 3)
"""

PROGRAM = """
import math

import numpy as np
from graft import grad, jvp
from scipy import special


def loss(x):
    v, s = x[:, 0], x.T @ x + np.diag(np.arange(1.0, 4.0))
    y = np.asarray({formula})
    return np.sum(np.sin(y.ravel() + np.arange(y.size)))


def main(x, along):
    step = 1e-6
    slope = (loss(x + step * along) - loss(x - step * along)) / (2 * step)
    gradient = grad(loss)
    at = [gradient(x + offset * along) for offset in np.array([-step, 0, step])]
    np.testing.assert_allclose(np.sum(at[1] * along), slope, rtol=1e-5, err_msg="reverse")
    np.testing.assert_allclose(jvp(loss, (x,), (along,))[1], slope, rtol=1e-5, err_msg="forward")
    if {has_second}:
        bend = grad(lambda y: np.sum(gradient(y) * along))(x)
        np.testing.assert_allclose(bend, (at[2] - at[0]) / (2 * step), rtol=1e-4, atol=1e-5, err_msg="second")
"""

X = [[0.31, 0.83, 0.47], [0.64, 0.22, 0.89], [0.78, 0.56, 0.27], [0.42, 0.37, 0.69]]
ALONG = [[0.3, -0.8, 0.5], [0.9, 0.2, -0.4], [-0.6, 0.7, 0.1], [0.4, -0.3, 1.0]]


def check(options: argparse.Namespace, folder: Path, number: int, formula: str) -> str:
    program = folder / f"formula_{number}.py"
    program.write_text(PROGRAM.format(formula=formula, has_second=options.second))
    flags = ["--input", f"x={folder}/x.npy", "--input", f"along={folder}/along.npy", "--pipeline", options.pipeline]
    if options.open_sizes:
        flags += ["--type", "x=f64[?,?]", "--type", "along=f64[?,?]"]
    done = subprocess.run([options.graft, "run", program, "--verify-each", *flags], capture_output=True, text=True)
    return f"FAIL {formula}\n{done.stderr[:500]}" if done.returncode else ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graft")
    parser.add_argument("--pipeline", default="stream")
    parser.add_argument("--second", action="store_true", help="also check second derivatives")
    parser.add_argument("--open-sizes", action="store_true", help="compile for matrices of any size")
    parser.add_argument("--only", default="", help="only the formulas with this text")
    options = parser.parse_args()
    formulas = [formula for formula in FORMULAS.strip().splitlines() if options.only in formula]
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(2) as pool:
        np.save(f"{folder}/x.npy", X)
        np.save(f"{folder}/along.npy", ALONG)
        faults = [
            fault for fault in pool.map(lambda item: check(options, Path(folder), *item), enumerate(formulas)) if fault
        ]
    print(*faults, f"{len(formulas) - len(faults)} passed, {len(faults)} failed", sep="\n")
    return 1 if faults or not formulas else 0


if __name__ == "__main__":
    sys.exit(main())
