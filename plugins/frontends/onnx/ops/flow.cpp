// Builds branches and loops as functions and tail calls.
#include "flow.hpp"

#include <graft/ops.hpp>

#include "operation.hpp"

namespace graft::onnx {
namespace {

Function declare(Module module, std::string_view name, size_t parameter_count) {
  const Function function = module.create_function(name);
  for (size_t i = 0; i < parameter_count; ++i) function.add_parameter(module.any_type());
  return function;
}

Function define(Function function, Location location, const Body& body) {
  function.set_result(body(Builder(function, location), function.parameters()));
  return function;
}

Node call(const Builder& builder, Node callee, const Nodes& arguments) {
  return builder.untyped(ops::call, joined({callee}, arguments));
}

Node call_either(const Builder& builder, Node condition, Function if_true, Function if_false, const Nodes& arguments) {
  return call(builder, builder.untyped(ops::switch_, {condition, if_false.value(), if_true.value()}), arguments);
}

}  // namespace

Function build_function(const Builder& outer, std::string_view name, size_t parameter_count, const Body& body) {
  return define(declare(outer.module(), name, parameter_count), outer.location(), body);
}

Node build_branch(const Builder& outer, Node condition, const Nodes& arguments, const Body& if_true,
                  const Body& if_false) {
  const Function first = build_function(outer, "then", arguments.size(), if_true);
  const Function second = build_function(outer, "else", arguments.size(), if_false);
  return call_either(outer, condition, first, second, arguments);
}

Node build_loop(const Builder& outer, const Nodes& initial, const LoopParts& parts) {
  int64_t order = 0;
  const auto block = [&](std::string_view name) {
    const Function function = declare(outer.module(), name, initial.size() + 1);
    function.set_attr("block", ++order);
    return function;
  };
  const Function test = block("loop_test");
  const Function step = block("loop_step");
  const Function finish = block("loop_end");
  const auto state = [&](const Nodes& parameters) { return part_of(parameters, 1, initial.size()); };

  define(test, outer.location(), [&](const Builder& builder, const Nodes& parameters) {
    return call_either(builder, parts.test(builder, parameters[0], state(parameters)), step, finish, parameters);
  });
  define(step, outer.location(), [&](const Builder& builder, const Nodes& parameters) {
    const Nodes next = parts.step(builder, parameters[0], state(parameters));
    return call(builder, test.value(), joined({builder.untyped(ops::add, {parameters[0], builder.integer(1)})}, next));
  });
  define(finish, outer.location(),
         [&](const Builder& builder, const Nodes& parameters) { return parts.finish(builder, state(parameters)); });
  const Function loop =
      build_function(outer, "loop", initial.size(), [&](const Builder& builder, const Nodes& parameters) {
        return call(builder, test.value(), joined({builder.integer(0)}, parameters));
      });
  return call(outer, loop.value(), initial);
}

Node build_list(const Builder& outer, Node count, const Nodes& values,
                const std::function<Node(const Builder&, Node, const Nodes&)>& item) {
  const auto test = [](const Builder& builder, Node i, const Nodes& state) {
    return builder.untyped(ops::less, {i, state[1]});
  };
  const auto step = [&](const Builder& builder, Node i, const Nodes& state) {
    builder.untyped(ops::list_append, {state[0], item(builder, i, part_of(state, 2, values.size()))});
    return state;
  };
  const auto finish = [](const Builder&, const Nodes& state) { return state[0]; };
  return build_loop(outer, joined({outer.untyped(ops::list, {}), count}, values), {test, step, finish});
}

Node stacked_steps(const Builder& outer, Node list, Node example) {
  const auto stack = [](const Builder& builder, const Nodes& values) {
    return builder.untyped(ops::stack, {values[0], builder.integer(0)});
  };
  const auto nothing = [](const Builder& builder, const Nodes& values) {
    const Node zero = builder.integer(0);
    return builder.untyped(ops::slice,
                           {builder.untyped(ops::expand_dims, {values[1], zero}), zero, zero, zero, builder.none()});
  };
  const Node any = outer.untyped(ops::greater, {outer.untyped(ops::list_length, {list}), outer.integer(0)});
  return build_branch(outer, any, {list, example}, stack, nothing);
}

Nodes unpack(const Builder& builder, Node tuple, size_t count) {
  Nodes items;
  for (size_t i = 0; i < count; ++i)
    items.push_back(builder.untyped(ops::item, {tuple, builder.integer(static_cast<int64_t>(i))}));
  return items;
}

Nodes outputs_of(const Builder& builder, Node result, size_t count) {
  return count == 1 ? Nodes{result} : unpack(builder, result, count);
}

Node untyped_onnx(const Builder& builder, std::string_view name, const Nodes& inputs, const Entries& attrs) {
  Entries all = attrs;
  all.emplace_back("opset", k_newest_opset);
  return builder.untyped(text("onnx.", name), inputs, all);
}

}  // namespace graft::onnx
