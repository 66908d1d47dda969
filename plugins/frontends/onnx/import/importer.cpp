// Imports the nodes of a graph. Shape annotations are never trusted: the specializer infers all types.
#include "importer.hpp"

#include <ranges>

#include "../ml/strings.hpp"
#include "../ops/flow.hpp"
#include "../ops/narrow.hpp"
#include "../ops/stored_products.hpp"
#include "idioms.hpp"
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
  return bindings_[name] = module.constant(load(*stored->second));
}

Type Importer::load(const StoredTensor& tensor) const {
  if (tensor.element == k_string_element) {
    const auto [strings, shape] = Storage::load_strings(tensor);
    return strings_constant(source_.path.module(), strings, shape);
  }
  const Type widened = tensor.element >= std::ssize(k_dtypes) ? source_.storage.load_widened(tensor) : Type();
  return widened ? narrow_record(widened) : source_.storage.load(tensor);
}

void Importer::bind(Name name, Node value) {
  bindings_[name] = value;
  if (frame_.ownership != nullptr) frame_.ownership->expect_uses(value, uses_[name]);
}

void Importer::count_use(Name name) {
  const auto bound = bindings_.find(name);
  if (bound != bindings_.end()) frame_.ownership->count_use(bound->second);
}

Nodes Importer::run(const Builder& builder) {
  const Module module = builder.module();
  std::vector<const GraphNode*> nodes = source_.flow.order(graph_);
  if (frame_.ownership != nullptr) {
    put_edits_last(source_.catalog, source_.flow, nodes);
    uses_ = count_uses(source_.flow, graph_, nodes);
    for (const auto& [name, value] : bindings_) frame_.ownership->expect_uses(value, uses_[name]);
  }
  for (const GraphNode* node : nodes) {
    module.poll();
    const Attr label = module.literal(text(label_of(*node), " (", node->type, ")"));
    const Location location = module.location(source_.path, 0, 0, label);
    if (frame_.ownership != nullptr) {
      for (const Name name : source_.flow.names_used_by(*node)) count_use(name);
    }
    try {
      const Nodes outputs = import_node(builder.at(location), *node);
      if (outputs.size() < output_count(*node)) {
        refuse(text("the node has ", output_count(*node), " outputs, but only ", outputs.size(), " are computed"));
      }
      for (size_t i = 0; i < output_count(*node); ++i) {
        if (!node->outputs[i].empty()) bind(node->outputs[i], outputs[i]);
      }
    } catch (Error& error) {
      error.location.id == 0 ? void(error.location = location) : error.callers.push_back(location);
      throw;
    }
  }
  Nodes outputs;
  for (const Declaration& output : graph_.outputs) {
    outputs.push_back(value_of(output.name));
    if (frame_.ownership != nullptr) count_use(output.name);
  }
  // Where all its users took a dequantization in, the specializer would still make the weights as floats.
  // Likewise, the parts of a Softmax would stay because they may fail.
  for (const GraphNode* node : nodes | std::views::reverse) {
    if (!has_word("DequantizeLinear Flatten LogSoftmax Softmax", node->type) || output_count(*node) != 1) continue;
    const Node value = bindings_[node->outputs[0]];
    if (!value.exists() || !value.is_application() || value.op().name() != text("onnx.", node->type)) continue;
    if (value.use_count() == 0 && std::ranges::find(outputs, value) == outputs.end()) value.erase();
  }
  return outputs;
}

Nodes Importer::import_node(const Builder& builder, const GraphNode& node) {
  const Module module = builder.module();
  const size_t count = output_count(node);
  Nodes inputs;
  for (const Name name : node.inputs) inputs.push_back(value_of(name));
  Attr attributes = attributes_of(node.attributes);
  Ownership* const ownership = frame_.ownership;

  if (const LocalFunction* function = source_.catalog.find_function(node)) {
    return inline_function(builder, *function, inputs, attributes);
  }
  if (const Op custom = source_.catalog.find_custom(node)) {
    // A plugin may keep a sequence that it gets or gives.
    if (ownership != nullptr) inputs = ownership->moved_or_copied(builder, inputs);
    for (Node& input : inputs) input = untyped_onnx(builder, "tensor", {input});
    const Nodes outputs = outputs_of(builder, builder.create(custom, inputs, attributes, module.any_type()), count);
    if (ownership != nullptr) ownership->borrow(outputs);
    return outputs;
  }
  const Table::Row& row = *source_.catalog.find_row(node);
  // As a constant it need not be passed to the graphs that capture it.
  if (node.type == "Constant" && attributes["value"]) return {module.constant(attributes["value"].type())};
  // A node may have an attribute of the name under which its lowering finds the opset.
  if (attributes["opset"]) attributes = attributes.with("own_opset", attributes["opset"]);
  attributes = attributes.with("opset", source_.catalog.opset(node.domain, frame_.function));
  if (frame_.guarded) attributes = attributes.with("guarded", true);
  if (count > 1) attributes = attributes.with("outputs", count);
  if (!row.lower) return import_control({*this, node, Operation(builder, inputs, attributes)});
  if (ownership != nullptr && !inputs.empty()) {
    if (node.type == "Identity" && inputs.size() == 1) return inputs;
    if (node.type == "Optional" || node.type == "OptionalGetElement")
      inputs = ownership->moved_or_copied(builder, inputs);
    if (is_sequence_edit(node) && ownership->may_move(inputs[0])) attributes = attributes.with("in_place", true);
  }
  if (has_own_stream(node.type, attributes, inputs)) inputs = source_.streams.with_turn(builder, inputs);
  if (const Node softmax = node.type == "Reshape" ? original_softmax(builder, inputs) : Node()) return {softmax};
  if (const auto shape = shape_input(node); shape && *shape < inputs.size())
    inputs[*shape] = with_slice_lengths(builder, inputs[*shape]);
  take_in_dequantization(builder, row.signature.name, inputs, attributes);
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
  const Frame frame{&function, attributes, frame_.guarded, frame_.ownership};
  return Importer(source_, frame, function.graph, std::move(bindings)).run(builder);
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
    case Sort::SparseTensor: return module.literal(load(attribute.tensor));
    case Sort::Graph:
    case Sort::Type: return {};
    default: refuse(text("the attribute '", attribute.name, "' has no value, or one of a kind that is not supported"));
  }
}

}  // namespace graft::onnx
