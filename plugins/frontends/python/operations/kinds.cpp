// Questions about the kind of a value, all answered at compile time: `is`, `isinstance`, `type`, and what follows
// from their answers.
#include <array>
#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <graft/ops/strided.hpp>
#include <graft/ops/tables.hpp>
#include <graft/typing.hpp>

#include "builtin_kinds.hpp"
#include "classes.hpp"
#include "complex_arrays.hpp"
#include "lowering/program.hpp"

namespace graft::python {
namespace {

bool is_number_of(Type type, DType dtype) { return type.is(Kind::Number) && type.dtype() == dtype; }

struct BuiltInType {
  std::string_view module;
  std::string_view name;
  bool (*has_instance)(Type);
};

// The first entry that has a value as an instance is its type.
constexpr auto k_built_in_types = std::to_array<BuiltInType>({
    {"builtins", "bool", [](Type t) { return is_number_of(t, DType::Bool); }},
    {"builtins", "int", [](Type t) { return is_python_word(t) || is_large(t); }},
    {"builtins", "float", [](Type t) { return t.is_scalar() && t.dtype() == DType::F64; }},
    {"builtins", "str", [](Type t) { return t.is(Kind::String); }},
    {"builtins", "tuple", [](Type t) { return is_tuple(t) || is_open_tuple(t); }},
    {"builtins", "list", is_list},
    {"builtins", "dict", is_dict},
    {"builtins", "range", [](Type t) { return is_record(t, records::range); }},
    {"builtins", "slice", [](Type t) { return is_record(t, records::slice); }},
    {"numpy", "ndarray", [](Type t) { return t.is_tensor(); }},
    {"numpy", "generic", [](Type t) { return t.is(Kind::Scalar); }},
    {"numpy", "number", [](Type t) { return t.is(Kind::Scalar) && t.dtype() != DType::Bool; }},
    {"numpy", "floating", [](Type t) { return t.is(Kind::Scalar) && is_float(t.dtype()); }},
    {"numpy", "inexact", [](Type t) { return t.is(Kind::Scalar) && is_float(t.dtype()); }},
    {"numpy", "integer", [](Type t) { return t.is(Kind::Scalar) && is_integer(t.dtype()); }},
    {"numpy", "signedinteger", [](Type t) { return t.is(Kind::Scalar) && is_signed(t.dtype()); }},
    {"numpy", "unsignedinteger", [](Type t) { return t.is(Kind::Scalar) && is_unsigned(t.dtype()); }},
    {"builtins", "type", is_type_value},
    {"builtins", "object", [](Type) { return true; }},
});

/// Only a class that names Protocol as a base is a protocol. It asks for the methods that it defines.
bool follows_protocol(Type value, Type pattern) {
  const Type own_body = field_type(pattern, k_bodies_field) ? field_type(pattern, k_bodies_field).child(0) : pattern;
  const Type bases = field_type(own_body, k_bases_field);
  if (!bases || !find_field(bases, "typing.Protocol")) return false;
  Names methods = field_names(pattern);
  std::erase_if(methods, [&](std::string_view name) {
    return name == "__class_getitem__" ||
           !(field_type(pattern, name).is(Kind::Function) || is_record(field_type(pattern, name), records::descriptor));
  });
  const auto is_special = [](std::string_view name) { return name.starts_with("__"); };
  const bool is_decidable = is_record(value, records::object) ? !is_value_class(class_type_of(value))
                                                              : (value.is(Kind::Number) || value.is(Kind::None)) &&
                                                                    std::ranges::none_of(methods, is_special);
  if (!is_decidable || find_field(own_body, k_annotations_field) == std::nullopt ||
      !field_type(own_body, k_annotations_field).children().empty()) {
    refuse("isinstance cannot test this value for this protocol", "use hasattr");
  }
  return is_record(value, records::object) && std::ranges::all_of(methods, [&](std::string_view name) {
           return find_field(value.child(0), name).has_value();
         });
}

/// Whether the value is an instance of a class of the program or the library, or of a built-in exception.
bool is_instance_of_class(Type value, Type pattern) {
  const std::string subject = text(is_exception_class(pattern) ? "builtins." : "", record_subject(pattern));
  if (is_record(value, records::object) && descends_from(class_type_of(value), subject)) return true;
  if (is_record(pattern, records::class_) && descends_from(pattern, "typing.Protocol")) {
    return follows_protocol(value, pattern);
  }
  if (!is_record(value, records::exception) || value.children().empty() || !is_exception_class(pattern)) return false;
  const Names lineage = exception_lineage(record_subject(value));
  const Names fallback{record_subject(value), "Exception", "BaseException"};
  return std::ranges::count(lineage.empty() ? fallback : lineage, record_subject(pattern)) != 0;
}

/// The classes of the module `numbers`. Each includes those before it.
bool is_in_numeric_tower(Type value, std::string_view level) {
  const Names tower{"Integral", "Rational", "Real", "Complex", "Number"};
  size_t lowest = tower.size();
  if (value.is(Kind::Number) || (value.is(Kind::Scalar) && value.dtype() != DType::Bool))
    lowest = is_float(value.dtype()) ? 2 : 0;
  if (is_large(value)) lowest = 0;
  if (value.name() == "object fractions.Fraction") lowest = 1;
  if (is_record(value, k_complex, records::complex_scalar)) lowest = 3;
  return lowest <= static_cast<size_t>(std::ranges::find(tower, level) - tower.begin());
}

/// The classes of `collections.abc`, and the names for built-in types in `typing`. Nothing where it is not known.
std::optional<bool> is_instance_of_abstract(Type value, std::string_view name) {
  const bool is_object = is_record(value, records::object);
  const auto has = [&](std::string_view method) { return is_object && find_field(class_type_of(value), method); };
  const bool is_text = value.is(Kind::String);
  const bool is_collection = is_sequence(value) || is_text || value.is_tensor();
  if (is_record(value, records::complex_array)) return is_listed("Iterable Sized", name);
  if (is_large(value) || (is_object && is_value_class(class_type_of(value)))) return name == "Hashable";
  if (name == "Callable") return has("__call__") || describe(value) == "function" || is_type_value(value);
  if (is_builtin(value) && !is_record(value, k_iterator)) {
    const auto is_of = [&](std::string_view family) { return is_of_family(value, family); };
    if (is_listed("Iterable Sized Collection Container", name)) return !is_of("function") && !is_of("stream");
    if (is_listed("Mapping MutableMapping Dict", name)) return is_of("table");
    if (name == "Sequence") return is_of("deque") || is_of("bytes") || is_of("bytearray");
    return std::nullopt;
  }
  if (is_listed("Mapping MutableMapping Dict", name))
    return is_dict(value) || is_of_family(value, "table") ||
           (is_object && descends_from(class_type_of(value), "builtinbases.dict"));
  const auto is_among = [&](std::initializer_list<std::string_view> families) {
    return std::ranges::any_of(families, [&](std::string_view family) { return is_of_family(value, family); });
  };
  if (is_among({"table", "sets", "view", "bytes", "bytearray", "deque"}) && is_listed("Iterable Sized Sequence", name))
    return name != "Sequence" || is_among({"bytes", "bytearray", "deque"});
  if (!is_object && !is_collection && !value.is_scalar() && !value.is(Kind::None) && !is_record(value, k_iterator))
    return std::nullopt;
  if (name == "Iterable") return is_collection || has("__iter__") || is_record(value, k_iterator);
  if (name == "Iterator") return (has("__iter__") && has("__next__")) || is_record(value, k_iterator);
  if (name == "Sized") return is_collection || has("__len__");
  if (has("_container_type_")) return std::nullopt;
  if (name == "Sequence")
    return is_text || is_list(value) || is_tuple(value) || is_open_tuple(value) || is_record(value, records::range);
  if (is_listed("MutableSequence List", name)) return is_list(value);
  return std::nullopt;
}

bool is_instance(Type value, Type pattern) {
  if (is_record(value, records::unsupported, records::unbound)) reject(value, {});
  if (is_tuple(pattern) || is_record(pattern, records::union_type)) {
    const Range<Type> choices = pattern.children();
    return std::any_of(choices.begin(), choices.end(), [&](Type choice) { return is_instance(value, choice); });
  }
  if (pattern.is(Kind::None) || is_record(pattern, records::none_type)) return value.is(Kind::None);
  if (const auto answer = is_complex_instance(value, pattern)) return *answer;
  pattern = as_dtype(pattern);
  if (pattern.is(Kind::DType)) return value.is(Kind::Scalar) && value.dtype() == pattern.dtype();
  if (is_record(pattern, records::class_) || is_exception_class(pattern)) return is_instance_of_class(value, pattern);
  const std::string_view last_word = pattern.name().substr(pattern.name().rfind('.') + 1);
  if (is_record(value, records::object)) {
    const Type class_type = class_type_of(value);
    if (field_type(class_type, "_member_type_") == pattern || field_type(class_type, "_container_type_") == pattern ||
        (function_name(pattern) == "builtins.dict" && descends_from(class_type, "builtinbases.dict")))
      return true;
    if (is_record(pattern, k_typing) && descends_from(class_type, text("builtinbases.", last_word))) return true;
  }
  if (is_record(pattern, RecordKind("type numbers."))) return is_in_numeric_tower(value, last_word);
  if (is_record(pattern, k_typing)) {
    if (const auto answer = is_instance_of_abstract(value, last_word)) return *answer;
  }
  if (is_record(pattern, records::named_tuple)) return is_tuple(value) && value.name() == record_subject(pattern);
  if (is_builtin_type(pattern)) return is_builtin_instance(value, pattern);
  for (const BuiltInType& type : k_built_in_types) {
    if (function_name(pattern) == text(type.module, '.', type.name)) return type.has_instance(value);
  }
  refuse(text("isinstance cannot test for this '", describe(pattern), "'"),
         "test for a built-in type, np.ndarray, a NumPy scalar type or a class of the program");
}

/// The k_run_field of the ancestor with this subject; none if it has no such cell.
Node run_of_class(const Builder& builder, Node class_value, std::string_view subject) {
  for (const Node body : bodies_of(builder, class_value)) {
    const auto position = record_subject(body.type()) == subject ? find_field(body.type(), k_run_field) : std::nullopt;
    if (position) return builder.item(body, *position);
  }
  return {};
}

/// All classes that one statement makes have one type, so isinstance cannot tell them apart when compiling.
void require_same_run(const Builder& builder, Node value, Node pattern) {
  if (is_tuple(pattern.type())) {
    for (const Node choice : items_of(builder, pattern)) require_same_run(builder, value, choice);
  }
  if (!is_record(value.type(), records::object, records::class_) || !is_record(pattern.type(), records::class_)) return;
  const Node wanted = run_of_class(builder, pattern, record_subject(pattern.type()));
  const Node given =
      wanted ? run_of_class(builder, class_record_of(builder, value), record_subject(pattern.type())) : Node();
  if (!given) return;
  builder.untyped(ops::check, {builder.boolean(true), builder.untyped(ops::same_container, {given, wanted})},
                  {{"error", "NotImplementedError"},
                   {"message", "graft cannot test for a class whose statement has run several times"}});
}

Node python_isinstance(const Expansion& at) {
  const Types patterns = is_tuple(at.type(1)) ? Types(at.type(1).children()) : Types{at.type(1)};
  if (at.attr("strict") && std::ranges::any_of(patterns, [](Type pattern) { return pattern.is(Kind::DType); })) {
    type_error("isinstance() needs a type, such as the 'type' of a dtype, and not the dtype");
  }
  if (is_record(at.type(0), records::object)) require_same_run(at, at.operand(0), at.operand(1));
  return at.boolean(is_instance(at.type(0), at.type(1)));
}

/// The type of some instance of the class.
Type sample_instance(Type class_type) {
  const Module module = class_type.module();
  const Type none = module.none_type();
  if (is_record(class_type, records::class_))
    return module.record_type(records::object.named(record_subject(class_type)), string_list(module, {""}),
                              {class_type});
  if (is_exception_class(class_type)) return module.record_type(class_type.name(), {}, {module.tuple_type({})});
  if (is_record(class_type, records::named_tuple)) return module.record_type(record_subject(class_type), {}, {none});
  if (is_record(class_type, records::none_type)) return none;
  if (is_scalar_type(class_type)) return module.scalar_type(class_type.child().dtype());
  for (const Type sample :
       {module.bool_type(), module.int_type(), module.float_type(), module.string_type(), module.tuple_type({}),
        module.list_type(none), module.record_type(records::dict, {}, {}), module.tensor_type(DType::F64, Dims{1})}) {
    if (text(sample.is_tensor() ? "" : "builtins.", describe(sample)) == function_name(class_type)) return sample;
  }
  if (function_name(class_type) == "builtins.object")
    return module.record_type("object ", string_list(module, {""}),
                              {make_value_class(module, "builtins.object").type()});
  if (!is_type_value(class_type)) reject(class_type, "issubclass() arg 1 must be a class");
  refuse("issubclass cannot test this type", "use isinstance, or np.issubdtype");
}

Node python_issubclass(const Expansion& at) {
  require_same_run(at, at.operand(0), at.operand(1));
  return at.boolean(is_instance(sample_instance(at.type(0)), at.type(1)));
}

Node type_of(const Expansion& at) {
  const Type type = at.type(0);
  if (type.is(Kind::None)) return make_marker(at.module(), records::none_type);
  if (const Node builtin = builtin_type_of(at, type)) return builtin;
  if (type.is(Kind::Scalar)) return make_scalar_type(at, type.dtype());
  if (is_record(type, records::complex_array)) return module_attribute(at, "numpy", "ndarray");
  if (is_record(type, records::object)) return at.item(at.operand(0), 0);
  if (is_exception_instance(type)) return make_marker(at.module(), type.name());
  if (is_tuple(type) && !type.name().empty()) {
    const Function holder = at.module().find_function(class_holder_name(type.name()));
    if (holder && find_field(holder.result().type(), "__new__")) return holder.result();
    const Nodes defaults(type.children().size(), make_marker(at.module(), records::unbound));
    return make_record(at, records::named_tuple.named(type.name()),
                       {make_record(at, records::layout, defaults, field_names(type))}, {""});
  }
  const auto* found = std::find_if(k_built_in_types.begin(), k_built_in_types.end(),
                                   [&](const BuiltInType& entry) { return entry.has_instance(type); });
  if (found->name == "object") refuse(text("type() of a '", describe(type), "' is not supported"), "use isinstance");
  return module_attribute(at, found->module, found->name);
}

Node is_kind(const Expansion& at) {
  const Type type = at.type(0);
  const std::string_view kind = at.attr("kind").string();
  const std::initializer_list<std::pair<std::string_view, bool>> answers = {
      {"tensor", type.is_tensor()},      {"scalar", type.is(Kind::Scalar)},
      {"number", type.is(Kind::Number)}, {"tuple", is_tuple(type)},
      {"list", is_list(type)},           {"dtype", as_dtype(type).is(Kind::DType)},
      {"known", type.is_known()},        {"function", type.is(Kind::Function)}};
  for (const auto& [name, answer] : answers) {
    if (name == kind) return at.boolean(answer);
  }
  return at.boolean(type.name() == kind || is_record(type, RecordKind(text(kind, ' '))));
}

Node array_address(const Expansion& at) {
  if (!is_reconsidered(at.module(), ops::np::k_arrays_have_identity))
    reconsider(at.module(), ops::np::k_arrays_have_identity);
  return at.untyped(ops::address_of, at.operands(), {{"reads_layout", true}});
}

Node python_is(const Expansion& at) {
  if (at.type(0).is(Kind::DType) && at.type(1).is(Kind::DType)) {
    refuse("'is' between element types is not supported", "compare them with ==");
  }
  const Type left = at.type(0);
  const bool is_value = left.is(Kind::String) || is_number_of(left, DType::F64) || is_number_of(left, DType::I64);
  if (is_value && same_alternative(left, at.type(1)) && !(left.value() && at.type(1).value()))
    return call_builtin(at, "_identical_values", at.operands());
  return identical(at, at.operand(0), at.operand(1));
}

/// Whether an object or a dict can be told from all others by its last cell.
bool has_own_cell(Type type) {
  return (is_record(type, records::object, records::exception) || is_dict(type)) && !type.children().empty() &&
         type.children().back().is(Kind::Ref);
}

/// Python takes two items of containers as equal if they are one object, before it asks `==`. That changes the answer
/// only for a NaN, and for an object whose class has `__eq__`.
Node is_same_item(const Expansion& at) {
  const Type type = at.type(0);
  if (!same_alternative(type, at.type(1))) return at.boolean(false);
  if (type.is_scalar()) return at.untyped(ops::np::same_nan, at.operands());
  if (type.is_tensor() || is_record(type, records::complex_array)) return identical(at, at.operand(0), at.operand(1));
  const bool has_own_equality = has_own_cell(type) && find_class_member(at, at.operand(0), "__eq__");
  return has_own_equality ? identical(at, at.operand(0), at.operand(1)) : at.boolean(false);
}

Node narrow_to_match(const Expansion& at) {
  if (is_instance(at.type(0), at.type(1)) == at.attr("matches").boolean()) return at.operand(0);
  return at.raise("SystemError", "a value took the wrong side of a test of its type");
}

Node require_bound(const Expansion& at) {
  if (!is_record(at.type(0), records::unbound)) return at.operand(0);
  return at.raise(at.attr("error").string(), unbound_message(at.attr("error").string(), at.attr("name").string()));
}

Node refuse_here(const Expansion& at) {
  const auto part = [&](size_t index) {
    return std::string(index < at.operands().size() ? at.type(index).value().string("not supported") : "");
  };
  refuse(part(0), part(1));
}

}  // namespace

std::string_view function_name(Type type) { return type.is(Kind::Function) ? type.function().name() : ""; }

bool is_type_value(Type type) {
  if (!type.is(Kind::Function)) {
    return is_record(type, records::class_, records::named_tuple, records::scalar_type, records::none_type) ||
           is_exception_class(type);
  }
  return is_builtin_type(type) ||
         std::ranges::any_of(k_built_in_types, [name = function_name(type)](const BuiltInType& entry) {
           return name.ends_with(entry.name) && name == text(entry.module, '.', entry.name);
         });
}

std::string describe(Type type) {
  if (type.is(Kind::None)) return "NoneType";
  if (type.is(Kind::Scalar)) return text("numpy.", info(type.dtype()).numpy_name);
  if (type.is_tensor()) return "numpy.ndarray";
  if (type.name().starts_with("table ")) return "dict";
  if (type.is(Kind::DType)) return "numpy.dtype";
  if (type.is(Kind::Function) || is_record(type, records::partial, records::operation)) return "function";
  if (is_record(type, records::class_, records::named_tuple) || is_exception_class(type)) return "type";
  if (is_record(type, records::object, records::exception)) return std::string(class_name_of(type));
  if (type.is(Kind::Tuple) && !type.name().empty()) return std::string(type.name().substr(0, type.name().find(' ')));
  for (const BuiltInType& entry : std::span(k_built_in_types).first(k_built_in_types.size() - 1)) {
    if (entry.has_instance(type)) return std::string(entry.name);
  }
  return std::string(type.text());
}

void reject(Type type, const std::string& message, std::string error) {
  if (is_record(type, records::unbound)) type_error("a variable is read before it has a value", "UnboundLocalError");
  if (!is_record(type, records::unsupported)) type_error(message, std::move(error));
  auto [cause, way_out] = explain_unsupported(type);
  refuse(std::move(cause), std::move(way_out));
}

bool has_only_identity(Type type) {
  return type.is(Kind::Function) || (type.is(Kind::Tuple) && !is_sequence(type) && !is_record(type, records::slice) &&
                                     !is_record(type, records::unsupported));
}

Node identical(const Builder& builder, Node a, Node b) {
  const Type left = a.type();
  const Type right = b.type();
  for (const Type type : {left, right}) {
    if (is_record(type, records::unsupported)) reject(type, {});
  }
  if (!same_alternative(left, right)) return builder.boolean(false);
  if (left.is(Kind::List)) return builder.untyped(ops::same_container, {a, b});
  if (left.is_tensor()) return call_builtin(builder, "_same_array", {a, b});
  if (is_record(left, records::complex_array))
    return call_builtin(builder, "_same_array", {builder.item(a, 1), builder.item(b, 1)});
  if (is_record(left, RecordKind("iterator generator")))
    return builder.untyped(ops::same_container, {builder.item(a, 0), builder.item(b, 0)});
  if (const Node own = is_builtin(left) ? own_container(builder, a) : Node())
    return builder.untyped(ops::same_container, {own, own_container(builder, b)});
  if (has_own_cell(left)) {
    return builder.untyped(ops::same_container, {builder.item(a, -1), builder.item(b, -1)});
  }
  if (const Node run = is_record(left, records::class_) ? run_of_class(builder, a, record_subject(left)) : Node())
    return builder.untyped(ops::same_container, {run, run_of_class(builder, b, record_subject(left))});
  if (is_enum_member(left)) return builder.apply(ops::equal, {builder.item(a, 1), builder.item(b, 1)});
  // CPython has one object for each bool and each small int.
  const auto is_small = [](Type type) { return type.integer() && *type.integer() >= -5 && *type.integer() <= 256; };
  if (is_number_of(left, DType::Bool) || (is_number_of(left, DType::I64) && (is_small(left) || is_small(right))))
    return builder.apply(ops::equal, {a, b});
  if ((left.is_scalar() || left.is(Kind::String)) && left.value() && right.value() && left.value() != right.value())
    return builder.boolean(false);
  if (left.is(Kind::Tuple) && left.name().empty() && left.children().empty()) return builder.boolean(true);
  const bool is_unique = left.is(Kind::None) || as_dtype(left).is(Kind::DType) || is_record(left, records::class_) ||
                         is_record(left, records::named_tuple) || (has_only_identity(left) && left.children().empty());
  if (is_unique && !(left.is(Kind::Function) && left.function().attr("signature")["nested"]))
    return builder.boolean(true);
  // As an error of types, it waits until the program runs where this is only one of the cases of a union.
  throw Error(ErrorKind::Type, "NotImplementedError",
              text("the identity of two values of type '", describe(left), "' cannot be compared"),
              "compare their contents with ==");
}

Operations kind_operations() {
  return {
      {ops::py::is, python_is},
      {ops::py::same, [](const Expansion& at) { return identical(at, at.operand(0), at.operand(1)); }},
      {ops::py::same_item, is_same_item},
      {ops::py::array_address, array_address},
      {ops::py::scalar_type,
       [](const Expansion& at) {
         return at.type(0).is(Kind::DType) ? make_scalar_type(at, at.type(0).dtype()) : at.operand(0);
       }},
      {ops::py::isinstance, python_isinstance},
      {ops::py::issubclass, python_issubclass},
      {ops::py::type, type_of},
      {ops::py::is_kind, is_kind},
      {ops::py::narrow, narrow_to_match},
      {ops::py::bound, require_bound},
      {ops::py::refuse, refuse_here},
  };
}

}  // namespace graft::python
