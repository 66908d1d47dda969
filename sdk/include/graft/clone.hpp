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

/// A function with the parameters, the result type and the effects of `model`, and with no body yet.
inline Function function_like(Function model, std::string_view suffix) {
  const Function function = model.module().create_function(text(model.name(), suffix));
  for (const Node parameter : model.parameters()) function.add_parameter(parameter.type());
  function.set_result_type(model.result_type());
  function.set_effects(model.effects());
  return function;
}

/// The copy has none of the source's attributes, so it is no entry.
inline Function clone_function(Function source, std::string_view suffix) {
  const Function copy = function_like(source, suffix);
  copy.set_result(inline_body(Builder(copy), source, copy.parameters()));
  return copy;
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
