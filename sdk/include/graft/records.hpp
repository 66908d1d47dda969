// The kinds of record. A record is a tuple type with a name, and the name tells its kind.
//
// All that identifies a record is in its name and its fields, never in a constant item, because the specializer may
// forget constants.
#pragma once

#include "type.hpp"

namespace graft {

/// A kind whose name has a space stands for all records that start so: "object " covers "object Point".
class RecordKind {
 public:
  constexpr explicit RecordKind(std::string_view name) : name_(name) {}

  constexpr operator std::string_view() const { return name_; }

  bool covers(std::string_view record_name) const {
    return name_.find(' ') == std::string_view::npos ? record_name == name_ : record_name.starts_with(name_);
  }

  bool covers(Type type) const { return type.is(Kind::Tuple) && covers(type.name()); }

  /// The name of the record of this kind for a subject, such as a class.
  std::string named(std::string_view subject) const { return text(name_, subject); }

 private:
  std::string_view name_;
};

/// Whether the type is a record of one of these kinds.
template <std::same_as<RecordKind>... Kinds>
bool is_record(Type type, Kinds... kinds) {
  return (kinds.covers(type) || ...);
}

namespace records {

// The host knows these two. They have a text form of their own, and applications pass them.

/// The fields are the keys, and the items are cells.
inline constexpr RecordKind dict("dict");
/// A list whose length and item types are known, because nothing changes it.
inline constexpr RecordKind fixed_list("list");

// Python's values, with their items in parentheses. An instance of a named tuple has its class's bare name.

/// (list). A tuple whose length is a run-time value. Nothing changes the list.
inline constexpr RecordKind open_tuple("tuple ");
/// (dict). The subject is keys, values or items.
inline constexpr RecordKind view("view ");
/// (layout, members...). The layout's fields are the attributes of an instance.
inline constexpr RecordKind class_("class ");
/// (layout, members...). The layout's items are the defaults.
inline constexpr RecordKind named_tuple("namedtuple ");
inline constexpr RecordKind layout("layout ");
/// (class, cells...)
inline constexpr RecordKind object("object ");
/// (callee, tuple of arguments, keywords). Also a bound method.
inline constexpr RecordKind partial("partial ");
/// The fields are the names of keyword arguments.
inline constexpr RecordKind keywords("keywords ");
/// (function). The subject is the decorator.
inline constexpr RecordKind descriptor("descriptor "), property("descriptor property"),
    static_method("descriptor staticmethod"), class_method("descriptor classmethod");
/// A type that is no class of the program. A NumPy scalar type holds its dtype, and a union its members.
inline constexpr RecordKind type("type "), scalar_type("type scalar "), none_type("type NoneType"),
    union_type("type union");
/// () for the class, and (tuple of arguments) for an instance.
inline constexpr RecordKind exception("exception ");
/// (start, stop, step, length or else the largest int, whether the length fits)
inline constexpr RecordKind range("range ");
/// (start, stop, step)
inline constexpr RecordKind slice("slice ");
inline constexpr RecordKind ellipsis("ellipsis ");
/// (). The subject is the dotted name of a module, of an operation of a plugin or the application, or of something that
/// graft does not have.
inline constexpr RecordKind module("module "), operation("operation "), unsupported("unsupported ");
/// (). What a variable holds before it is assigned, and what stands for a missing default.
inline constexpr RecordKind unbound("unbound ");

}  // namespace records
}  // namespace graft
