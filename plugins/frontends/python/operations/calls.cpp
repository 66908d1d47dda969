// Calls of all that can be called: functions, classes, objects, partial applications and the operations of plugins.
#include <graft/ops.hpp>
#include <graft/ops/array_likes.hpp>
#include <graft/typing.hpp>

#include "builtin_kinds.hpp"
#include "classes.hpp"

namespace graft::python {
namespace {

[[noreturn]] void refuse_spread() {
  refuse("this call cannot take * of a run-time length", "index the list, or unpack it into variables first");
}

Arguments unpack_arguments(const Builder& builder, Node positional, Node keywords) {
  if (is_open_tuple(positional.type()))
    return {{}, field_names(keywords.type()), items_of(builder, keywords), positional};
  return {items_of(builder, positional), field_names(keywords.type()), items_of(builder, keywords)};
}

/// A later keyword replaces one that the partial application holds.
Arguments merge_partial(const Builder& builder, Node partial, const Arguments& later) {
  Arguments all = unpack_arguments(builder, builder.item(partial, 1), builder.item(partial, 2));
  all.positional.insert(all.positional.end(), later.positional.begin(), later.positional.end());
  all.spread = later.spread;
  for (size_t index = 0; index < later.keywords.size(); ++index) {
    const auto same = std::find(all.keywords.begin(), all.keywords.end(), later.keywords[index]);
    if (same != all.keywords.end()) {
      all.keyword_values[static_cast<size_t>(same - all.keywords.begin())] = later.keyword_values[index];
    } else {
      all.keywords.push_back(later.keywords[index]);
      all.keyword_values.push_back(later.keyword_values[index]);
    }
  }
  return all;
}

Node construct_named_tuple(const Builder& builder, Node class_value, Arguments arguments) {
  const std::string_view name = record_subject(class_value.type());
  if (const Node maker = class_member(builder, class_value, "__new__")) {
    arguments.positional.insert(arguments.positional.begin(), class_value);
    return call_value(builder, maker, arguments);
  }
  const Node layout = builder.item(class_value, 0);
  const Names fields = field_names(layout.type());
  if (arguments.spread) {
    const size_t given = arguments.positional.size() + arguments.keywords.size();
    if (!fields.empty() && !is_record(layout.type().children().back(), records::unbound)) refuse_spread();
    take_from_spread(builder, arguments, fields.size() - std::min(given, fields.size()), false);
  }
  Nodes items = arguments.positional;
  if (items.size() > fields.size())
    type_error(text(name, "() takes ", fields.size(), " arguments but got ", items.size()));
  items.resize(fields.size());
  for (size_t index = 0; index < arguments.keywords.size(); ++index) {
    const auto field = find_field(layout.type(), arguments.keywords[index]);
    if (!field || items[static_cast<size_t>(*field)]) {
      type_error(text(name, "() got an unexpected or repeated argument '", arguments.keywords[index], "'"));
    }
    items[static_cast<size_t>(*field)] = arguments.keyword_values[index];
  }
  for (size_t index = 0; index < items.size(); ++index) {
    if (items[index]) continue;
    items[index] = builder.item(layout, static_cast<int64_t>(index));
    if (is_record(items[index].type(), records::unbound))
      type_error(text(name, "() is missing the argument '", fields[index], "'"));
  }
  return make_record(builder, name, items, fields);
}

Attr attribute_from(Type type, std::string_view keyword) {
  if (type.is(Kind::None)) return {};
  if (as_dtype(type).is(Kind::DType)) return type.module().literal(as_dtype(type).dtype());
  if (is_tuple(type) || is_fixed_list(type)) {
    std::vector<Attr> items;
    for (const Type item : type.children()) items.push_back(attribute_from(item, keyword));
    return type.module().list(items);
  }
  if (!type.value()) {
    refuse(text("the argument '", keyword, "' must be known when the program is compiled"), "pass a constant");
  }
  return type.value();
}

/// Positional arguments are the operands, and keywords the attributes.
Node call_operation(const Builder& builder, std::string_view name, const Arguments& arguments) {
  if (const Attr result = builder.module().attr("imports")[name]) {
    if (!arguments.keywords.empty()) {
      refuse(text("the application's function '", name, "' takes no keywords"), "pass the arguments by position");
    }
    return builder.untyped(ops::call_host, arguments.positional, {{"name", name}, {"result", result}});
  }
  Entries attrs;
  for (size_t index = 0; index < arguments.keywords.size(); ++index) {
    const std::string_view keyword = arguments.keywords[index];
    attrs.emplace_back(keyword, attribute_from(arguments.keyword_values[index].type(), keyword));
  }
  Nodes operands = arguments.positional;
  for (Node& operand : operands) {
    if (is_scalar_type(operand.type())) operand = builder.item(operand, 0);
  }
  return builder.untyped(name, operands, attrs);
}

/// NumPy reads a deque, an array's `flat`, and an object of a subclass of a sequence as it reads a list.
Node as_array_like(const Builder& builder, Node value) {
  const Type type = value.type();
  if (type.name() == "object numpy._Flat") return call_special(builder, value, "copy");
  const Type container =
      is_record(type, records::object) ? field_type(class_type_of(type), "_container_type_") : Type();
  const bool is_like_list =
      is_of_family(type, "deque") ||
      (container && is_listed("builtins.list builtins.tuple collections.deque", function_name(container)));
  return is_like_list ? builder.untyped(ops::py::list, {value}) : value;
}

Node call_numpy_with_object(const Expansion& at) {
  const std::string_view name = function_name(at.type(0)).substr(std::string_view("numpy.").size());
  Nodes operands = at.operands();
  const bool serves_matrices =
      name.find('.') != std::string_view::npos || is_listed("_as_matrix _unwrapped asmatrix isscalar", name);
  if (!serves_matrices &&
      std::ranges::any_of(operands, [](Node one) { return records::involves_matrix(one.type()); })) {
    const Node arguments = at.tuple(Nodes(operands.begin() + 1, operands.end()));
    return at.untyped(ops::call,
                      {library_value(at, "numpy", "_call_with_matrix"), operands[0], at.string(name), arguments});
  }
  // Helpers and methods take the object as it is, and so do the functions that hand it on.
  if (name.starts_with('_') || serves_matrices ||
      is_listed("apply_along_axis fromfunction fromiter iterable piecewise", name))
    return at.untyped(ops::call, operands);
  for (Node& operand : operands) {
    // NumPy would call the object's own method of that name.
    if (!is_record(operand.type(), records::object) || !find_field(class_type_of(operand.type()), name))
      operand = as_array_like(at, operand);
  }
  return at.untyped(operands == at.operands() ? OpName(ops::call) : OpName(ops::np::call), operands);
}

Node call_method(const Expansion& at) {
  Nodes operands = at.operands();
  operands[0] = at.untyped(ops::py::getattr, {operands[0]}, {{"name", at.attr("name")}});
  return at.untyped(ops::py::call, operands, {{"strict", at.attr("strict")}});
}

Node expand_call(const Expansion& at) {
  if (is_record(at.type(0), k_pending_method)) {
    Nodes operands = at.operands();
    operands[0] = at.item(operands[0], 0);
    return at.untyped(ops::py::call_method, operands,
                      {{"name", record_subject(at.type(0))}, {"strict", at.attr("strict")}});
  }
  if (at.type(0).is(Kind::DType) && at.attr("strict"))
    type_error("'numpy.dtype' object is not callable; its 'type' is");
  Arguments arguments = unpack_arguments(at, at.operand(1), at.operand(2));
  for (const Node dict : std::span(at.operands()).subspan(3)) {
    if (is_of_family(dict.type(), "table")) {
      if (std::ranges::count(arguments.keywords, k_table_of_keywords) != 0)
        refuse("only one dict after ** may have keys that change", "merge the dicts with | first");
      arguments.keywords.push_back(k_table_of_keywords);
      arguments.keyword_values.push_back(dict);
      continue;
    }
    if (!is_dict(dict.type()))
      reject(dict.type(), text("the argument after ** is a '", describe(dict.type()), "', not a dict"));
    for (const std::string_view key : field_names(dict.type())) {
      if (std::find(arguments.keywords.begin(), arguments.keywords.end(), key) != arguments.keywords.end()) {
        type_error(text("got multiple values for keyword argument '", key, "'"));
      }
      arguments.keywords.push_back(key);
    }
    for (const Node cell : items_of(at, dict)) arguments.keyword_values.push_back(at.untyped(ops::load, {cell}));
  }
  return call_value(at, at.operand(0), arguments);
}

Node partial_record(const Builder& builder, Node callee, const Arguments& arguments, Nodes items) {
  items.insert(items.begin(), {callee, builder.tuple(arguments.positional),
                               make_record(builder, records::keywords, arguments.keyword_values, arguments.keywords)});
  // With the callee in the name, a join of two partial applications keeps each with its own arguments.
  const Type type = callee.type();
  return make_record(builder, text(records::partial, type.is(Kind::Function) ? function_name(type) : type.name()),
                     items);
}

/// functools.partial: the callee, a tuple of arguments and a dict of keywords.
Node expand_partial(const Expansion& at) {
  if (is_open_tuple(at.type(1))) refuse_spread();
  if (!is_dict(at.type(2))) refuse("partial cannot take ** of a dict whose keys change", "use a lambda");
  Arguments arguments{items_of(at, at.operand(1)), field_names(at.type(2))};
  for (const Node cell : items_of(at, at.operand(2))) arguments.keyword_values.push_back(at.untyped(ops::load, {cell}));
  const bool is_nested = is_record(at.type(0), records::partial);
  const Node callee = is_nested ? at.item(at.operand(0), 0) : at.operand(0);
  return partial_record(at, callee, is_nested ? merge_partial(at, at.operand(0), arguments) : arguments, {at.none()});
}

Node unsigned_literal(const Expansion& at) {
  if (as_dtype(at.type(0)) == at.module().dtype_type(DType::U64)) return at.operand(1);
  refuse("an integer past 64 bits needs the plugin 'integer_ops'", "write np.uint64(...) around it, or use a float");
}

Node is_callable(const Expansion& at) {
  const Type type = at.type(0);
  if (is_record(type, records::unsupported)) reject(type, {});
  return at.boolean(describe(type) == "function" || describe(type) == "type" ||
                    find_class_member(at, at.operand(0), "__call__"));
}

}  // namespace

Node make_partial(const Builder& builder, Node callee, const Arguments& arguments) {
  return partial_record(builder, callee, arguments, {});
}

Node call_value(const Builder& builder, Node callee, Arguments arguments) {
  const Type type = callee.type();
  if (type.is(Kind::Any) || type.is(Kind::Union)) return call_generic(builder, callee, arguments);
  if (function_name(type).starts_with("numpy.")) {
    for (Node& argument : arguments.positional) argument = without_open_tuple(builder, argument);
  }
  if (type.is(Kind::Function)) return call_function(builder, callee, arguments);
  if (is_record(type, records::partial)) {
    return call_value(builder, builder.item(callee, 0), merge_partial(builder, callee, arguments));
  }
  if (const std::string_view alias = is_record(type, k_typing) ? type.name().substr(type.name().rfind('.') + 1) : "";
      is_listed("ChainMap Counter DefaultDict Deque OrderedDict", alias)) {
    const std::string_view name = alias == "Deque" ? "deque" : alias == "DefaultDict" ? "defaultdict" : alias;
    return call_value(builder, library_value(builder, "collections", name), arguments);
  }
  if (is_record(type, records::class_)) return construct_object(builder, callee, arguments);
  if (is_record(type, k_initializer)) return initialize_fields(builder, callee, arguments);
  if (is_record(type, k_abstract_method, records::static_method))
    return call_value(builder, builder.item(callee, 0), arguments);
  if (is_record(type, records::named_tuple)) return construct_named_tuple(builder, callee, arguments);
  if (arguments.spread && (is_record(type, records::operation, records::exception))) refuse_spread();
  if (is_record(type, records::operation)) return call_operation(builder, record_subject(type), arguments);
  if (is_record(type, records::exception) && type.children().empty() && arguments.keywords.empty()) {
    Nodes items{builder.tuple(arguments.positional)};
    if (is_reconsidered(builder.module(), k_causes_are_read))
      items.insert(items.end(), {make_cell(builder, {builder.none()}), make_cell(builder, {builder.none()})});
    return make_record(builder, type.name(), items);
  }
  if (is_scalar_type(type)) return call_value(builder, builder.item(callee, 0), arguments);
  if (type.is(Kind::DType)) {
    arguments.positional.insert(arguments.positional.begin(), callee);
    return call_value(builder, module_attribute(builder, "numpy", "_construct"), arguments);
  }
  if (const Node result = call_special(builder, callee, "__call__", arguments)) return result;
  reject(type, text("'", describe(type), "' object is not callable"));
}

Operations call_operations() {
  return {
      {ops::py::call, expand_call},
      {ops::py::call_method, call_method},
      {ops::py::by_type,
       [](const Expansion& at) {
         return call_value(at, at.operand(0), {{at.operands().begin() + 1, at.operands().end()}});
       }},
      {ops::np::call_with_object, call_numpy_with_object},
      {ops::py::partial, expand_partial},
      {ops::py::unsigned_literal, unsigned_literal},
      {ops::py::callable, is_callable},
  };
}

}  // namespace graft::python
