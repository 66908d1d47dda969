// The records and the operations of Python's object model.
//
// A class is a record: its layout, which names the attributes of an instance, and then its members. An object holds
// its class and one cell for each attribute. So the type of an object tells all its methods, and they are found when
// the program is compiled.
//
// What one `class` statement defines is a *body*, which looks like a class without bases. A class with bases has the
// members of all its ancestors' bodies, the nearest first, and keeps the bodies themselves for `super()`.
//
// A *value class* is a class of the library, such as `complex`, that has `__new__` in place of `__init__`. Its objects
// hold their attributes without cells, and its members are fetched from the library when they are used.
#pragma once

#include "records.hpp"

namespace graft::python {

/// (real, imag) after the class. Both are Python floats.
inline constexpr RecordKind k_complex("object builtins.complex");
inline constexpr RecordKind k_not_implemented("NotImplementedType ");
/// (object or class). The subject is the class after which the search for a member starts.
inline constexpr RecordKind k_super("super ");
/// (function, (), keywords, attributes...). To a call, it is a partial application without arguments.
inline constexpr RecordKind k_function_object("partial function ");
/// (function)
inline constexpr RecordKind k_abstract_method("descriptor abstract"), k_cached_property("descriptor cached");
/// (cell). A member that the program may assign, and that counts as absent while its cell holds the "unbound " record.
inline constexpr RecordKind k_late_member("late ");
/// (). A member of an enumeration as its class holds it. The subject is its position.
inline constexpr RecordKind k_enum_member("member ");
/// (fields, whether to call `__post_init__`). The `__init__` of a dataclass.
inline constexpr RecordKind k_initializer("initializer "), k_frozen_initializer("initializer frozen");
/// (value or unbound). The subject is field, InitVar or KW_ONLY.
inline constexpr RecordKind k_annotation("annotation ");
/// A layout's item is None if every instance has the attribute, this if `del` may remove it, and otherwise unbound.
inline constexpr RecordKind k_deletable("deletable ");
inline constexpr RecordKind k_value_class_layout("layout value");

// Fields of a class that no program can name. Only the first belongs to the class; the others belong to its body.
inline constexpr std::string_view k_bodies_field = " bodies", k_bases_field = " bases", k_lineage_field = " lineage",
                                  k_annotations_field = " annotations", k_qualified_name_field = " qualified name";

/// A cell in the body of a class whose statement may run more than once. It tells apart the classes that this makes.
inline constexpr std::string_view k_run_field = " run";
/// A cell that an object has only if the program asks for its `__dict__`. It holds the names of the attributes in the
/// order in which they were assigned, each between spaces.
inline constexpr std::string_view k_order_cell = " order";

/// `path` is "module.name".
inline Node make_value_class(Module module, std::string_view path) {
  return module.constant(module.record_type(records::class_.named(path), string_list(module, {""}),
                                            {make_marker(module, k_value_class_layout).type()}));
}

inline Node make_instance(const Builder& builder, Node class_value, Names attributes, Nodes values) {
  attributes.insert(attributes.begin(), "");
  values.insert(values.begin(), class_value);
  return make_record(builder, records::object.named(record_subject(class_value.type())), values, attributes);
}

inline Node make_complex(const Builder& builder, Node real, Node imaginary) {
  return make_instance(builder, make_value_class(builder.module(), "builtins.complex"), {"real", "imag"},
                       {real, imaginary});
}

/// The built-in exception and its ancestors, the nearest first. Empty for any other name.
Names exception_lineage(std::string_view name);

}  // namespace graft::python

namespace graft::ops::py {

// Classes

GRAFT_PY_OP(derive, "The class that has this body, a tuple of bases and a record of keywords.",
            (body, bases, keywords));
GRAFT_PY_OP(with_member, "The class with the only item of a tuple as its member `name`, unless its body has one.",
            (class_value, member), (name, required<std::string_view>));
GRAFT_PY_OP(defines, "Whether a class, or that of an object, has the member `name`; with `own`, in its body.", (value),
            (name, required<std::string_view>), (own, or_else(false)));
GRAFT_PY_OP(super, "Python's super(). The class is operand 1, or the one named `after`.", (self), (class_value, rest),
            (after, optional<std::string_view>));
GRAFT_PY_OP(plain_class, "The class of a named tuple without its members; any other class as it is.", (class_value));
GRAFT_PY_OP(class_key, "A constant string that no other class has.", (class_value));
GRAFT_PY_OP(issubclass, "Python's issubclass.", (class_value, pattern));
GRAFT_PY_OP(dataclass,
            "A tuple of the class with its fields, and of the names of those that are shown, compared and hashed.",
            (class_value), (init, required<bool>), (frozen, required<bool>), (kw_only, required<bool>));
GRAFT_PY_OP(enumeration, "The class that a call of Enum with names makes.", (base, name, names, start));

// Objects

GRAFT_PY_OP(instance, "An object of a value class. Spaces separate the names of its `attributes`.", (class_value),
            (values, rest), (attributes, required<std::string_view>));
GRAFT_PY_OP(delattr, "Deletes the attribute `name`; if `direct`, without asking `__delattr__`.", (object),
            (name, required<std::string_view>), (direct, or_else(false)));
GRAFT_PY_OP(attributes, "A tuple of the attributes that a tuple of constant strings names.", (object, names));
GRAFT_PY_OP(bound_or, "The value unless it is unbound; then the only item of a tuple, or an AttributeError.", (value),
            (otherwise, rest), (message, optional<std::string_view>));
GRAFT_PY_OP(
    blank,
    "A new object of a class, or like another, without attributes. Unless `is_hidden`, the program may see it so.",
    (model), (is_hidden, or_else(false)));
GRAFT_PY_OP(initialize, "Calls `__init__` of what `__new__` has given, if that is an instance of the class.",
            (made, class_value, arguments, keywords));
GRAFT_PY_OP(attribute_order, "The cell that lists the attributes which an object has.", (object));
GRAFT_PY_OP(attribute_names, "A tuple of the attributes that an object may have, perhaps with its class's `members`.",
            (object), (members, or_else(false)));
GRAFT_PY_OP(own_cell, "The cell of an object's attribute `name`.", (object), (name, required<std::string_view>));
GRAFT_PY_OP(with_attribute, "A function that has a place for the attribute `name`; any other value as it is.", (value),
            (name, required<std::string_view>));
GRAFT_PY_OP(wraps, "The function, under the name of the one that it wraps.", (wrapper, wrapped));
GRAFT_PY_OP(for_cells, "Calls a function with each cell of one object, the same cell of another, and one more value.",
            (function, source, target, extra));
GRAFT_PY_OP(has_address, "Whether py.address tells the value from all others.", (value));
GRAFT_PY_OP(holds_objects, "Whether the value may be, or may hold, an object that has cells.", (value));
GRAFT_PY_OP(copies_of, "The global cell in which `deepcopy` notes its copies of values of this type.", (value));
GRAFT_PY_OP(unless_declined, "What an operator's method gave, or for NotImplemented the result of the next ones.",
            (result, a, b), (operator_, spelled("operator")), (tried, required<int64_t>));
GRAFT_PY_OP(unless_declined_one, "py.unless_declined for one member of a union at a time.", (result, a, b),
            (operator_, spelled("operator")), (tried, required<int64_t>));
GRAFT_PY_OP(index, "np.index, which also takes an object with `__index__`, and if `unbounded` a large int.", (value),
            (unbounded, or_else(false)));
GRAFT_NAMED_OP(int_, "py.int", "np.int, which also takes an object with `__int__` or `__index__`.", (value));
GRAFT_NAMED_OP(float_, "py.float", "np.float, which also takes an object with `__float__` or `__index__`.", (value));
GRAFT_PY_OP(complex_spec, "A constant format spec for a complex number, as its padding, its sign and the rest.",
            (spec));

// Patterns of `match`

GRAFT_PY_OP(fits_sequence, "Whether a value is a sequence of `count` items, or with `at_least` of that many or more.",
            (value), (count, required<int64_t>), (at_least, required<bool>));
GRAFT_PY_OP(fitting_sequence, "The value, for which py.fits_sequence is known to hold.", (value),
            (count, required<int64_t>), (at_least, required<bool>));
GRAFT_PY_OP(match_argument,
            "What the pattern at `position` in a class pattern matches; with `test`, whether it exists.",
            (value, class_value), (position, required<int64_t>), (test, or_else(false)));

}  // namespace graft::ops::py
