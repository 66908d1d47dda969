// What the expansions know about classes and objects. objects.hpp describes their records.
#pragma once

#include "objects.hpp"
#include "operations.hpp"

namespace graft::python {

/// A record with named items, taken apart so that a changed one can be made.
class RecordParts {
 public:
  explicit RecordParts(std::string_view record_name) : name_(record_name) {}
  RecordParts(const Builder& builder, Node record)
      : name_(record.type().name()), names_(field_names(record.type())), items_(items_of(builder, record)) {}

  const Names& names() const { return names_; }
  const Nodes& items() const { return items_; }
  /// None if there is no such item.
  Node get(std::string_view name) const;
  /// A new item goes to the end.
  void set(std::string_view name, Node item);
  void erase(std::string_view name);
  Node build(const Builder& builder) const { return make_record(builder, name_, items_, names_); }

 private:
  std::string name_;
  Names names_;
  Nodes items_;
};

/// A new cell, empty or filled. It has its type at once, so an expansion can go on to look at a record that holds it.
inline Node make_cell(const Builder& builder, const Nodes& content) {
  const Module module = builder.module();
  return builder.create(ops::ref, content, {}, module.ref_type(module.any_type()), effect::allocate);
}

/// The type of a record's item of that name; none if it has no such item.
inline Type field_type(Type record, std::string_view name) {
  const auto position = find_field(record, name);
  return position ? record.child(static_cast<size_t>(*position)) : Type();
}

inline bool is_hidden_field(std::string_view name) { return name.empty() || name.starts_with(' '); }

// derivation.cpp

/// The class of the library's module `builtinbases` that does the work of such a base; none if there is none.
Node stand_in_for(const Builder& builder, Type base);
Node derive_class(const Expansion& at);

// classes.cpp

/// The type of an object's class.
Type class_type_of(Type object);
/// The class of an object or an exception, or the class itself, as a "class " record. None for any other value.
Node class_record_of(const Builder& builder, Node value);
/// What `__name__` gives for a class, an object or an exception.
std::string_view class_name_of(Type type);
bool is_value_class(Type class_type);
/// Whether the class is the one whose record has this subject, or inherits from it.
bool descends_from(Type class_type, std::string_view ancestor);
/// The bodies of the class and of its ancestors, in the order in which members are searched.
Nodes bodies_of(const Builder& builder, Node class_value);
/// The member of the first body that has it, or none. One that the program assigns later may pass the search on.
Node search_bodies(const Builder& builder, std::span<const Node> bodies, std::string_view name);
/// The class that has these bodies.
Node assemble_class(const Builder& builder, const Nodes& bodies);
/// The class with another body in place of its own.
Node with_body(const Builder& builder, Node class_value, Node body);
/// None if the class has no such member. Where that shows only at run time, it raises an AttributeError then.
Node class_member(const Builder& builder, Node class_value, std::string_view name);
/// The same with the "unbound " record in place of the error.
Node class_member_or_unbound(const Builder& builder, Node class_value, std::string_view name);
Node super_attribute(const Builder& builder, Node proxy, std::string_view name);
/// `__mro__`, `__bases__`, `__base__` or `__qualname__`; none for any other name.
Node class_description(const Builder& builder, Node class_value, std::string_view name);
Operations class_operations();

// objects.cpp

/// What the member `name` of a class gives when it is read through `owner`, which is an instance or the class.
Node bind_member(const Builder& builder, Node member, Node owner, std::string_view name = {});
/// Whether reading the member through an instance binds it to that instance.
bool is_method(Type member);
/// Whether a member handles assignments to the attribute of its name, as a property does.
bool is_data_descriptor(Type member);
Node construct_object(const Builder& builder, Node class_value, Arguments arguments);
/// None if the object is certain not to have it.
Node object_attribute(const Builder& builder, Node object, std::string_view name);
/// A bool; none if neither the object nor its class has a place for the attribute.
Node object_has_attribute(const Builder& builder, Node object, std::string_view name);
/// Unless `is_direct`, it goes through the class's `__setattr__`.
Node assign_object_attribute(const Builder& builder, Node object, std::string_view name, Node value, bool is_direct);
/// None if the object has no cell of that name.
Node attribute_cell(const Builder& builder, Node object, std::string_view name);
/// The list, dict or set inside an object whose class inherits from one, or the value of a member of an IntEnum or the
/// like. None for any other value.
Node inner_value(const Builder& builder, Node object);
Operations object_operations();

// object_state.cpp

/// Lowering gives a class the attributes that its own file assigns. Where an expansion finds that the program needs
/// more, it asks for one of these, and the specializer begins again.
enum class Revision : uint8_t {
  /// Every object gets an attribute of this name.
  Attribute,
  /// The same, and it may be deleted.
  Deletable,
  /// "CLASS NAME": the member may be assigned.
  Member,
  /// The objects of this class may be seen before `__init__` has run.
  SeenBlank,
  /// The objects of this class get a k_order_cell.
  KeepsOrder,
};

/// Returns only if the revision has been made already.
void revise(Module module, Revision revision, std::string_view subject);
bool is_revised(Module module, Revision revision, std::string_view subject);
/// What follows the prefix in each subject that has this revision.
Names revised_subjects(Module module, Revision revision, std::string_view prefix = {});
Operations object_state_operations();

// function_attributes.cpp

/// None unless it is a function of the program that has a place for the attribute.
Node function_attribute_cell(const Builder& builder, Node function, std::string_view name);
Node function_attribute(const Builder& builder, Node function, std::string_view name);
Operations function_attribute_operations();

// exception_classes.cpp

/// A built-in exception as a class that others can inherit from.
Node exception_class(const Builder& builder, std::string_view name);
inline bool is_exception_class(Type type) { return is_record(type, records::exception) && type.children().empty(); }
/// Whether it is an instance of a built-in exception or of a class that inherits from one.
bool is_exception_instance(Type type);
/// The `args` of a built-in exception. The program must not see a message that Python may word otherwise.
Node readable_arguments(const Builder& builder, Node exception);

// enumerations.cpp

/// What `auto()` gives: 1, 2, 3, the member's name, or 1, 2, 4.
enum class EnumStyle : uint8_t { Numbers, Strings, Flags };
/// Turns the values in the body of an enumeration into its members.
void make_enum_members(const Builder& builder, RecordParts& body, EnumStyle style);
Node enum_member_at(const Builder& builder, Node class_value, Node position);
bool is_enum_member(Type type);
/// `name`, `value` or what `__init__` has assigned; none for any other attribute.
Node enum_attribute(const Builder& builder, Node member, std::string_view name);
/// The value of a member that also is an int, a float or a string; any other value as it is.
Node without_enum(const Builder& builder, Node value);
Operations enumeration_operations();

// dataclasses.cpp

Node initialize_fields(const Builder& builder, Node initializer, Arguments arguments);
Operations dataclass_operations();

// kinds.cpp

/// Whether it is a class of the program or a built-in type.
bool is_type_value(Type type);

// patterns.cpp

Operations pattern_operations();

}  // namespace graft::python
