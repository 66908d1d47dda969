// Labels: the encoders that map labels to labels, and ZipMap.
#include <graft/ops/tables.hpp>
#include <graft/records.hpp>
#include <graft/shape.hpp>
#include <map>

#include "../ops/flow.hpp"
#include "../ops/scalars.hpp"
#include "ml.hpp"
#include "strings.hpp"

namespace graft::onnx {
namespace {

Words words_in(Attr list) {
  Words words;
  for (const Attr item : list.items()) words.push_back(item.string());
  return words;
}

/// A vector of labels from the first of these attributes that the node has.
Node label_vector(const Operation& op, const std::vector<std::string>& names) {
  for (const std::string& name : names) {
    const Attr attr = op.attr(name);
    if (!attr) continue;
    if (name.ends_with("tensor")) return op.constant(attr.type());
    if (name.ends_with("strings")) return string_vector(op, words_in(attr));
    return name.ends_with("floats") ? real_vector(op, real_list(op, name)) : integer_vector(op, attr.integers());
  }
  refuse(text("the attribute '", names[0], "' or one of its kind is missing"));
}

Words elements_of_strings(Type strings) {
  const Words words = words_of(strings);
  Words elements;
  for (const int64_t code : known_elements(strings.child(0)).value_or(Dims())) elements.push_back(words[code]);
  return elements;
}

/// For each element of input 0, the position of the last key that equals it, or else the number of keys.
Value key_positions(const Operation& op, Node keys) {
  const Node given = op.raw_input(0);
  if (is_strings(given.type()) != is_strings(keys.type())) type_error("the keys and the input differ in their type");
  if (is_strings(keys.type())) {
    const Words all = elements_of_strings(keys.type());
    std::map<std::string_view, int64_t> known;
    for (int64_t at = 0; at < std::ssize(all); ++at) known[all[at]] = at;
    Dims positions;
    for (const std::string_view word : words_of(given.type()))
      positions.push_back(known.try_emplace(word, std::ssize(all)).first->second);
    return integer_vector(op, positions).gather(codes_of(op, given), 0);
  }
  const Value x = op.input(0);
  const Value list = with_rank(op.wrap(keys), 1, "the keys").cast(x.dtype()).tensor();
  if (list.dim(0).known() == 0) return op.full(x.dims(), DType::I64, 0);
  const Value order = list.apply(ops::argsort, {op.integer(0)});
  const Value sorted = list.gather(order, 0).tensor();
  const Value place = maximum(sorted.apply(ops::search_sorted, {x}, {{"right", true}}) - 1, 0);
  const Value nearest = sorted.gather(place, 0);
  Value found = equal(nearest, x);
  if (is_float(x.dtype())) found = found | (nearest.apply(ops::is_nan) & x.apply(ops::is_nan));
  return select(found, order.gather(place, 0), list.dim(0));
}

Node mapped_labels(const Operation& op, Node keys, Node values) {
  const auto length = [&](Node list) { return (is_strings(list.type()) ? codes_of(op, list) : op.wrap(list)).dim(0); };
  if (length(keys).known() != length(values).known()) refuse("the keys and the values differ in their number");
  const Value positions = key_positions(op, keys);
  const Attr given = op.attr("default_tensor");
  if (is_strings(values.type())) {
    Words words = elements_of_strings(values.type());
    if (given && (!is_strings(given.type()) || elements_of_strings(given.type()).size() != 1))
      refuse("default_tensor must hold one string");
    words.push_back(given ? elements_of_strings(given.type())[0] : op.attr("default_string").string("_Unused"));
    const Node all = string_vector(op, words);
    return with_codes(op, all, codes_of(op, all).gather(positions, 0));
  }
  const Value list = op.wrap(values);
  const Value fallback = given                    ? op.wrap(op.constant(given.type())).cast(list.dtype())
                         : is_float(list.dtype()) ? list.like(op.real("default_float", -0.0))
                                                  : list.like(op.integer("default_int64", -1));
  return op.concat({list, fallback.tensor().reshape({op.number(1)})}, 0).gather(positions, 0);
}

/// Maps strings to integers or back, as the input's type says.
Node mapped_either_way(const Operation& op, Node strings, Node integers) {
  return is_strings(op.raw_input(0).type()) ? mapped_labels(op, strings, integers)
                                            : mapped_labels(op, integers, strings);
}

Node label_encoder(const Operation& op) {
  if (const Attr classes = op.attr("classes_strings"))
    return mapped_either_way(op, string_vector(op, words_in(classes)),
                             integer_vector(op, axis_range(0, std::ssize(classes.items()))));
  const auto side = [&](std::string_view name) {
    return label_vector(op,
                        {text(name, "_tensor"), text(name, "_strings"), text(name, "_int64s"), text(name, "_floats")});
  };
  return mapped_labels(op, side("keys"), side("values"));
}

Value one_hot_encoder(const Operation& op) {
  const Node categories = label_vector(op, {"cats_int64s", "cats_strings"});
  const bool strings = is_strings(categories.type());
  const Value count = (strings ? codes_of(op, categories) : op.wrap(categories)).dim(0);
  const Node x = is_strings(op.raw_input(0).type()) ? op.raw_input(0) : op.input(0).cast(DType::I64);
  Value positions = key_positions(Operation(op, {x}, {}), categories);
  if (!op.flag("zeros", true)) positions = positions.checked(positions < count, "a category is not known");
  return equal(positions.expand_dims({positions.rank()}), op.iota(count)).cast(DType::F32);
}

/// A dict with integers as keys, which is a hash table. Of equal keys, the last has its value there.
Node table_of(const Builder& builder, const std::vector<Attr>& keys, const Nodes& values) {
  std::map<int64_t, Node> last;
  for (size_t i = 0; i < keys.size(); ++i) last[keys[i].integer()] = values[i];
  const auto new_list = [&] { return builder.untyped(ops::list, {}, {{"element", builder.module().never_type()}}); };
  const Nodes parts{builder.untyped(ops::table_new, {}), new_list(), new_list()};
  for (const Attr key : keys) {
    const auto entry = last.extract(key.integer());
    if (entry.empty()) continue;
    builder.untyped(ops::table_add, {parts[0], parts[1], builder.integer(entry.key())});
    builder.untyped(ops::list_append, {parts[1], builder.integer(entry.key())});
    builder.untyped(ops::list_append, {parts[2], entry.mapped()});
  }
  return builder.untyped(ops::tuple, parts, {{"name", "table builtin"}});
}

/// A list with a dict for each row.
Node zip_map(const Operation& op) {
  std::vector<Attr> keys;
  for (const Attr label : class_labels(op, "classlabels_int64s").items()) keys.push_back(label);
  const Value given = sample_rows(op);
  const Value rows = with_shape(given, {given.dim(0), op.number(std::ssize(keys))}, "the scores").cast(DType::F64);
  const auto row = [&](const Builder& builder, Node at, const Nodes& values) {
    Nodes cells;
    for (int64_t column = 0; column < std::ssize(keys); ++column) {
      const Node score = builder.untyped(ops::read_element, {values[0], at, builder.integer(column)});
      cells.push_back(builder.untyped(ops::to_scalar, {score}, {{"python", true}}));
    }
    if (op.attr("classlabels_strings").items().empty()) return table_of(builder, keys, cells);
    for (Node& cell : cells) cell = builder.untyped(ops::ref, {cell});
    return builder.untyped(ops::tuple, cells,
                           {{"name", std::string_view(records::dict)}, {"fields", op.module().list(keys)}});
  };
  return build_list(op, rows.dim(0), {rows.tensor()}, row);
}

}  // namespace

Attr class_labels(const Operation& op, std::string_view integers) {
  const Attr strings = op.attr("classlabels_strings");
  const Attr labels = strings.items().empty() ? op.required(integers) : strings;
  if (labels.items().empty()) refuse("the node has no labels");
  return labels;
}

Node labels_at(const Operation& op, Attr labels, const Value& positions) {
  if (op.attr("classlabels_strings").items().empty()) return integer_vector(op, labels.integers()).gather(positions, 0);
  const Node all = string_vector(op, words_in(labels));
  return with_codes(op, all, codes_of(op, all).gather(positions, 0));
}

void add_label_operations(Table& table) {
  add_string_operations(table);
  table.add({"ai.onnx.ml.LabelEncoder", 1,
             "classes_strings default_float default_int64 default_string default_tensor keys_floats keys_int64s "
             "keys_strings keys_tensor values_floats values_int64s values_strings values_tensor"},
            label_encoder);
  table.add({"ai.onnx.ml.CategoryMapper", 1, "cats_int64s cats_strings default_int64 default_string"},
            [](const Operation& op) {
              return mapped_either_way(op, label_vector(op, {"cats_strings"}), label_vector(op, {"cats_int64s"}));
            });
  table.add({"ai.onnx.ml.OneHotEncoder", 1, "cats_int64s cats_strings zeros"}, one_hot_encoder);
  table.add({"ai.onnx.ml.ZipMap", 1, "classlabels_int64s classlabels_strings"}, zip_map);
}

}  // namespace graft::onnx
