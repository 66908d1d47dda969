// Imports the nodes of a graph. Shape annotations are never trusted: the specializer infers all types.
#include "importer.hpp"

#include "../ops/flow.hpp"
#include "slices.hpp"

namespace graft::onnx {
namespace {

/// Without the optional outputs at the end that have no name.
size_t output_count(const GraphNode& node) {
  size_t count = node.outputs.size();
  while (count > 0 && node.outputs[count - 1].empty()) --count;
  return count;
}

/// Which input is the shape of the result.
std::optional<size_t> shape_input(const GraphNode& node) {
  if (node.type == "ConstantOfShape") return 0;
  return node.type == "Reshape" || node.type == "Expand" ? std::optional<size_t>(1) : std::nullopt;
}

template <class Item, class Convert>
Attr list_of(Module module, const std::vector<Item>& items, const Convert& convert) {
  std::vector<Attr> attrs;
  attrs.reserve(items.size());
  for (const Item& item : items) attrs.push_back(module.literal(convert(item)));
  return module.list(attrs);
}

}  // namespace

Importer::Importer(Source& source, Frame frame, const Graph& graph, Bindings bindings)
    : source_(source), frame_(frame), graph_(graph), bindings_(std::move(bindings)) {
  for (const StoredTensor& tensor : graph.initializers) initializers_[tensor.name] = &tensor;
}

Node Importer::value_of(Name name) {
  const Module module = source_.path.module();
  if (name.empty()) return module.constant(module.none_type());
  if (const auto bound = bindings_.find(name); bound != bindings_.end()) return bound->second;
  const auto stored = initializers_.find(name);
  if (stored == initializers_.end()) refuse(text("'", name, "' is no input, initializer or output of a node"));
  return bindings_[name] = module.constant(source_.storage.load(*stored->second));
}

/// DequantizeLinear looks only at the values of its integers, so for it narrow weights can be widened.
Node Importer::input_of(const GraphNode& node, Name name) {
  const auto stored = initializers_.find(name);
  if (node.type == "DequantizeLinear" && stored != initializers_.end() && !bindings_.contains(name)) {
    if (const Type widened = source_.storage.load_widened(*stored->second)) return widened.module().constant(widened);
  }
  return value_of(name);
}

Nodes Importer::run(const Builder& builder) {
  const Module module = builder.module();
  for (const GraphNode* node : source_.flow.order(graph_)) {
    module.poll();
    const Attr label = module.literal(text(label_of(*node), " (", node->type, ")"));
    const Location location = module.location(source_.path, 0, 0, label);
    try {
      const Nodes outputs = import_node(builder.at(location), *node);
      if (outputs.size() < output_count(*node)) {
        refuse(text("the node has ", output_count(*node), " outputs, but only ", outputs.size(), " are computed"));
      }
      for (size_t i = 0; i < output_count(*node); ++i) bindings_[node->outputs[i]] = outputs[i];
    } catch (Error& error) {
      error.location.id == 0 ? void(error.location = location) : error.callers.push_back(location);
      throw;
    }
  }
  Nodes outputs;
  for (const Declaration& output : graph_.outputs) outputs.push_back(value_of(output.name));
  return outputs;
}

Nodes Importer::import_node(const Builder& builder, const GraphNode& node) {
  const Module module = builder.module();
  const size_t count = output_count(node);
  Nodes inputs;
  for (const Name name : node.inputs) inputs.push_back(input_of(node, name));
  Attr attributes = attributes_of(node.attributes);

  if (const LocalFunction* function = source_.catalog.find_function(node)) {
    return inline_function(builder, *function, inputs, attributes);
  }
  if (const Op custom = source_.catalog.find_custom(node)) {
    for (Node& input : inputs) input = untyped_onnx(builder, "tensor", {input});
    return outputs_of(builder, builder.create(custom, inputs, attributes, module.any_type()), count);
  }
  const Table::Row& row = *source_.catalog.find_row(node);
  // As a constant it need not be passed to the graphs that capture it.
  if (node.type == "Constant" && attributes["value"]) return {module.constant(attributes["value"].type())};
  attributes = attributes.with("opset", source_.catalog.opset(node.domain, frame_.function));
  if (frame_.guarded) attributes = attributes.with("guarded", true);
  if (count > 1) attributes = attributes.with("outputs", count);
  if (!row.lower) return import_control({*this, node, Operation(builder, inputs, attributes)});
  if (const auto shape = shape_input(node); shape && *shape < inputs.size())
    inputs[*shape] = with_slice_lengths(builder, inputs[*shape]);
  const Op op = module.op(text("onnx.", row.signature.name));
  return outputs_of(builder, builder.create(op, inputs, attributes, module.any_type()), count);
}

Nodes Importer::inline_function(const Builder& builder, const LocalFunction& function, const Nodes& inputs,
                                Attr attributes) {
  const std::vector<Declaration>& parameters = function.graph.inputs;
  if (inputs.size() > parameters.size()) {
    refuse(text("the function takes ", parameters.size(), " inputs, but the node has ", inputs.size()));
  }
  Bindings bindings;
  for (size_t i = 0; i < parameters.size(); ++i)
    bindings[parameters[i].name] = i < inputs.size() ? inputs[i] : builder.none();
  for (const Attribute& fallback : function.defaults) {
    if (!attributes[fallback.name]) attributes = attributes.with(fallback.name, convert(fallback));
  }
  return Importer(source_, {&function, attributes, frame_.guarded}, function.graph, std::move(bindings)).run(builder);
}

Attr Importer::attributes_of(const std::vector<Attribute>& attributes) const {
  Entries entries;
  for (const Attribute& attribute : attributes) entries.emplace_back(attribute.name, convert(attribute));
  std::stable_sort(entries.begin(), entries.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  const auto twice = std::adjacent_find(entries.begin(), entries.end(),
                                        [](const auto& a, const auto& b) { return a.first == b.first; });
  if (twice != entries.end()) refuse(text("the attribute '", twice->first, "' is given twice"));
  return source_.path.module().dict(entries);
}

/// Graphs and types have no value in the IR. A scalar whose field is left out has the field's default.
Attr Importer::convert(const Attribute& attribute) const {
  using Sort = Attribute::Sort;
  const Module module = source_.path.module();
  if (!attribute.reference.empty()) return frame_.attributes[attribute.reference];
  switch (attribute.sort) {
    case Sort::Real: return module.literal(attribute.reals.empty() ? 0.0 : double{attribute.reals.back()});
    case Sort::Integer: return module.literal(attribute.integers.empty() ? 0 : attribute.integers.back());
    case Sort::String: return module.literal(attribute.strings.empty() ? Name() : attribute.strings.back());
    case Sort::Reals: return list_of(module, attribute.reals, [](float value) { return double{value}; });
    case Sort::Integers: return module.literal(attribute.integers);
    case Sort::Strings: return list_of(module, attribute.strings, [](Name value) { return value; });
    case Sort::Tensor:
    case Sort::SparseTensor: return module.literal(source_.storage.load(attribute.tensor));
    case Sort::Graph:
    case Sort::Type: return {};
    default: refuse(text("the attribute '", attribute.name, "' has no value, or one of a kind that is not supported"));
  }
}

}  // namespace graft::onnx
