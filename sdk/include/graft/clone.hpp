// Copies a function's applications to another place.
#pragma once

#include <unordered_map>

#include "builder.hpp"

namespace graft {

/// Copies the body of `source` to the builder with the arguments for its parameters, and returns the result.
/// Copies keep their types and, where they have one, their location.
inline Node inline_body(const Builder& builder, Function source, const Nodes& arguments) {
  std::unordered_map<Node, Node> copies;
  const auto copy_of = [&](Node node) { return node.is_constant() ? node : copies.at(node); };
  for (size_t i = 0; i < source.parameters().size(); ++i) copies.emplace(source.parameter(i), arguments.at(i));
  for (const Node node : source.body()) {
    Nodes operands = node.operands();
    for (Node& operand : operands) operand = copy_of(operand);
    copies.emplace(node, builder.clone(node, operands));
  }
  return copy_of(source.result());
}

/// Builds the expansion of an operation in place, so that its result has a type at once.
inline Node expand_here(const Builder& builder, Op op, const Nodes& operands, Attr attrs = {}) {
  Application application{op, attrs};
  for (const Node operand : operands) application.operands.push_back(operand.type());
  const Function expansion = builder.module().expand(application);
  const Node result = inline_body(builder, expansion, operands);
  builder.module().erase({expansion});
  return result;
}

}  // namespace graft
