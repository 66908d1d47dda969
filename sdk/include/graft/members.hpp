// Converts the value of a union, member by member.
#pragma once

#include "builder.hpp"

namespace graft {

/// Branches on the member that the value holds, and gives what `convert(builder, member's value)` builds for it. That
/// has no effects and the type `result`, and stands in a function of its own.
template <class Convert>
Node map_members(const Builder& builder, Node value, Type result, const Convert& convert) {
  const Module module = builder.module();
  const Type whole = value.type();
  if (!whole.is(Kind::Union)) return convert(builder, value);
  Nodes choices{builder.apply(ops::which, {value}, {{ops::which.type, module.tuple_type(whole.children())}})};
  for (const Type member : whole.children()) {
    const Function function = module.create_function("case");
    const Builder inner(function, builder.location());
    inner.finish(
        convert(inner, inner.apply(ops::narrow, {function.add_parameter(whole)}, {{ops::narrow.type, member}})));
    function.set_result_type(result);
    function.set_effects({});
    choices.push_back(function.value());
  }
  const Node callee = builder.apply(ops::switch_, choices);
  callee.set_effects({});
  return builder.create(ops::call, {callee, value}, {}, result);
}

}  // namespace graft
