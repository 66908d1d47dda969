// Finds the strings that a model can tell apart, which become the words of its inputs.
#include "string_inputs.hpp"

#include <set>

#include "../ml/strings.hpp"

namespace graft::onnx {
namespace {

class Vocabulary {
 public:
  explicit Vocabulary(const Model& model) {
    add(model.graph);
    for (const LocalFunction& function : model.functions) {
      add(function.graph);
      for (const Attribute& attribute : function.defaults) add(attribute);
    }
  }

  Words words() const { return {words_.begin(), words_.end()}; }

 private:
  void add(const StoredTensor& tensor) {
    if (tensor.element != k_string_element) return;
    const Names strings = Storage::load_strings(tensor).first;
    words_.insert(strings.begin(), strings.end());
  }

  void add(const Attribute& attribute) {
    words_.insert(attribute.strings.begin(), attribute.strings.end());
    add(attribute.tensor);
    if (attribute.graph) add(*attribute.graph);
  }

  void add(const Graph& graph) {
    for (const StoredTensor& tensor : graph.initializers) add(tensor);
    for (const GraphNode& node : graph.nodes) {
      for (const Attribute& attribute : node.attributes) add(attribute);
    }
  }

  std::set<Name> words_{"_Unused"};  // An encoder gives this where it has no default.
};

Dims declared_sizes(const Declaration& input) {
  if (!input.shape || input.shape->size() > GRAFT_MAX_RANK)
    refuse(text("the strings '", input.name, "' need a declared rank of at most ", GRAFT_MAX_RANK));
  Dims sizes;
  for (const Dimension& dimension : *input.shape) sizes.push_back(dimension.size);
  return sizes;
}

bool holds_strings(Type type, size_t rank) {
  if (type.is(Kind::Never)) return true;
  if (rank == 0) return type.is(Kind::String);
  return (type.is(Kind::List) || type.is(Kind::Tuple)) &&
         std::ranges::all_of(type.children(), [&](Type item) { return holds_strings(item, rank - 1); });
}

}  // namespace

bool takes_strings(const Declaration& input) {
  return input.element == k_string_element && !input.sequence && !input.optional;
}

Type string_input_type(Module module, const Declaration& input) {
  Type type = module.string_type();
  for (size_t left = declared_sizes(input).size(); left > 0; --left) type = module.list_type(type);
  return type;
}

void encode_string_inputs(const Builder& builder, const Source& source, const Graph& graph, Bindings& bindings) {
  if (std::ranges::none_of(graph.inputs, takes_strings)) return;
  const Words words = Vocabulary(source.catalog.model()).words();
  for (const Declaration& input : graph.inputs) {
    const auto bound = bindings.find(input.name);
    if (bound == bindings.end() || !takes_strings(input)) continue;
    const Dims sizes = declared_sizes(input);
    if (!holds_strings(bound->second.type(), sizes.size())) {
      type_error(text("the input '", input.name, "' takes ", string_input_type(builder.module(), input), ", not ",
                      bound->second.type()));
    }
    const Attr label = builder.module().literal(text("input '", input.name, "'"));
    const Builder placed = builder.at(builder.module().location(source.path, 0, 0, label));
    bound->second = encoded_strings(placed, bound->second, sizes, words);
  }
}

}  // namespace graft::onnx
