// The nodes that hold graphs. Those become untyped functions that take what they capture as arguments, so
// the specializer never looks into a branch that cannot run, and results of different ranks meet as a union.
#include <graft/ops.hpp>

#include "../ops/flow.hpp"
#include "importer.hpp"

namespace graft::onnx {
namespace {

/// A graph attribute with the values that it takes from the enclosing graph.
class Closure {
 public:
  Closure(const ControlNode& control, Name attribute)
      : scope_(control.scope), frame_(scope_.frame()), graph_(find(control.node, attribute)) {
    frame_.guarded = frame_.guarded || control.node.type == "If";
    for (const Name name : scope_.source().flow.free_names(graph_)) {
      const Node value = scope_.value_of(name);
      if (value.is_constant()) {
        constants_[name] = value;
      } else {
        names_.push_back(name);
        captured_.push_back(value);
      }
    }
    owns_sequences_ =
        frame_.ownership != nullptr ||
        (control.node.type == "Loop" && edits_sequences(scope_.source().catalog, scope_.source().flow, control.node));
    // A branch runs at most once, so it can take over what nothing uses after the If.
    for (const Node value : captured_) {
      moved_.push_back(control.node.type == "If" && owns_sequences_ && frame_.ownership->may_move(value, captured_));
    }
  }

  const Graph& graph() const { return graph_; }
  const Nodes& captured() const { return captured_; }

  /// The first values of what a Loop carries. A body that edits sequences in place needs them for itself.
  Nodes handed_over(const Builder& builder, const Nodes& carried) const {
    if (frame_.ownership != nullptr) return frame_.ownership->moved_or_copied(builder, carried, captured_);
    if (!owns_sequences_) return carried;
    Ownership outside;
    outside.borrow(carried);
    return outside.moved_or_copied(builder, carried);
  }

  /// Builds the graph in a function where `captured` stands for the captured values.
  Nodes run(const Builder& builder, const Nodes& inputs, const Nodes& captured) const {
    const std::vector<Declaration>& parameters = graph_.inputs;
    const auto has_initializer = [&](const Declaration& parameter) {
      return std::any_of(graph_.initializers.begin(), graph_.initializers.end(),
                         [&](const StoredTensor& tensor) { return tensor.name == parameter.name; });
    };
    if (inputs.size() > parameters.size() ||
        !std::all_of(parameters.begin() + std::ssize(inputs), parameters.end(), has_initializer)) {
      refuse(text("the graph '", graph_.name, "' takes ", parameters.size(), " inputs, but it gets ", inputs.size()));
    }
    Bindings bindings = constants_;
    for (size_t i = 0; i < names_.size(); ++i) bindings[names_[i]] = captured[i];
    for (size_t i = 0; i < inputs.size(); ++i) bindings[parameters[i].name] = inputs[i];
    if (!owns_sequences_) return Importer(scope_.source(), frame_, graph_, std::move(bindings)).run(builder);
    Ownership ownership;
    for (size_t i = 0; i < names_.size(); ++i) {
      if (!moved_[i]) ownership.borrow({captured[i]});
    }
    Frame frame = frame_;
    frame.ownership = &ownership;
    const Nodes outputs = Importer(scope_.source(), frame, graph_, std::move(bindings)).run(builder);
    return ownership.moved_or_copied(builder, outputs);
  }

  /// How many outputs follow the first `leading` ones.
  size_t outputs_after(size_t leading) const {
    if (graph_.outputs.size() < leading) {
      refuse(text("the graph '", graph_.name, "' needs at least ", leading, " outputs, but it has ",
                  graph_.outputs.size()));
    }
    return graph_.outputs.size() - leading;
  }

 private:
  static const Graph& find(const GraphNode& node, Name name) {
    for (const Attribute& attribute : node.attributes) {
      if (attribute.name != name) continue;
      if (attribute.graph) return *attribute.graph;
      if (!attribute.reference.empty()) refuse("a graph cannot be passed to a function as an attribute");
    }
    refuse(text("the graph '", name, "' is missing"));
  }

  Importer& scope_;
  Frame frame_;
  const Graph& graph_;
  Bindings constants_;
  Names names_;
  Nodes captured_;
  bool owns_sequences_ = false;  // see ownership.hpp
  std::vector<bool> moved_;      // for each captured value
};

Nodes raw_inputs(const Operation& op, size_t first) {
  Nodes inputs;
  for (size_t i = first; i < op.input_count(); ++i) inputs.push_back(op.raw_input(i));
  return inputs;
}

Nodes after(const Nodes& nodes, size_t count) { return part_of(nodes, count, nodes.size() - count); }

Nodes settled(const Builder& builder, Nodes values, bool in_loop) {
  for (Node& value : values) value = untyped_onnx(builder, "settle", {value}, {{"loop", in_loop}});
  return values;
}

Nodes import_if(const ControlNode& control) {
  const Operation& op = control.op;
  const Closure if_true(control, "then_branch");
  const Closure if_false(control, "else_branch");
  const size_t count = if_true.graph().outputs.size();
  if (if_false.graph().outputs.size() != count) refuse("the branches differ in their number of outputs");
  const auto body = [](const Closure& branch, size_t first) {
    return [&branch, first](const Builder& builder, const Nodes& captured) {
      return builder.untyped(ops::tuple, settled(builder, branch.run(builder, {}, after(captured, first)), false));
    };
  };
  const Node condition = untyped_onnx(op, "truth", {op.raw_input(0)});
  const Nodes captured = joined(if_true.captured(), if_false.captured());
  return unpack(op, build_branch(op, condition, captured, body(if_true, 0), body(if_false, if_true.captured().size())),
                count);
}

/// A loop that carries some values and collects others.
struct Iteration {
  Node limit;      ///< A Python int, or none.
  Node condition;  ///< A Python bool, or none. If there is one, each step returns the next one first.
  Nodes carried;
  Nodes fixed;
  size_t collected = 0;
  /// Returns the next carried values, and then those to collect.
  std::function<Nodes(const Builder&, Node count, const Nodes& carried, const Nodes& fixed)> step;
};

/// Returns the last carried values, and then a list for each collected one.
Nodes iterate(const Builder& outer, const Iteration& loop) {
  Nodes lists;
  for (size_t i = 0; i < loop.collected; ++i) lists.push_back(outer.untyped(ops::list, {}));
  // The state is: the condition, the carried values, the limit, the lists, the fixed values.
  const size_t carried = loop.carried.size();
  const auto test = [&](const Builder& builder, Node count, const Nodes& state) {
    return loop.limit
               ? builder.untyped(ops::bit_and, {state[0], builder.untyped(ops::less, {count, state[carried + 1]})})
               : state[0];
  };
  const auto step = [&](const Builder& builder, Node count, const Nodes& state) {
    Nodes results = loop.step(builder, count, part_of(state, 1, carried), after(state, carried + 2 + lists.size()));
    if (!loop.condition) results.insert(results.begin(), state[0]);
    for (size_t i = 0; i < lists.size(); ++i) {
      builder.untyped(ops::list_append,
                      {state[carried + 2 + i], untyped_onnx(builder, "tensor", {results[carried + 1 + i]})});
    }
    return joined(joined({results[0]}, settled(builder, part_of(results, 1, carried), true)),
                  after(state, carried + 1));
  };
  const auto finish = [&](const Builder& builder, const Nodes& state) {
    return builder.untyped(ops::tuple, part_of(state, 1, carried));
  };
  Nodes initial = joined({loop.condition ? loop.condition : outer.boolean(true)}, settled(outer, loop.carried, true));
  initial.push_back(loop.limit ? loop.limit : outer.none());
  return joined(
      unpack(outer, build_loop(outer, joined(joined(initial, lists), loop.fixed), {test, step, finish}), carried),
      lists);
}

/// Absent unless the element type and the rank are declared.
Attr declared_type(Module module, const Declaration& declaration) {
  if (!declaration.shape || declaration.element <= 0 || declaration.element >= std::ssize(k_dtypes)) return {};
  const auto dtype = static_cast<DType>(declaration.element);
  Dims dims;
  for (const Dimension& dimension : *declaration.shape) dims.push_back(std::max(dimension.size, k_unknown_dim));
  return size_of(dtype) != 0 ? module.literal(module.tensor_type(dtype, dims)) : Attr();
}

Node stacked(const Builder& builder, Node list, const Declaration& item, int64_t axis = 0, bool reverse = false) {
  return untyped_onnx(builder, "stack_steps", {list},
                      {{"axis", axis}, {"reverse", reverse}, {"declared", declared_type(builder.module(), item)}});
}

/// The count and the condition of a Loop are scalars, unless its body declares them with one axis.
Node as_declared(const Builder& builder, Node scalar, const Graph& body, size_t input) {
  const bool vector = input < body.inputs.size() && body.inputs[input].shape && body.inputs[input].shape->size() == 1;
  return vector ? untyped_onnx(builder, "Unsqueeze", {scalar, builder.integer(0)}) : scalar;
}

Nodes import_loop(const ControlNode& control) {
  const Operation& op = control.op;
  const Closure body(control, "body");
  Iteration loop{op.has(0) ? untyped_onnx(op, "integer", {op.raw_input(0)}) : Node(),
                 op.has(1) ? untyped_onnx(op, "truth", {op.raw_input(1)}) : op.boolean(true),
                 body.handed_over(op, raw_inputs(op, 2)), body.captured()};
  // With a count alone it is a `for` loop. With no count either, the standard gives it no end and so no result.
  if (!op.has(0) && !op.has(1)) {
    op.module().log(GRAFT_LOG_WARNING,
                    "a Loop has neither a count nor a condition input, so by the standard it never ends; graft ends it "
                    "when its body's condition is false. Give it the condition input `true` to ask for that");
  }
  const bool ignores_condition = op.has(0) && !op.has(1);
  loop.collected = body.outputs_after(1 + loop.carried.size());
  loop.step = [&](const Builder& builder, Node count, const Nodes& carried, const Nodes& captured) {
    // A step runs only while the condition is true.
    const Nodes leading{as_declared(builder, count, body.graph(), 0),
                        as_declared(builder, builder.boolean(true), body.graph(), 1)};
    Nodes results = body.run(builder, joined(leading, carried), captured);
    results[0] = ignores_condition ? builder.boolean(true) : untyped_onnx(builder, "truth", {results[0]});
    return results;
  };
  Nodes outputs = iterate(op, loop);
  for (size_t i = loop.carried.size(); i < outputs.size(); ++i)
    outputs[i] = stacked(op, outputs[i], body.graph().outputs[i + 1]);
  return outputs;
}

/// An attribute with one integer for each of `count` values, all 0 by default.
Dims one_for_each(const Operation& op, Name attribute, size_t count) {
  Dims values = op.attr(attribute) ? op.attr(attribute).integers() : Dims(count);
  if (values.size() != count)
    refuse(text("the attribute '", attribute, "' needs ", count, " values, but it has ", values.size()));
  return values;
}

/// A Scan over `inputs`, which are the state and then the scanned tensors.
Nodes scan(const Builder& outer, const Operation& op, const Closure& body, const Nodes& inputs, const Nodes& captured) {
  const auto scanned = static_cast<size_t>(op.required("num_scan_inputs").integer());
  if (scanned < 1 || scanned > inputs.size()) refuse("num_scan_inputs does not fit the number of inputs");
  const size_t carried = inputs.size() - scanned;
  const Dims axes = one_for_each(op, "scan_input_axes", scanned);
  const Dims backward = one_for_each(op, op.opset() < 9 ? "directions" : "scan_input_directions", scanned);
  Iteration loop{untyped_onnx(outer, "scan_length", after(inputs, carried), {{"axes", axes}}),
                 {},
                 part_of(inputs, 0, carried),
                 joined(after(inputs, carried), captured),
                 body.outputs_after(carried)};
  loop.step = [&](const Builder& builder, Node count, Nodes arguments, const Nodes& fixed) {
    for (size_t i = 0; i < scanned; ++i) {
      const Node position = backward[i] != 0 ? builder.untyped(ops::subtract, {builder.integer(-1), count}) : count;
      arguments.push_back(untyped_onnx(builder, "Gather", {fixed[i], position}, {{"axis", axes[i]}}));
    }
    return body.run(builder, arguments, after(fixed, scanned));
  };
  Nodes outputs = iterate(outer, loop);
  const Dims output_axes = one_for_each(op, "scan_output_axes", loop.collected);
  const Dims reverse = one_for_each(op, "scan_output_directions", loop.collected);
  for (size_t i = 0; i < loop.collected; ++i) {
    outputs[carried + i] =
        stacked(outer, outputs[carried + i], body.graph().outputs[carried + i], output_axes[i], reverse[i] != 0);
  }
  return outputs;
}

/// In opset 8 every input and output has a batch axis in front.
Nodes import_scan(const ControlNode& control) {
  const Operation& op = control.op;
  const Closure body(control, "body");
  if (op.opset() >= 9) return scan(op, op, body, raw_inputs(op, 0), body.captured());
  if (op.has(0)) refuse("the input sequence_lens of Scan is not supported", "convert the model to opset 9 or later");
  const Nodes inputs = raw_inputs(op, 1);
  Iteration batches{untyped_onnx(op, "scan_length", inputs, {{"axes", Dims(inputs.size())}}),
                    {},
                    {},
                    joined(inputs, body.captured()),
                    body.outputs_after(0)};
  batches.step = [&](const Builder& builder, Node count, const Nodes&, const Nodes& fixed) {
    Nodes items = part_of(fixed, 0, inputs.size());
    for (Node& item : items) item = untyped_onnx(builder, "Gather", {item, count});
    return scan(builder, op, body, items, after(fixed, inputs.size()));
  };
  Nodes outputs = iterate(op, batches);
  for (Node& output : outputs) output = stacked(op, output, {});
  return outputs;
}

Nodes import_sequence_map(const ControlNode& control) {
  const Operation& op = control.op;
  const Closure body(control, "body");
  const Nodes inputs = raw_inputs(op, 0);
  Iteration loop{
      untyped_onnx(op, "map_length", inputs), {}, {}, joined(inputs, body.captured()), body.outputs_after(0)};
  loop.step = [&](const Builder& builder, Node count, const Nodes&, const Nodes& fixed) {
    Nodes items = part_of(fixed, 0, inputs.size());
    for (Node& item : items) item = untyped_onnx(builder, "map_item", {item, count});
    return body.run(builder, items, after(fixed, inputs.size()));
  };
  return iterate(op, loop);
}

/// Attention whose scores and weights each pass through a graph, if the node has one.
Nodes import_flex_attention(const ControlNode& control) {
  const Operation& op = control.op;
  const auto modified = [&](Name name, Node value) {
    const auto is_named = [&](const Attribute& attribute) { return attribute.name == name; };
    if (std::none_of(control.node.attributes.begin(), control.node.attributes.end(), is_named)) return value;
    const Closure modifier(control, name);
    if (modifier.outputs_after(1) != 0) refuse(text("the graph '", name, "' must have one output"));
    const Node result = modifier.run(op, {value}, modifier.captured())[0];
    return untyped_onnx(op, "shaped_like", {result, value}, {{"guarded", op.attr("guarded")}});
  };
  const Entries attrs{{"scale", op.attr("scale")},
                      {"softmax_precision", op.attr("softmax_precision")},
                      {"guarded", op.attr("guarded")}};
  const Node scores = modified("score_mod", untyped_onnx(op, "flex_scores", op.all_inputs(), attrs));
  const Node weights = modified("prob_mod", untyped_onnx(op, "Softmax", {scores}));
  return {untyped_onnx(op, "flex_output", {weights, op.raw_input(2)}, attrs)};
}

}  // namespace

Nodes import_control(const ControlNode& control) {
  if (control.node.type == "FlexAttention") return import_flex_attention(control);
  if (control.node.type == "If") return import_if(control);
  if (control.node.type == "Loop") return import_loop(control);
  return control.node.type == "Scan" ? import_scan(control) : import_sequence_map(control);
}

void add_control_operations(Table& table) {
  table.add({"If", 1, "then_branch else_branch"}, nullptr);
  table.add({"Loop", 1, "body"}, nullptr);
  table.add({"Scan", 8,
             "body directions<9 num_scan_inputs scan_input_axes scan_input_directions>8 scan_output_axes "
             "scan_output_directions",
             "No `sequence_lens` in opset 8"},
            nullptr);
  table.add({"SequenceMap", 17, "body"}, nullptr);
  table.add({"ai.onnx.preview.FlexAttention", 1, "prob_mod scale score_mod softmax_precision"}, nullptr);
}

}  // namespace graft::onnx
