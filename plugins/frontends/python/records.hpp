// How Python's values that are not numbers, arrays, strings, tuples or lists appear in the IR: as records. All that
// identifies one is in its name and fields, never in a constant, because the specializer may forget constants.
//
//   "tuple "               (list); an open tuple, whose length is a run-time value. Nothing changes its list
//   "dict"                 fields are the keys, items are cells
//   "view keys"            (dict), also "view values" and "view items"
//   "class C"              (layout, members...); the layout's fields are the attributes of an instance
//   "object C"             (class, cells...)
//   "namedtuple P"         (layout, members...); the layout's items are the defaults. An instance is a record "P"
//   "partial f"            (callee, tuple of arguments, "keywords "); also a bound method
//   "descriptor property"  (function), also "descriptor staticmethod" and "descriptor classmethod"
//   "type scalar float32"  (dtype); a NumPy scalar type. The library uses the dtype in its place
//   "exception E"          () for the class, (tuple of arguments) for an instance
//   "range "               (start, stop, step, length or else the largest int, whether the length fits)
//   "iterator ..."         see operations/iteration.cpp
//   "module m", "operation m.f" (of a plugin or the application), "unsupported m.x", "slice ", "ellipsis ", "unbound "
#pragma once

#include <graft/builder.hpp>
#include <optional>
#include <string>

namespace graft::python {

using Names = std::vector<std::string_view>;

/// What a variable holds before it is assigned, and what stands for a missing default.
constexpr std::string_view k_unbound = "unbound ";

inline Attr string_list(Module module, const Names& names) {
  std::vector<Attr> items;
  for (const std::string_view name : names) items.push_back(module.literal(name));
  return module.list(items);
}

inline Node make_record(const Builder& builder, std::string_view name, const Nodes& items, const Names& fields = {}) {
  const Attr field_list = fields.empty() ? Attr() : string_list(builder.module(), fields);
  return builder.apply("tuple", items, {{"name", name}, {"fields", field_list}});
}

/// A record without items, which is a constant.
inline Node make_marker(Module module, std::string_view name) {
  return module.constant(module.record_type(name, {}, {}));
}

/// Whether the type is a record whose name starts with `prefix`.
inline bool is_record(Type type, std::string_view prefix) {
  return type.is(Kind::Tuple) && type.name().starts_with(prefix);
}

/// What follows the first word of a record's name.
inline std::string_view record_subject(Type type) { return type.name().substr(type.name().find(' ') + 1); }

inline bool is_dict(Type type) { return type.is(Kind::Tuple) && type.name() == "dict"; }
/// A list that is not changed anywhere so far, whose length and item types are known.
inline bool is_fixed_list(Type type) { return type.is(Kind::Tuple) && type.name() == "list"; }
inline bool is_list(Type type) { return type.is(Kind::List) || is_fixed_list(type); }

/// A plain or a named tuple.
inline bool is_tuple(Type type) {
  return type.is(Kind::Tuple) && type.name().find(' ') == std::string_view::npos && !is_list(type) && !is_dict(type);
}

inline bool is_open_tuple(Type type) { return is_record(type, "tuple "); }
inline Node make_open_tuple(const Builder& builder, Node list) { return make_record(builder, "tuple ", {list}); }

inline bool is_scalar_type(Type type) { return is_record(type, "type scalar "); }

inline Node make_scalar_type(const Builder& builder, DType dtype) {
  return make_record(builder, text("type scalar ", info(dtype).numpy_name), {builder.dtype(dtype)});
}

/// The dtype of a NumPy scalar type; any other type as it is.
inline Type as_dtype(Type type) { return is_scalar_type(type) ? type.child() : type; }

inline Names field_names(Type record) {
  Names names;
  for (const Attr field : record.fields()) names.push_back(field.string());
  return names;
}

inline std::optional<int64_t> find_field(Type record, std::string_view name) {
  int64_t position = 0;
  for (const Attr field : record.fields()) {
    if (field.string() == name) return position;
    ++position;
  }
  return std::nullopt;
}

inline std::string unbound_message(std::string_view name) {
  return text("the variable '", name, "' is read before it has a value");
}

/// The name of the function that returns the class of a named tuple with methods. Its instances do not hold it.
inline std::string class_holder_name(std::string_view record_name) { return text("class of ", record_name); }

}  // namespace graft::python
