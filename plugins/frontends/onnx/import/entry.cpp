// The entry's signature. An input's type is the one that the caller declares, else the model's, else that of the given
// value. Every dimension that is not fixed becomes a symbol, so one compilation serves all sizes.
#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <unordered_set>

#include "../ops/flow.hpp"
#include "importer.hpp"
#include "string_inputs.hpp"

namespace graft::onnx {
namespace {

/// Exporters write these for "any size", without meaning that two such sizes are equal.
bool is_placeholder(Name symbol) {
  return symbol.empty() || symbol == "?" || symbol == "*" || symbol == "-1" || symbol == "None" || symbol == "dynamic";
}

class InputTypes {
 public:
  explicit InputTypes(Attr request)
      : module_(request.module()), declared_(request["types"]), hints_(request["hints"]) {}

  bool is_given(Name name) const { return declared_[name] || hints_[name]; }

  Type type_of(const Declaration& input) {
    if (const Attr declared = declared_[input.name]) return checked(input, declared.type());
    if (takes_strings(input)) return string_input_type(module_, input);
    const Type hint = hints_[input.name] ? hints_[input.name].type() : Type();
    const Type type = input.sequence ? sequence_type(input, hint) : tensor_type(input, hint);
    return input.optional ? join(module_.none_type(), type) : type;
  }

  void check_names(const Graph& graph) const {
    std::unordered_set<Name> names;
    for (const Declaration& input : graph.inputs) {
      if (!names.insert(input.name).second) refuse(text("the input '", input.name, "' is declared twice"));
    }
    for (const Attr given : {declared_, hints_}) {
      for (const auto& [name, type] : given.entries()) {
        if (!names.contains(name)) refuse(text("the model has no input '", name, "'"), list_inputs(graph));
      }
    }
  }

 private:
  static std::string list_inputs(const Graph& graph) {
    constexpr size_t k_listed = 20;
    std::string listed;
    for (size_t i = 0; i < std::min(graph.inputs.size(), k_listed); ++i)
      listed += text(i != 0 ? ", " : "", graph.inputs[i].name);
    return listed.empty() ? "it takes no inputs"
                          : text("its inputs are: ", listed, graph.inputs.size() > k_listed ? ", ..." : "");
  }

  static Type checked(const Declaration& input, Type declared) {
    if (input.element != 0 && !takes_strings(input) && declared.is_numeric() &&
        declared.dtype() != element_type_of(input.element)) {
      refuse(text("the model wants elements of type ", element_type_of(input.element), ", not ", declared));
    }
    return declared;
  }

  /// A tensor with the declared rank, or else with the example's; no dimension is symbolic yet.
  Type plain_type(const Declaration& input, Type example) const {
    const bool usable = example && example.is_numeric();
    if (input.element == 0 && !usable) refuse("it has no type, or one that is not a tensor or a sequence of tensors");
    const DType dtype = input.element != 0 ? element_type_of(input.element) : example.dtype();
    if (!input.shape && !usable)
      refuse("its rank is not declared", "give the input as a file, or its type with --type");
    if (!input.shape) return module_.tensor_type(dtype, Dims(example.rank(), k_unknown_dim));
    Dims dims;
    for (const Dimension& dimension : *input.shape) dims.push_back(std::max(dimension.size, k_unknown_dim));
    return module_.tensor_type(dtype, dims);
  }

  Type sequence_type(const Declaration& input, Type hint) const {
    const Types examples = hint ? hint.children().to_vector() : Types();
    Type item = module_.never_type();
    for (const Type example : examples) {
      for (const Type member : example.alternatives()) item = join(item, plain_type(input, member));
    }
    if (item.is(Kind::Never) && (!hint || input.shape)) item = plain_type(input, {});
    return module_.list_type(item);
  }

  Type tensor_type(const Declaration& input, Type hint) {
    const Type type = plain_type(input, hint);
    Dims dims = type.shape();
    const bool has_example = hint && hint.is_tensor() && hint.rank() == dims.size();
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (is_fixed(dims[axis])) continue;
      const Name symbol = input.shape ? (*input.shape)[axis].symbol : Name();
      // Exporters also reuse a name for sizes that differ, which the given inputs then show.
      const bool differs =
          has_example && example_sizes_.try_emplace(symbol, hint.dims()[axis]).first->second != hint.dims()[axis];
      dims[axis] = module_.symbol(is_placeholder(symbol) || differs ? text(input.name, '.', axis) : text(symbol));
    }
    return type.with_dims(dims);
  }

  Module module_;
  Attr declared_;
  Attr hints_;
  std::unordered_map<Name, int64_t> example_sizes_;
};

/// An input that has an initializer is a constant, unless the caller gives it.
Bindings add_parameters(Function entry, const Graph& graph, Attr request) {
  const Module module = entry.module();
  InputTypes types(request);
  types.check_names(graph);
  std::unordered_set<Name> initialized;
  for (const StoredTensor& tensor : graph.initializers) initialized.insert(tensor.name);
  Bindings bindings;
  std::vector<Attr> names;
  Entries defaults;
  for (const Declaration& input : graph.inputs) {
    if (initialized.contains(input.name) && !types.is_given(input.name)) continue;
    try {
      bindings[input.name] = entry.add_parameter(types.type_of(input));
    } catch (Error& error) {
      error.message = text("input '", input.name, "': ", error.message);
      throw;
    }
    names.push_back(module.literal(input.name));
    if (input.optional) defaults.emplace_back(input.name, module.none_type());
  }
  entry.set_attr("parameters", module.list(names));
  entry.set_attr("defaults", module.dict(defaults));
  return bindings;
}

}  // namespace

void read_source(Attr path, const std::function<void(Source&, const Graph&)>& use) {
  Storage storage(path.module(), std::string(path.string()));
  try {
    const Model model = parse_model(storage.model_bytes());
    const Catalog catalog(path.module(), model);
    Source source{path, storage, catalog};
    catalog.check_supported(source.flow);
    use(source, model.graph);
  } catch (Error& error) {
    if (error.location.id == 0) error.message = text(path.string(), ": ", error.message);
    throw;
  }
}

void add_entry(Source& source, const Graph& graph, Attr request) {
  const Module module = request.module();
  const Name name = request["name"].string();
  if (name != "main") refuse(text("an ONNX model has no entry '", name, "'"), "its one entry is 'main'");
  if (graph.outputs.empty()) refuse("the model has no outputs");
  const Function entry = module.create_function(name);
  entry.set_attr("entry", name);
  const Builder builder(entry, module.location(source.path, 0, 0, module.literal("the outputs")));
  Bindings bindings = add_parameters(entry, graph, request);
  encode_string_inputs(builder, source, graph, bindings);
  Nodes outputs = Importer(source, {}, graph, std::move(bindings)).run(builder);
  std::vector<Attr> names;
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs[i] = untyped_onnx(builder, "tensor", {outputs[i]});
    names.push_back(module.literal(graph.outputs[i].name));
  }
  entry.set_attr("results", module.list(names));
  builder.finish(builder.untyped(ops::tuple, outputs));
}

}  // namespace graft::onnx
