// The derivatives of the factorizations that LAPACK makes. They hold where the eigenvalues or singular values differ.
#include <graft/ops/linalg.hpp>

#include "phases.hpp"

namespace graft::gradients {
namespace {

Term transposed(const Term& x) { return x.move_axis(x.rank() - 1, x.rank() - 2); }
Term result_item(const Derivative& d, int64_t index) { return d.result().term(d.builder().item(d.result(), index)); }

/// Compares the row and the column of each element of a square matrix.
Term compare_positions(const Term& matrix, const OpName& comparison) {
  const Term positions = matrix.iota(matrix.dim(-1));
  return positions.expand_dims({1}).apply(comparison, {positions});
}

Term diagonal_of(const Term& matrix) {
  return matrix.where(compare_positions(matrix, ops::equal), 0.0).reduce("sum", {-1}, false);
}

/// 1 / (values[j] - values[i]), and zero on the diagonal.
Term inverse_gaps(const Term& values) {
  const Term gaps = values.expand_dims({-2}) - values.expand_dims({-1});
  const Term apart = compare_positions(gaps, ops::not_equal);
  return (1.0 / gaps.where(apart, 1.0)).where(apart, 0.0);
}

/// The same factorization with its vectors, which the derivative of the values needs too.
Term with_vectors(const Derivative& d) {
  const Node node = d.node();
  if (node.attr("complex").boolean(false)) refuse("a factorization of a complex matrix cannot be differentiated");
  const bool has_vectors = node.attr("vectors").boolean(true);
  if (has_vectors && node.attr("full").boolean(false) &&
      !same_dim(node.operand(0).type().dim(-1), node.operand(0).type().dim(-2)))
    refuse("only the reduced form of a factorization can be differentiated",
           "pass full_matrices=False or mode='reduced'");
  if (has_vectors) return d.result();
  return d.result().term(
      d.builder().apply(node.op(), node.operands(), node.attrs().with("vectors", true).with("full", Attr())));
}

Node of_eigh(const Derivative& d) {
  const Term all = with_vectors(d);
  const Term vectors = all.term(d.builder().item(all, 1));
  const Term given = d.tangent(0);
  const Term symmetric = given.where(
      compare_positions(d.operand(0), ops::linalg::eigh.upper(d.node()) ? OpName(ops::less) : OpName(ops::greater)),
      transposed(given));
  const Term turned = transposed(vectors).matmul(symmetric).matmul(vectors);
  if (all.node() != d.node()) return d.builder().tuple({diagonal_of(turned), d.builder().none()});
  return d.builder().tuple(
      {diagonal_of(turned), vectors.matmul(Derivative::scale(turned, inverse_gaps(result_item(d, 0))))});
}

Node of_svd(const Derivative& d) {
  const Term all = with_vectors(d);
  const auto [s, u, vh] = std::tuple(all.term(d.builder().item(all, 0)), all.term(d.builder().item(all, 1)),
                                     all.term(d.builder().item(all, 2)));
  const Term given = d.tangent(0);
  const Term turned = transposed(u).matmul(given).matmul(transposed(vh));
  if (all.node() != d.node()) return d.builder().tuple({diagonal_of(turned), d.builder().none(), d.builder().none()});
  const Term gaps = inverse_gaps(s * s);
  const Term by_column = turned * s.expand_dims({-2});
  const Term by_row = turned * s.expand_dims({-1});
  // The last terms are the parts that leave the span of the vectors, which only a matrix that is not square has.
  const Term du = u.matmul(Derivative::scale(by_column + transposed(by_column), gaps)) +
                  Derivative::scale(given.matmul(transposed(vh)) - u.matmul(turned), 1.0 / s.expand_dims({-2}));
  const Term dvh = transposed(Derivative::scale(by_row + transposed(by_row), gaps)).matmul(vh) +
                   Derivative::scale(transposed(u).matmul(given) - turned.matmul(vh), 1.0 / s.expand_dims({-1}));
  return d.builder().tuple({diagonal_of(turned), du, dvh});
}

Node of_qr(const Derivative& d) {
  with_vectors(d);
  const Term q = result_item(d, 0);
  const Term any_r = result_item(d, 1);
  const Term r =
      any_r.checked(any_r.dim(-1).equals(any_r.dim(-2)), "the derivative of qr needs at least as many rows as columns");
  const Term parts = r.apply(ops::linalg::svd);
  const auto part = [&](int64_t index) { return r.term(d.builder().item(parts, index)); };
  const Term inverse = (transposed(part(2)) / part(0).expand_dims({-2})).matmul(transposed(part(1)));
  const Term solved = d.tangent(0).matmul(inverse);
  const Term turned = transposed(q).matmul(solved);
  const Term lower = turned.where(compare_positions(r, ops::greater), 0.0);
  const Term upper = turned - lower + transposed(lower);
  return d.builder().tuple({solved - q.matmul(upper), upper.matmul(r)});
}

/// dx = inverse(a) (db - da x)
Node of_complex_solution(const Derivative& d) {
  const Term a = d.operand(0);
  const Term zeros = a.where(compare_positions(a, ops::less), 0.0).where(compare_positions(a, ops::greater), 0.0);
  const Term identity = zeros.where(compare_positions(a, ops::not_equal), 1.0);
  const Node inverse = d.builder().apply(ops::linalg::solve_complex, {a, d.operand(1), identity, zeros});
  const auto [p, q] = std::pair(a.term(d.builder().item(inverse, 0)), a.term(d.builder().item(inverse, 1)));
  const auto [x, y] = std::pair(result_item(d, 0), result_item(d, 1));
  const Term real = d.tangent(2) - d.tangent(0).matmul(x) + d.tangent(1).matmul(y);
  const Term imag = d.tangent(3) - d.tangent(0).matmul(y) - d.tangent(1).matmul(x);
  return d.builder().tuple({p.matmul(real) - q.matmul(imag), p.matmul(imag) + q.matmul(real), d.builder().none()});
}

}  // namespace

void add_factorization_rules(const Plugin& plugin) {
  add_derivative(plugin, ops::linalg::eigh, of_eigh);
  add_derivative(plugin, ops::linalg::svd, of_svd);
  add_derivative(plugin, ops::linalg::qr, of_qr);
  add_derivative(plugin, ops::linalg::solve_complex, of_complex_solution);
}

}  // namespace graft::gradients
