// Branches and loops for the importer and for lowerings. What they build is untyped, so that the specializer decides
// which parts are live and which ranks they have.
#pragma once

#include <graft/builder.hpp>

namespace graft::onnx {

/// Fills a function from its parameters, and returns its result.
using Body = std::function<Node(const Builder&, const Nodes& parameters)>;

/// A function with untyped parameters.
Function build_function(const Builder& outer, std::string_view name, size_t parameter_count, const Body& body);

/// Calls one of two new functions with the arguments, by a Python bool.
Node build_branch(const Builder& outer, Node condition, const Nodes& arguments, const Body& if_true,
                  const Body& if_false);

/// `for (count = 0; test(count, state); ++count) state = step(count, state); return finish(state);`
struct LoopParts {
  std::function<Node(const Builder&, Node count, const Nodes& state)> test;
  std::function<Nodes(const Builder&, Node count, const Nodes& state)> step;
  Body finish;
};

/// Functions are closed, so the state must hold all that the parts use, constants aside.
Node build_loop(const Builder& outer, const Nodes& initial, const LoopParts& parts);

/// A new list of `item(builder, i, values)` for each i below `count`.
Node build_list(const Builder& outer, Node count, const Nodes& values,
                const std::function<Node(const Builder&, Node, const Nodes&)>& item);

/// The items of a list along a new first axis. If there is none, `example` gives their shape.
Node stacked_steps(const Builder& outer, Node list, Node example);

/// Applies the table's row of that name to values that may be untyped.
Node untyped_onnx(const Builder& builder, std::string_view name, const Nodes& inputs, const Entries& attrs = {});

/// The `count` items of a tuple.
Nodes unpack(const Builder& builder, Node tuple, size_t count);

/// The outputs of an untyped node, which gives a tuple if it has several.
Nodes outputs_of(const Builder& builder, Node result, size_t count);

inline Nodes joined(Nodes first, const Nodes& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline Nodes part_of(const Nodes& nodes, size_t start, size_t count) {
  const auto part = std::span(nodes).subspan(start, count);
  return {part.begin(), part.end()};
}

}  // namespace graft::onnx
