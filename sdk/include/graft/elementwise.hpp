// Defines an elementwise operation by a formula. With that alone it folds, fuses, is vectorized and runs on devices.
//
//   GRAFT_NAMED_OP(cube, "my_ops.cube", "x to the third power.", (x));
//   add_elementwise(plugin, cube, [](const Terms& operands, const Application&) {
//     const Term& x = operands[cube.x];
//     return x * x * x;
//   });
#pragma once

#include "ops/tensor.hpp"
#include "plugin.hpp"
#include "term.hpp"

namespace graft {
namespace detail {

/// The operands in one element type. A Python number takes the type of the floats beside it, as in NumPy.
inline Terms in_common_dtype(const Builder& builder, const Nodes& operands, std::string_view op) {
  const auto weight = [](Node operand) {
    return std::pair(!operand.type().is(Kind::Number), is_float(operand.type().dtype()));
  };
  const Type decisive = std::ranges::max(operands, {}, weight).type();
  Terms terms;
  for (const Node operand : operands) {
    const Type type = operand.type();
    if (!type.is_numeric()) type_error(text("'", op, "' expects numbers or arrays, got ", type));
    if (type.dtype() != decisive.dtype() && !(type.is(Kind::Number) && is_float(decisive.dtype()))) {
      type_error(text("'", op, "' expects one element type, got ", decisive, " and ", type));
    }
    terms.push_back(Term(builder, operand).cast(decisive.dtype()));
  }
  return terms;
}

}  // namespace detail

using ElementwiseFormula = std::function<Term(const Terms& operands, const Application&)>;

/// The specializer puts the formula in the place of each application, so the formula also decides the result's type.
inline void add_elementwise(const Plugin& plugin, const OpDeclaration& op, ElementwiseFormula formula) {
  auto expand = [compute = std::move(formula)](const Builder& builder, const Nodes& operands,
                                               const Application& application) {
    if (operands.empty()) type_error(text("'", application.op.name(), "' needs an operand"));
    const Node result = compute(detail::in_common_dtype(builder, operands, application.op.name()), application);
    // The result is a new array, even if the formula only picks an operand.
    return result.is_parameter() && result.type().is_tensor() ? builder.apply(ops::copy, {result}) : result;
  };
  plugin.add_op(op, {.expand = std::move(expand)});
}

}  // namespace graft
