// Factorizations of matrices, as LAPACK makes them for NumPy. The plugin linalg_ops defines these operations.
//
// The operand is an f64 stack of matrices, in its last two axes. With `complex` it has one more axis, for the real and
// the imaginary part, and so have the results that are complex. Each operation gives a tuple, with None for what is not
// asked for. Where LAPACK does not converge, or cannot take an infinity or a NaN, all results of that matrix are NaN.
#pragma once

#include "../declaration.hpp"
#include "../strides.hpp"

#define GRAFT_LINALG_OP(name, ...) GRAFT_NAMED_OP(name, "np.linalg." #name, __VA_ARGS__)

namespace graft::ops::linalg {

GRAFT_LINALG_OP(eigh, "Of a Hermitian matrix, by one triangle: the eigenvalues, ascending, and the vectors as columns.",
                (a), (complex, or_else(false)), (vectors, or_else(true)), (upper, or_else(false)));
GRAFT_LINALG_OP(eig, "The eigenvalues, and the eigenvectors as columns. Both are always complex.", (a),
                (complex, or_else(false)), (vectors, or_else(true)));
GRAFT_LINALG_OP(svd, "The singular values s, descending, and u and vh of a = u diag(s) vh. `full` makes those square.",
                (a), (complex, or_else(false)), (vectors, or_else(true)), (full, or_else(false)));
GRAFT_LINALG_OP(qr, "q with orthonormal columns and the triangle r of a = q r. `full` makes q square.", (a),
                (complex, or_else(false)), (full, or_else(false)));

// This one takes single matrices, with the parts apart, and does not use LAPACK.

GRAFT_LINALG_OP(solve_complex,
                "The parts of the x with a x = b, and whether no pivot was zero. If one was, x is all zeros.",
                (a_real, a_imag, b_real, b_imag));

/// For the kernels of solve_complex: checks the sizes, and makes the result. Returns the parts of x, to be filled.
inline std::pair<TensorView, TensorView> begin_solution(Launch& launch) {
  const Sizes a = launch.tensor(0).dims;
  const Sizes b = launch.tensor(2).dims;
  if (a[0] != a[1] || a[0] != b[0] || !same_sizes(a, launch.tensor(1).dims) || !same_sizes(b, launch.tensor(3).dims))
    raise_error("ValueError", "solve: the operands differ in their core dimension");
  const GraftValue tuple = launch.hold(launch.new_tuple(3));
  const std::span<GraftValue> items = elements_of(tuple);
  items[0] = launch.new_tensor(DType::F64, b);
  items[1] = launch.new_tensor(DType::F64, b);
  items[2] = launch.new_tensor(DType::Bool, {});
  launch.set_result(retain(tuple));
  return {TensorView(items[0]), TensorView(items[1])};
}

inline void end_solution(const Launch& launch, bool is_regular) {
  const std::span<GraftValue> items = elements_of(launch.raw().result);
  *TensorView(items[2]).as<bool>() = is_regular;
  for (size_t part = 0; part < 2 && !is_regular; ++part)
    std::fill_n(TensorView(items[part]).as<double>(), TensorView(items[part]).count(), 0.0);
}

}  // namespace graft::ops::linalg
