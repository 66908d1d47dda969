// Lets a program of another front end call a model, so that both compile into one. The file is read while compiling.
#include <graft/ops.hpp>
#include <graft/typing.hpp>

#include "../ops/flow.hpp"
#include "importer.hpp"
#include "string_inputs.hpp"

namespace graft::onnx {
namespace {

GRAFT_NAMED_OP(call_model, "onnx.call_model",
               "The names of a model's outputs, and their values, for its first inputs and for the inputs or weights "
               "of these names.",
               (path, first, names, values));
GRAFT_NAMED_OP(model_weights, "onnx.model_weights", "The names of a model's floating-point weights, and their values.",
               (path));
GRAFT_NAMED_OP(model_inputs, "onnx.model_inputs",
               "For each input that a model needs besides those of these names: its name, the number of its element "
               "type or 0, and its rank or -1.",
               (path, names));
GRAFT_NAMED_OP(as_input, "onnx.as_input",
               "The value, if it fits an item of `model_inputs`. So of a union, only the members that fit are left.",
               (value, input));

std::string_view known_text(Type type, std::string_view what) {
  if (!type.is(Kind::String) || !type.value()) refuse(text(what, " must be a constant string"));
  return type.value().string();
}

Node with_model(Type path_type, const std::function<Node(Source&, const Graph&)>& use) {
  const Module module = path_type.module();
  if (!module.attr("file_access"))
    refuse("the program loads a model, but the application has not allowed files",
           "set 'allow_files' in the compile options");
  Node result;
  read_source(module.literal(known_text(path_type, "the path of a model")),
              [&](Source& source, const Graph& graph) { result = use(source, graph); });
  return result;
}

bool is_stored(const Graph& graph, Name name) {
  return std::ranges::any_of(graph.initializers, [&](const StoredTensor& tensor) { return tensor.name == name; });
}

/// The input or the weight that each of `count` values is for.
std::vector<Name> match_names(const Graph& graph, Type keywords, size_t count) {
  std::vector<Name> required;
  for (const Declaration& input : graph.inputs) {
    if (!is_stored(graph, input.name)) required.push_back(input.name);
  }
  const size_t positional = count - keywords.children().size();
  if (positional > required.size()) type_error(text("the model takes ", required.size(), " inputs, not ", positional));
  std::vector<Name> names(required.begin(), required.begin() + static_cast<std::ptrdiff_t>(positional));
  for (const Type keyword : keywords.children()) {
    const Name name = known_text(keyword, "the name of a model's input");
    if (std::ranges::count(required, name) == 0 && !is_stored(graph, name))
      type_error(text("the model has no input or weight '", name, "'"));
    if (std::ranges::count(names, name) != 0) type_error(text("the input '", name, "' is given twice"));
    names.push_back(name);
  }
  return names;
}

/// An element type of 0 and a rank of -1 stand for any.
void check_array(Name name, int64_t element, int64_t rank, Type type) {
  if (!type.is_numeric()) type_error(text("the input '", name, "' must be an array, not ", type));
  if (element != 0 && type.dtype() != element_type_of(element))
    type_error(
        text("the input '", name, "' takes elements of type ", element_type_of(element), ", not ", type.dtype()));
  if (rank >= 0 && static_cast<size_t>(rank) != type.rank())
    type_error(text("the input '", name, "' takes ", rank, " axes, not ", type.rank()));
}

void check_input(const Declaration& input, Type type) {
  if (takes_strings(input)) return;
  if (!type.is_numeric() && (input.sequence || (input.optional && type.is(Kind::None)))) return;
  check_array(input.name, input.element, input.shape ? std::ssize(*input.shape) : -1, type);
}

/// Removes what computes outputs that the model does not use. The calling program would keep whatever may fail.
void prune(Function model) {
  Nodes body = model.body();
  for (const Node node : body) {
    if (!node.is(ops::item) || !node.operand(0).is(ops::tuple)) continue;
    const int64_t index = node.operand(1).type().integer().value_or(-1);
    if (index >= 0) node.replace(node.operand(0).operand(static_cast<size_t>(index)));
  }
  std::ranges::reverse(body);
  for (const Node node : body) {
    if (!node.exists() || node.use_count() > 0 || node.type().is(Kind::Never) || node.op().has(GRAFT_OP_CHECK))
      continue;
    const bool computes = node.is(ops::tuple) || !node.op().has(GRAFT_OP_STRUCTURAL);
    if (computes && (node.effects() - effect::fail - effect::unordered).empty()) node.erase();
  }
}

/// A model computes its shapes with tensors, which are folded only where no tensor can be written. So it is typed
/// alone.
Function typed_as_model(Function function) {
  const Module module = function.module();
  const std::array names = {"mutable_arrays", "reconsidered", "file_access", "unordered_failures"};
  const Attr before = module.attrs();
  const auto restore = [&] {
    for (const char* name : names) module.set_attr(name, before[name]);
  };
  module.set_attr("mutable_arrays", Attr());
  try {
    function = with_types(function);
  } catch (const Error&) {
    restore();
    throw;
  }
  restore();
  return function;
}

Node expand_call(const Builder& builder, const Nodes& operands, const Application& application) {
  const Module module = builder.module();
  Types types;
  Nodes call{Node()};
  for (const size_t group : {size_t{call_model.first}, size_t{call_model.values}}) {
    const Types own = application.operand(group).children();
    types.insert(types.end(), own.begin(), own.end());
    for (int64_t i = 0; i < std::ssize(own); ++i)
      call.push_back(builder.untyped(ops::item, {operands[group], builder.integer(i)}));
  }
  if (!application.operand(call_model.names).name().empty() || !application.operand(call_model.values).name().empty())
    refuse("the number of a model's inputs, and their names, must be known when compiling");
  return with_model(application.operand(call_model.path), [&](Source& source, const Graph& graph) {
    Function function = module.create_function("model");
    Bindings bindings;
    for (const Name name : match_names(graph, application.operand(call_model.names), types.size()))
      bindings[name] = function.add_parameter(types[function.parameters().size()].with_flag(GRAFT_TYPE_MUTABLE, false));
    for (const Declaration& input : graph.inputs) {
      if (bindings.contains(input.name)) {
        check_input(input, bindings[input.name].type());
      } else if (!is_stored(graph, input.name)) {
        if (!input.optional) type_error(text("the input '", input.name, "' is missing"));
        bindings[input.name] = builder.none();
      }
    }
    const Builder inner(function, module.location(source.path, 0, 0, module.literal("the outputs")));
    encode_string_inputs(inner, source, graph, bindings);
    Nodes outputs = Importer(source, {}, graph, std::move(bindings)).run(inner);
    Nodes names;
    for (size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = untyped_onnx(inner, "tensor", {outputs[i]});
      names.push_back(builder.string(graph.outputs[i].name));
    }
    inner.finish(inner.untyped(ops::tuple, outputs));
    function = typed_as_model(function);
    prune(function);
    call[0] = function.value();

    // The caller may write to an output, which then must not be an input or a weight.
    const Node results = builder.untyped(ops::call, call);
    const Node made = function.result();
    for (size_t i = 0; i < outputs.size(); ++i) {
      outputs[i] = builder.untyped(ops::item, {results, builder.integer(static_cast<int64_t>(i))});
      const bool is_new = made.is(ops::tuple) && made.operand(i).is_application() &&
                          !made.operand(i).op().has(GRAFT_OP_VIEW | GRAFT_OP_CHECK | GRAFT_OP_STRUCTURAL);
      const bool is_tensor = function.result_type().is(Kind::Tuple) && function.result_type().child(i).is_tensor();
      if (is_tensor && !is_new) outputs[i] = builder.untyped(ops::copy, {outputs[i]});
    }
    return builder.untyped(ops::tuple, {builder.tuple(names), builder.untyped(ops::tuple, outputs)});
  });
}

Node expand_weights(const Builder& builder, const Nodes& /*operands*/, const Application& application) {
  return with_model(application.operand(model_weights.path), [&](Source& source, const Graph& graph) {
    Importer importer(source, {}, graph, {});
    Nodes names;
    Nodes values;
    for (const StoredTensor& tensor : graph.initializers) {
      const Node weight = importer.value_of(tensor.name);
      if (!weight.type().is_tensor() || !is_float(weight.type().dtype())) continue;
      names.push_back(builder.string(tensor.name));
      values.push_back(builder.untyped(ops::copy, {weight}));
    }
    return builder.untyped(ops::tuple, {builder.tuple(names), builder.untyped(ops::tuple, values)});
  });
}

Node expand_inputs(const Builder& builder, const Nodes& /*operands*/, const Application& application) {
  return with_model(application.operand(model_inputs.path), [&](Source& /*source*/, const Graph& graph) {
    const Types named = application.operand(model_inputs.names).children();
    Nodes inputs;
    for (const Declaration& input : graph.inputs) {
      const auto is_this = [&](Type name) { return known_text(name, "the name of a model's input") == input.name; };
      if (is_stored(graph, input.name) || std::ranges::any_of(named, is_this)) continue;
      const bool is_plain = !input.sequence && !input.optional && !takes_strings(input);
      inputs.push_back(builder.tuple({builder.string(input.name), builder.integer(is_plain ? input.element : 0),
                                      builder.integer(is_plain && input.shape ? std::ssize(*input.shape) : -1)}));
    }
    return builder.tuple(inputs);
  });
}

Node expand_as_input(const Builder& /*builder*/, const Nodes& operands, const Application& application) {
  const Type input = application.operand(as_input.input);
  if (!input.is(Kind::Tuple) || input.children().size() != 3) refuse("'onnx.as_input' needs an input of a model");
  const int64_t element = input.child(1).integer().value_or(0);
  if (element != 0)
    check_array(known_text(input.child(0), "the name of a model's input"), element,
                input.child(2).integer().value_or(-1), application.operand(as_input.value));
  return operands[as_input.value];
}

}  // namespace

void add_model_calls(const Plugin& plugin) {
  plugin.add_op(call_model, {.expand = expand_call});
  plugin.add_op(model_inputs, {.expand = expand_inputs});
  plugin.add_op(as_input, {.expand = expand_as_input});
  plugin.add_op(model_weights, {.expand = expand_weights});
}

}  // namespace graft::onnx
