// Python's values that are not numbers, arrays, strings, tuples or lists are records in the IR. graft/records.hpp
// declares their kinds, and operations/iteration.cpp those of iterators.
#pragma once

#include <graft/builder.hpp>
#include <graft/ops.hpp>
#include <graft/records.hpp>
#include <optional>
#include <string>

#include "declarations.hpp"

namespace graft::python {

using Names = std::vector<std::string_view>;

inline constexpr RecordKind k_iterator("iterator ");
/// (object). What py.method gives in place of a bound method. The subject is the method's name.
inline constexpr RecordKind k_pending_method("pending ");
/// A module that is a file of the program.
inline constexpr RecordKind k_own_module("module ./");
/// The module `typing` and all that it holds, which mean nothing to a program.
inline constexpr RecordKind k_typing("module typing");

/// Holds in a program that may catch an exception, and so needs the object and not only its text. See graft/typing.hpp.
inline constexpr std::string_view k_exceptions_are_kept = "exceptions are kept";

/// Holds in a program that reads `__cause__` or `__context__`. Each built-in exception then has a cell for each.
inline constexpr std::string_view k_causes_are_read = "causes are read";

inline Attr string_list(Module module, const Names& names) {
  std::vector<Attr> items;
  for (const std::string_view name : names) items.push_back(module.literal(name));
  return module.list(items);
}

inline Node make_record(const Builder& builder, std::string_view name, const Nodes& items, const Names& fields = {}) {
  const Attr field_list = fields.empty() ? Attr() : string_list(builder.module(), fields);
  return builder.apply(ops::tuple, items, {{"name", name}, {"fields", field_list}});
}

/// A record without items, which is a constant.
inline Node make_marker(Module module, std::string_view name) {
  return module.constant(module.record_type(name, {}, {}));
}

/// What follows the first word of a record's name.
inline std::string_view record_subject(Type type) { return type.name().substr(type.name().find(' ') + 1); }

inline bool is_dict(Type type) { return is_record(type, records::dict); }
/// A list that is not changed anywhere so far, whose length and item types are known.
inline bool is_fixed_list(Type type) { return is_record(type, records::fixed_list); }
inline bool is_list(Type type) { return type.is(Kind::List) || is_fixed_list(type); }

/// A plain or a named tuple.
inline bool is_tuple(Type type) {
  return type.is(Kind::Tuple) && type.name().find(' ') == std::string_view::npos && !is_list(type) && !is_dict(type);
}

/// Of a tuple that nests without a bound, the specializer shows only the outer levels.
inline bool hides_items(Type type) {
  const Range<Type> items = type.children();
  return is_tuple(type) && std::any_of(items.begin(), items.end(), [](Type item) { return item.is(Kind::Any); });
}

inline bool is_open_tuple(Type type) { return is_record(type, records::open_tuple); }
inline Node make_open_tuple(const Builder& builder, Node list) {
  return make_record(builder, records::open_tuple, {list});
}

inline bool is_scalar_type(Type type) { return is_record(type, records::scalar_type); }

inline Node make_scalar_type(const Builder& builder, DType dtype) {
  return make_record(builder, records::scalar_type.named(info(dtype).numpy_name), {builder.dtype(dtype)});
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

inline std::string unbound_message(std::string_view error, std::string_view name) {
  if (error == "UnboundLocalError")
    return text("cannot access local variable '", name, "' where it is not associated with a value");
  return text("the variable '", name, "' is read before it has a value");
}

/// The name of the function that returns the class of a named tuple with methods. Its instances do not hold it.
inline std::string class_holder_name(std::string_view record_name) { return text("class of ", record_name); }

}  // namespace graft::python
