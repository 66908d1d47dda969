"""Complex numbers, Fourier transforms, factorizations, polynomials and further statistics."""

from comparison import EXACT, SUMMED, Closeness
from generators import (
    ALL,
    FLOATS,
    Draw,
    Generator,
    Source,
    always,
    array,
    axes,
    axis,
    constant,
    dtype,
    flag,
    integer,
    one_of,
    operand,
    partner,
    same_shape,
    several,
)
from tables import Entry, Rules, call, code

WIDE = ("int16", "int64", "float32", "float64", "float64")
# The error of a factorization grows with the condition of its matrix.
SOLVED = Closeness(1e5, cancels=True, zero_signs=False)
PARTS = "(lambda z: (np.array(np.real(z), order='C'), np.array(np.imag(z), order='C'), np.iscomplexobj(z)))({})"

exact = Rules(EXACT, weight=0.5)
summed = Rules(SUMMED, observe=PARTS, weight=0.5)
solved = Rules(SOLVED, observe=PARTS, weight=0.5)
# Results whose signs are left open, in a tuple.
sizes = Rules(SOLVED, observe="[np.abs(part).copy() for part in {}]", weight=0.5)
several_parts = Rules(SOLVED, observe="[np.array(part, order='C') for part in {}]", weight=0.5)
nothing = one_of(None)
norm = one_of(None, "backward", "ortho", "forward")
plain = operand(special=False, within=(-9, 9))
with_nan = operand(extremes=False, within=(-9, 9))
vector = operand(WIDE, (1,), special=False, within=(-9, 9))
tolerance = one_of(1e-3, 0.3)


def series(function: str) -> str:
    families = ["chebyshev.cheb", "hermite.herm", "hermite_e.herme", "laguerre.lag", "legendre.leg"]
    return " ".join(f"np.polynomial.{family}{function}" for family in families)


def generic(*shapes: tuple[int, ...]) -> Generator:
    """Random reals, so that no eigenvalue repeats and no matrix is nearly singular by design."""

    def generate(draw: Draw) -> object:
        values = array(("float64",), shape=draw.form.choice(shapes), special=False)(draw).copy()
        values.flat = [draw.values.gauss(0, 1) for _ in range(values.size)]
        return values

    return generate


def of_complex(template: str) -> list[Entry]:
    parts = array(WIDE, (0, 1, 2), special=False, within=(-3, 3))
    return code(
        f"z = {{x}} + 0.25 + 1j * {{y}}\n{template}",
        summed,
        x=parts,
        y=partner("x", WIDE, special=False, within=(1, 3)),
    )


square = generic((1, 1), (3, 3), (2, 4, 4))
matrices = generic((1, 1), (3, 3), (2, 4), (4, 2), (2, 3, 2))
points = generic((6,))
fitting = dict(x=points, y=generic((6,), (6, 2)), deg=integer(-1, 2), rcond=one_of(1e-12), w=points)
orders = one_of(None, 1, -1, 2, -2, "fro", Source("np.inf"))
cumulated = dict(axis=axis("x", none=True), dtype=dtype(FLOATS), out=nothing)
quantiles = dict(axis=axes("a"), out=nothing, overwrite_input=one_of(False), keepdims=flag)
rising = "np.polynomial.polynomial."

CALLS = [
    *map(of_complex, ("z * z - z / (z + 1j) + z**3", "np.exp(z) + np.log(z) + np.sqrt(z)", "np.sin(z) * np.tanh(z)")),
    *map(of_complex, ("np.sum(z, -1)", "np.dot(z, np.transpose(z))", "np.abs(z) + np.angle(z)", "np.roll(z, 1)")),
    code("str({x} + 1j * {x}), repr({x} * 1j)", Rules(), x=operand(WIDE, special=False)),
    call("np.iscomplexobj np.isrealobj np.iscomplex np.isreal", exact, x=operand()),
    call("np.real np.imag", summed, val=operand()),
    call("attribute.imag ndarray.conj ndarray.conjugate", summed, x=array()),
    call("np.conj np.conjugate", exact, x=operand(), out=nothing, where=constant(one_of(True)), dtype=nothing),
    call("np.angle", summed, z=operand(), deg=flag),
    call("np.real_if_close", exact, a=operand(), tol=integer(0, 200)),
    call("np.sort_complex", summed, a=plain),
    code("isinstance({x} * np.complex64(1j), np.complexfloating)", exact, "np.complexfloating", x=operand()),
    call(
        "np.fft.fft np.fft.ifft np.fft.rfft np.fft.irfft",
        summed,
        a=operand(WIDE, special=False, within=(-9, 9)),
        n=integer(0, 70),
        axis=axis("a"),
        norm=norm,
        out=nothing,
    ),
    call("np.fft.hfft np.fft.ihfft", summed, a=vector, n=integer(0, 9), axis=axis("a"), norm=norm),
    call(
        "np.fft.fft2 np.fft.ifft2 np.fft.rfft2 np.fft.irfft2 np.fft.fftn np.fft.ifftn np.fft.rfftn np.fft.irfftn",
        summed,
        a=matrices,
        s=several(integer(1, 5), 2, 2),
        axes=one_of((0, 1), (-1, 0)),
        norm=norm,
        out=nothing,
    ),
    call("np.fft.fftfreq np.fft.rfftfreq", summed, n=integer(0, 9), d=one_of(1, 0.1)),
    call("np.fft.fftshift np.fft.ifftshift", exact, x=operand(ranks=(1, 2, 3)), axes=axes("x")),
    call("np.linalg.eig", sizes, a=square),
    call("np.linalg.eigvals", solved, a=square),
    call("np.linalg.eigh", sizes, a=square, UPLO=one_of("L", "U")),
    call("np.linalg.eigvalsh", solved, a=square, UPLO=one_of("L", "U")),
    call("np.linalg.svd", sizes, a=matrices, full_matrices=flag, compute_uv=constant(flag), hermitian=constant(flag)),
    call("np.linalg.svdvals np.linalg.matrix_transpose", solved, x=one_of(matrices, plain)),
    call("np.linalg.qr", sizes, a=matrices, mode=constant(one_of("reduced", "complete", "r"))),
    call("np.linalg.cond", solved, x=matrices, p=orders),
    call("np.linalg.lstsq", several_parts, a=matrices, b=generic((4,), (4, 2), (2,), (3,)), rcond=tolerance),
    call("np.linalg.matrix_rank", exact, A=one_of(matrices, plain), tol=tolerance, hermitian=flag, rtol=tolerance),
    call("np.linalg.pinv", solved, a=matrices, rcond=tolerance, hermitian=flag, rtol=one_of(None, tolerance)),
    call("np.linalg.matrix_norm", solved, x=matrices, keepdims=flag, ord=orders),
    call("np.linalg.vector_norm", solved, x=matrices, axis=axes("x"), keepdims=flag, ord=one_of(1, 2, 3)),
    call("np.linalg.multi_dot", solved, arrays=several(generic((3, 3)), 2, 4), out=nothing),
    call("np.linalg.tensorinv", solved, a=generic((2, 3, 6), (4, 4)), ind=constant(integer(0, 2))),
    call("np.linalg.tensorsolve", solved, a=generic((6, 2, 3)), b=points, axes=one_of(None, (1,))),
    call("np.linalg.diagonal", exact, x=plain, offset=integer(-2, 2)),
    call("np.linalg.trace", summed, x=plain, offset=integer(-2, 2), dtype=dtype(FLOATS)),
    call("np.linalg.matmul np.linalg.outer np.matvec np.vecmat", summed, x1=plain, x2=partner("x1", special=False)),
    call("np.linalg.tensordot", summed, x1=square, x2=square, axes=constant(integer(0, 2))),
    call("np.linalg.cross np.linalg.vecdot np.vecdot", summed, x1=matrices, x2=matrices, axis=axis("x1")),
    call("np.polyadd np.polysub np.polymul", summed, a1=vector, a2=vector),
    call("np.polydiv", several_parts, u=points, v=generic((1,), (3,), (7,))),
    call("np.polyder", summed, p=vector, m=constant(integer(-1, 3))),
    call("np.polyint", summed, p=vector, m=constant(integer(-1, 3)), k=one_of(1, [1, 2])),
    call("np.vander", summed, x=vector, N=integer(0, 4), increasing=flag),
    call("np.poly", solved, seq_of_zeros=one_of(vector, square)),
    call("np.roots", solved, p=generic((1,), (2,), (5,))),
    call("np.polyfit", several_parts, **fitting, full=constant(flag), cov=constant(one_of(False, True, "unscaled"))),
    call("np.poly1d", Rules(SOLVED, observe="(({}) * 2 + 1).deriv()(0.5)"), c_or_r=points, r=constant(flag)),
    call(f"{rising}polyadd {rising}polysub {rising}polymul", summed, c1=vector, c2=vector),
    call(f"{rising}polyder", summed, c=points, m=integer(0, 7)),
    call(f"{rising}polyfit", solved, **fitting, full=constant(one_of(False))),
    call(f"{rising}polyfromroots", solved, roots=points),
    call(f"{rising}polyroots", solved, c=generic((1,), (2,), (5,))),
    call(f"{rising}polyval", solved, x=plain, c=generic((3,), (3, 2)), tensor=constant(flag)),
    call(f"{rising}polyvander", summed, x=vector, deg=integer(0, 3)),
    call(series("gauss"), several_parts, deg=integer(0, 30)),
    call(series("val"), solved, x=generic((), (4,)), c=generic((1,), (3,), (3, 2))),
    call(series("vander"), solved, x=generic((4,)), deg=integer(0, 3)),
    call(series("fit"), solved, x=generic((9,)), y=generic((9,), (9, 2)), deg=integer(0, 2)),
    call("np.bartlett np.blackman", summed, M=integer(-1, 9)),
    call("np.kaiser", summed, M=integer(0, 9), beta=one_of(0, 5.0)),
    call("np.i0", summed, x=plain),
    call(
        "np.geomspace",
        summed,
        start=operand(within=(1, 9), special=False),
        stop=partner("start", within=(1, 9), special=False),
        num=integer(0, 5),
        endpoint=flag,
        dtype=dtype(FLOATS),
        axis=integer(-1, 0),
    ),
    call("np.cumulative_sum np.cumulative_prod", summed, x=plain, **cumulated, include_initial=flag),
    call("np.nancumsum np.nancumprod", summed, a=with_nan, **cumulated | {"axis": axis("a", none=True)}),
    call(
        "np.nanprod",
        summed,
        a=with_nan,
        axis=axes("a"),
        dtype=nothing,
        out=nothing,
        keepdims=flag,
        initial=one_of(2),
        where=one_of(True),
    ),
    call("np.ediff1d", summed, ary=plain, to_end=plain, to_begin=plain),
    call(
        "np.unwrap", summed, p=operand(WIDE, special=False), discont=one_of(4), axis=axis("p"), period=one_of(4, 5, 2.5)
    ),
    call("np.nanmedian", summed, a=with_nan, **quantiles),
    call(
        "np.nanquantile np.nanpercentile",
        summed,
        a=with_nan,
        q=one_of(0.3, [0.1, 1.0]),
        method=one_of("lower"),
        **quantiles,
    ),
    code("np.partition({a}, {k})[..., {k}]", exact, a=plain, k=integer(-2, 2)),
    code(
        "np.take_along_axis({a}, {a}.argpartition({k}), -1)[..., {k}]", exact, a=array(special=False), k=integer(-2, 2)
    ),
    call("np.unique_all np.unique_counts np.unique_inverse", exact, x=plain),
    call("np.var np.std", summed, a=plain, ddof=integer(0, 1), correction=always(integer(0, 2))),
    call("np.isin", exact, element=plain, test_elements=plain, kind=always(one_of("sort", "table"))),
    call("np.eye", exact, N=integer(0, 3), M=integer(0, 3), order=always(one_of("C", "F"))),
    call(
        "ufunc.reduceat",
        summed,
        function=one_of(Source("np.add"), Source("np.maximum")),
        array=plain,
        indices=several(integer(0, 2)),
        axis=axis("array"),
        dtype=dtype(WIDE[2:]),
    ),
    call("np.setxor1d", exact, ar1=plain, ar2=plain, assume_unique=flag),
    call(
        "np.histogram_bin_edges",
        summed,
        a=operand(ALL[1:], special=False, within=(-9, 9)),
        bins=one_of(3, "auto", "fd", "scott", "rice", "sturges", "sqrt", "doane"),
        range=one_of((-2, 5)),
        weights=nothing,
    ),
    call(
        "np.histogram2d",
        several_parts,
        x=points,
        y=points,
        bins=one_of(2, (2, 3), [-1.0, 0.0, 2.0]),
        range=one_of(((-1, 1), (-2, 2))),
        density=flag,
        weights=array(FLOATS, shape=same_shape("x"), within=(1, 2), special=False),
    ),
    call(
        "np.histogramdd",
        Rules(SUMMED, observe="({})[0].copy()", weight=0.5),
        sample=constant(generic((5, 2))),
        bins=always(one_of(2, (2, 3))),
        range=nothing,
        density=flag,
        weights=nothing,
    ),
]
