// Plain Gaussian elimination, with the largest pivot of each column.
#include "systems.hpp"

#include <graft/ops/linalg.hpp>

#include "factorizations.hpp"

namespace graft::linalg {
namespace {

Type infer_solution(Application& application) {
  for (const Type part : application.operands) {
    if (!part.is_tensor() || part.dtype() != DType::F64 || part.rank() != 2)
      type_error(text("'", ops::linalg::solve_complex, "' takes f64 matrices, not ", part));
  }
  const Module module = application.module();
  const Type part = module.tensor_type(DType::F64, application.operand(2).shape());
  application.may_fail();
  return module.tuple_type({part, part, module.tensor_type(DType::Bool, Dims{})});
}

using Rows = std::vector<std::vector<Complex>>;

/// Each row of a, followed by that of b.
Rows joined_rows(Launch& launch) {
  Rows rows(static_cast<size_t>(launch.tensor(0).dims[0]));
  for (const size_t input : {0, 2}) {
    const TensorView real = launch.contiguous(input);
    const TensorView imag = launch.contiguous(input + 1);
    for (int64_t i = 0; i < real.count(); ++i)
      rows[static_cast<size_t>(i / real.dims[1])].emplace_back(real.as<double>()[i], imag.as<double>()[i]);
  }
  return rows;
}

/// Leaves the solution in the place of b.
bool eliminate(const Launch& launch, Rows& rows) {
  const size_t size = rows.size();
  const auto subtract = [&](size_t row, Complex factor, size_t other, size_t first) {
    for (size_t column = first; column < rows[row].size(); ++column) rows[row][column] -= factor * rows[other][column];
  };
  for (size_t k = 0; k < size; ++k) {
    launch.poll();
    const auto weight = [k](const auto& row) { return std::abs(row[k].real()) + std::abs(row[k].imag()); };
    std::swap(rows[k], *std::ranges::max_element(std::span(rows).subspan(k), {}, weight));
    if (rows[k][k] == 0.0) return false;
    const Complex scale = 1.0 / rows[k][k];
    for (size_t row = k + 1; row < size; ++row) subtract(row, rows[row][k] * scale, k, k + 1);
  }
  for (size_t k = size; k-- > 0;) {
    launch.poll();
    for (size_t later = size - 1; later > k; --later) subtract(k, rows[k][later], later, size);
    const Complex scale = 1.0 / rows[k][k];
    for (Complex& element : std::span(rows[k]).subspan(size)) element *= scale;
  }
  return true;
}

void run_solve_complex(Launch& launch) {
  const auto [real, imag] = ops::linalg::begin_solution(launch);
  Rows rows = joined_rows(launch);
  const bool is_regular = eliminate(launch, rows);
  int64_t next = 0;
  for (const std::vector<Complex>& row : rows) {
    for (const Complex element : std::span(row).subspan(rows.size())) {
      real.as<double>()[next] = element.real();
      imag.as<double>()[next++] = element.imag();
    }
  }
  ops::linalg::end_solution(launch, is_regular);
}

}  // namespace

void add_systems(const Plugin& plugin) {
  plugin.add_op(ops::linalg::solve_complex, {.infer = infer_solution});
  Backend(plugin, "reference").add_kernel({.operation = ops::linalg::solve_complex, .run = run_solve_complex});
}

}  // namespace graft::linalg
