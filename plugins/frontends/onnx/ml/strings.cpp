// Tensors of strings as codes: their way into and out of a model, and the operations that work on the codes.
#include "strings.hpp"

#include <graft/ops/tables.hpp>
#include <map>

#include "../ops/flow.hpp"
#include "ml.hpp"

namespace graft::onnx {
namespace {

constexpr std::string_view k_strings_name = "strings";
/// These move the elements of their first input.
constexpr std::string_view k_moving_first =
    "Expand Flatten Gather GatherElements Identity Reshape Slice Squeeze Tile Transpose Unsqueeze "
    "ai.onnx.ml.ArrayFeatureExtractor";

/// Stands for each string of an input that the model does not name. It is not UTF-8, so no model has it.
constexpr std::string_view k_unknown_word = "\xFF";

bool may_be_unknown(Node strings) { return std::ranges::count(words_of(strings.type()), k_unknown_word) != 0; }

Node list_of_words(const Builder& builder, const Words& words) {
  Nodes items;
  for (const std::string_view word : words) items.push_back(builder.string(word));
  return builder.untyped(ops::list, items, {{"element", builder.module().string_type()}});
}

/// Nested lists, or for rank 0 the string itself.
Node nested_strings(const Builder& outer, Node codes, Node words, int64_t rank) {
  if (rank == 0)
    return outer.untyped(ops::list_get, {words, outer.untyped(ops::to_scalar, {codes}, {{"python", true}})});
  const auto item = [rank](const Builder& builder, Node at, const Nodes& values) {
    return nested_strings(builder, builder.untyped(ops::index, {values[0], builder.integer(0), at}), values[1],
                          rank - 1);
  };
  return build_list(outer, outer.untyped(ops::dim, {codes, outer.integer(0)}), {codes, words}, item);
}

Node listed_strings(const Operation& op, Node strings) {
  if (may_be_unknown(strings)) refuse("the strings of an input can be encoded, but cannot be part of an output");
  const Value codes = codes_of(op, strings);
  return nested_strings(op, codes, list_of_words(op, words_of(strings.type())), codes.rank());
}

/// Lowers a node whose inputs from `first` on are strings, each with words of its own.
Node on_common_codes(const Table::Row& row, const Operation& op, size_t first) {
  Nodes inputs = op.all_inputs();
  const bool compares = std::string_view(row.signature.name) == "Equal";
  if (compares && std::ranges::all_of(inputs, may_be_unknown))
    refuse("the strings of an input can be compared only with those of the model");
  Words all;
  std::map<std::string_view, int64_t> known;
  for (Node& input : std::span(inputs).subspan(first)) {
    Dims common;
    for (const std::string_view word : words_of(input.type())) {
      const auto [entry, is_new] = known.try_emplace(word, std::ssize(all));
      if (is_new) all.push_back(word);
      common.push_back(entry->second);
    }
    input = integer_vector(op, common).gather(codes_of(op, input), 0);
  }
  const Node result = lower(row, Operation(op, inputs, op.attrs()))[0];
  return compares ? result : with_codes(op, string_vector(op, all), op.wrap(result));
}

Node positions_of(const Builder& builder, const Nodes& inputs, const Dims& sizes) {
  return untyped_onnx(builder, "string_positions", inputs, {{"sizes", builder.module().literal(sizes)}});
}

/// A tensor of the strings' positions in a hash table, or -1. The inputs are nested lists, the index and its keys.
Node string_positions(const Operation& op) {
  const Nodes inputs{op.raw_input(0), op.raw_input(1), op.raw_input(2)};
  Dims sizes = op.attr("sizes").integers();
  if (sizes.empty())
    return op.untyped(ops::to_tensor, {op.untyped(ops::table_find, {inputs[1], inputs[2], inputs[0]})});
  sizes.erase(sizes.begin());
  const auto item = [&](const Builder& builder, Node at, const Nodes& own) {
    return positions_of(builder, {builder.untyped(ops::list_get, {own[0], at}), own[1], own[2]}, sizes);
  };
  Node parts;
  if (const Type given = inputs[0].type(); given.is(Kind::Tuple)) {
    Nodes items = unpack(op, inputs[0], given.children().size());
    for (Node& one : items) one = positions_of(op, {one, inputs[1], inputs[2]}, sizes);
    parts = op.untyped(ops::list, items);
  } else {
    parts = build_list(op, op.untyped(ops::list_length, {inputs[0]}), inputs, item);
  }
  for (int64_t& size : sizes) size = std::max<int64_t>(size, 0);
  return stacked_steps(op, parts, op.full(op.numbers(sizes), DType::I64, 0));
}

/// From positions among the words after the first, which is the unknown one. The attribute has the declared sizes.
Node checked_strings(const Operation& op) {
  const Value codes = op.input(0) + 1;
  Values sizes = codes.dims();
  const Dims declared = op.attr("sizes").integers();
  for (size_t axis = 0; axis < std::min(sizes.size(), declared.size()); ++axis) {
    if (declared[axis] >= 0) sizes[axis] = op.number(declared[axis]);
  }
  return with_codes(op, op.constant(op.required("words").type()), with_shape(codes, sizes, "the strings"));
}

}  // namespace

Node string_vector(const Builder& builder, const Words& words) {
  return builder.constant(strings_constant(builder.module(), words, {std::ssize(words)}));
}

Node encoded_strings(const Builder& outer, Node lists, const Dims& sizes, Words words) {
  const auto test = [](const Builder& builder, Node at, const Nodes& state) {
    return builder.untyped(ops::less, {at, builder.untyped(ops::list_length, {state[2]})});
  };
  const auto step = [](const Builder& builder, Node at, const Nodes& state) {
    const Node word = builder.untyped(ops::list_get, {state[2], at});
    builder.untyped(ops::table_add, {state[0], state[1], word});
    builder.untyped(ops::list_append, {state[1], word});
    return state;
  };
  const auto finish = [&](const Builder& builder, const Nodes& state) {
    return positions_of(builder, {state[3], state[0], state[1]}, sizes);
  };
  std::erase(words, k_unknown_word);
  const Nodes state{outer.untyped(ops::table_new, {}), list_of_words(outer, {}), list_of_words(outer, words), lists};
  const Node positions = build_loop(outer, state, {test, step, finish});
  words.insert(words.begin(), k_unknown_word);
  return untyped_onnx(outer, "checked_strings", {positions},
                      {{"sizes", outer.module().literal(sizes)}, {"words", string_vector(outer, words).type()}});
}

bool is_strings(Type type) { return type.is(Kind::Tuple) && type.name() == k_strings_name; }

Type strings_constant(Module module, const Words& strings, const Dims& shape) {
  std::map<std::string_view, int64_t> known;
  Types words;
  Dims codes;
  for (const std::string_view string : strings) {
    const auto [entry, is_new] = known.try_emplace(string, std::ssize(words));
    if (is_new) words.push_back(module.string_type().with_value(module.literal(string)));
    codes.push_back(entry->second);
  }
  const Attr bytes = module.bytes(codes.data(), codes.size() * sizeof(int64_t));
  return module.record_type(k_strings_name, {},
                            {module.tensor_type(DType::I64, shape).with_value(bytes), module.tuple_type(words)});
}

Words words_of(Type strings) {
  Words words;
  for (const Type word : strings.child(1).children()) {
    if (!word.value()) refuse("strings that come from different branches are not supported");
    words.push_back(word.value().string());
  }
  return words;
}

Node with_codes(const Builder& builder, Node strings, const Value& codes) {
  return builder.apply(ops::tuple, {codes.tensor(), builder.item(strings, 1)}, {{"name", k_strings_name}});
}

Value codes_of(const Builder& builder, Node strings) { return {builder, builder.item(strings, 0)}; }

std::optional<Nodes> lower_on_strings(const Table::Row& row, const Operation& op) {
  constexpr std::string_view k_takers = "ai.onnx.ml.CategoryMapper ai.onnx.ml.LabelEncoder ai.onnx.ml.OneHotEncoder";
  Nodes inputs = op.all_inputs();
  const std::string_view name = row.signature.name;
  const auto count = std::ranges::count_if(inputs, [](Node input) { return is_strings(input.type()); });
  if (count == 0 || has_word(k_takers, name)) return std::nullopt;
  const Node strings = inputs[0];
  if (count == 1 && is_strings(strings.type())) {
    if (name == "tensor") return Nodes{listed_strings(op, strings)};
    if (name == "unshared" || (name == "Cast" && op.integer("to", 0) == k_string_element)) return Nodes{strings};
    inputs[0] = codes_of(op, strings);
    const auto on_codes = [&] { return lower(row, Operation(op, inputs, op.attrs())); };
    if (name == "Shape" || name == "Size") return on_codes();
    if (has_word(k_moving_first, name)) return Nodes{with_codes(op, strings, op.wrap(on_codes()[0]))};
  }
  const size_t first = name == "Where" ? 1 : 0;
  if (has_word("Concat Equal Where", name) && count + first == inputs.size() && is_strings(inputs[first].type()))
    return Nodes{on_common_codes(row, op, first)};
  refuse("tensors of strings are supported only as labels, which may be moved, compared and encoded");
}

void add_string_operations(Table& table) {
  table.add_internal("string_positions", string_positions);
  table.add_internal("checked_strings", checked_strings);
}

}  // namespace graft::onnx
