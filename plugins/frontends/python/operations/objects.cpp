// Objects of classes: making them, and reading, assigning and deleting their attributes.
#include <graft/ops.hpp>

#include "classes.hpp"
#include "lowering/program.hpp"

namespace graft::python {
namespace {

/// Tells an object that has no attributes from all others.
constexpr std::string_view k_identity_cell = " identity";

std::string missing_attribute(Type object, std::string_view name) {
  return text("'", class_name_of(object), "' object has no attribute '", name, "'");
}

bool is_definite(Type class_type, std::string_view name) {
  const Type state = field_type(class_type.child(0), name);
  return state && state.is(Kind::None);
}

/// Whether the cell holds the "unbound " record while the attribute is missing. Otherwise it is empty then.
bool marks_absence(Type class_type, std::string_view name) {
  const Type state = field_type(class_type.child(0), name);
  return state && !state.is(Kind::None) &&
         (is_record(state, k_deletable) || find_field(class_type, name) || find_field(class_type, "__getattr__"));
}

/// False if the class and all its ancestors have `__slots__`, and none lists the name.
bool has_slot_for(const Builder& builder, Node class_value, std::string_view name) {
  if (!find_field(class_value.type(), "__slots__")) return true;
  return std::ranges::any_of(bodies_of(builder, class_value), [&](Node body) {
    const Type slots = field_type(body.type(), "__slots__");
    if (!slots) return true;
    const Types listed = is_tuple(slots) || is_fixed_list(slots) ? slots.children().to_vector() : Types{slots};
    return std::ranges::any_of(listed, [&](Type slot) {
      if (!is_known_string(slot)) return true;
      const std::string_view word = slot.value().string();
      // A private name has its class's name before it.
      return word == name || word == "__dict__" || (word.starts_with("__") && name.ends_with(word));
    });
  });
}

bool is_abstract(Type member) {
  const Range<Type> parts = member.children();
  return is_record(member, k_abstract_method) ||
         (is_record(member, records::descriptor) && std::any_of(parts.begin(), parts.end(), is_abstract));
}

void require_concrete(Type class_type) {
  if (!find_field(class_type, "_abc_impl")) return;
  Names missing = field_names(class_type);
  std::erase_if(missing, [&](std::string_view name) { return !is_abstract(field_type(class_type, name)); });
  if (missing.empty()) return;
  std::ranges::sort(missing);
  std::string list;
  for (const std::string_view name : missing) list += text(list.empty() ? "" : ", ", name);
  raise_error("TypeError", text("Can't instantiate abstract class ", class_name_of(class_type), " with abstract method",
                                missing.size() > 1 ? "s " : " ", list));
}

Node blank_object(const Builder& builder, Node class_value) {
  const Module module = builder.module();
  const Type type = class_value.type();
  Names names = field_names(type.child(0));
  // Through `__dict__`, a descriptor can keep its value under its own name.
  const bool keeps_order =
      is_revised(module, Revision::KeepsOrder, record_subject(type)) && has_slot_for(builder, class_value, "__dict__");
  std::erase_if(names, [&](std::string_view name) {
    const Type member = field_type(type, name);
    return (member && is_data_descriptor(member) && !keeps_order) || !has_slot_for(builder, class_value, name);
  });
  if (names.empty()) names.push_back(k_identity_cell);
  Nodes cells;
  for (const std::string_view name : names) {
    const Nodes content = marks_absence(type, name) ? Nodes{make_marker(module, records::unbound)} : Nodes{};
    cells.push_back(make_cell(builder, content));
  }
  if (keeps_order) {
    names.push_back(k_order_cell);
    cells.push_back(make_cell(builder, {builder.string(" ")}));
  }
  return make_instance(builder, class_value, names, cells);
}

Node positional_tuple(const Builder& builder, const Arguments& arguments) {
  const Node given = builder.tuple(arguments.positional);
  return arguments.spread ? builder.untyped(ops::py::binary, {given, arguments.spread}, {{"operator", "+"}}) : given;
}

bool is_container_method(Type container, std::string_view name) {
  if (function_name(container) == "builtins.list")
    return is_listed("append clear copy count extend index insert pop remove reverse sort", name);
  if (function_name(container) == "builtins.tuple") return is_listed("count index", name);
  if (function_name(container) == "collections.deque") {
    return is_listed(
        "append appendleft clear count extend extendleft index insert maxlen pop popleft remove reverse rotate", name);
  }
  if (function_name(container) == "collections.Counter" && is_listed("elements most_common total", name)) return true;
  if (function_name(container) == "builtins.frozenset") {
    return is_listed("difference intersection isdisjoint issubset issuperset symmetric_difference union", name);
  }
  if (function_name(container) != "builtins.set")
    return is_listed("clear copy get items keys pop popitem setdefault update values", name);
  return is_listed(
      "add clear copy difference difference_update discard intersection intersection_update isdisjoint issubset "
      "issuperset pop remove symmetric_difference symmetric_difference_update union update",
      name);
}

/// What an object gives for an attribute that it does not hold itself.
Node attribute_from_class(const Builder& builder, Node object, std::string_view name) {
  if (const Node member = find_class_member(builder, object, name)) return bind_member(builder, member, object, name);
  const Type container = field_type(class_type_of(object.type()), "_container_type_");
  if (container && name == "_contents") return {};
  if (container && is_container_method(container, name))
    return builder.untyped(ops::py::getattr, {inner_value(builder, object)}, {{"name", name}});
  return call_special(builder, object, "__getattr__", {{builder.string(name)}});
}

Node own_or_member(const Expansion& at) {
  if (!is_record(at.type(0), records::unbound)) return at.operand(0);
  const std::string_view name = at.attr("name").string();
  const Node found = attribute_from_class(at, at.operand(1), name);
  return found ? found : at.raise("AttributeError", missing_attribute(at.type(1), name));
}

Node bound_or(const Expansion& at) {
  if (!is_record(at.type(0), records::unbound)) return at.operand(0);
  return at.attr("message") ? at.raise("AttributeError", at.attr("message").string()) : at.item(at.operand(1), 0);
}

/// Calls part 1, the setter, or part 2, the deleter, of a property.
Node call_property_part(const Builder& builder, Node property, int64_t part, std::string_view name,
                        const Nodes& arguments) {
  if (std::ssize(property.type().children()) <= part || builder.item(property, part).type().is(Kind::None)) {
    raise_error("AttributeError", text("property '", name, "' of '", class_name_of(arguments[0].type()),
                                       "' object has no ", part == 1 ? "setter" : "deleter"));
  }
  return call_value(builder, builder.item(property, part), {arguments});
}

/// A member that the program assigns is in a cell, so its own kind only shows once it is loaded.
Node check_assignable(const Expansion& at) {
  if (!is_data_descriptor(at.type(0))) return at.none();
  refuse(text("the property or descriptor '", at.attr("name").string(), "' is not supported in this form"),
         "define it with @property in the body of the class");
}

Node delete_attribute(const Expansion& at) {
  const std::string_view name = at.attr("name").string();
  const Node object = at.operand(0);
  if (!is_record(at.type(0), records::object)) {
    refuse(text("deleting an attribute of a '", describe(at.type(0)), "' is not supported"), "assign None to it");
  }
  if (!at.attr("direct").boolean(false)) {
    if (const Node result = call_special(at, object, "__delattr__", {{at.string(name)}})) return result;
  }
  const Type class_type = class_type_of(at.type(0));
  if (const Type member = field_type(class_type, name); member && is_data_descriptor(member)) {
    const Node descriptor = find_class_member(at, object, name);
    if (is_record(member, records::property)) return call_property_part(at, descriptor, 2, name, {object});
    const Node result = call_special(at, descriptor, "__delete__", {{object}});
    return result ? result : at.raise("AttributeError", "__delete__");
  }
  const Node cell = attribute_cell(at, object, name);
  if (!cell) return at.raise("AttributeError", missing_attribute(at.type(0), name));
  if (const Node order = attribute_cell(at, object, k_order_cell))
    call_builtin(at, "_forget_attribute", {order, at.string(name)});
  if (!marks_absence(class_type, name)) {
    revise(at.module(), Revision::Deletable, name);
    refuse(text("the attribute '", name, "' cannot be deleted"), "assign None to it");
  }
  at.untyped(ops::py::bound_or, {at.untyped(ops::load, {cell})}, {{"message", missing_attribute(at.type(0), name)}});
  return at.untyped(ops::store, {cell, make_marker(at.module(), records::unbound)});
}

Node make_value_object(const Expansion& at) {
  Names names;
  for (std::string_view rest = at.attr("attributes").string(); !rest.empty();) {
    names.push_back(rest.substr(0, rest.find(' ')));
    rest.remove_prefix(std::min(names.back().size() + 1, rest.size()));
  }
  return make_instance(at, at.operand(0), names, {at.operands().begin() + 1, at.operands().end()});
}

Node make_blank(const Expansion& at) {
  const Node class_value = class_record_of(at, at.operand(0));
  if (!class_value || is_value_class(class_value.type())) type_error("object.__new__ needs a class of the program");
  const Range<Type> states = class_value.type().child(0).children();
  if (!at.attr("is_hidden").boolean(false) &&
      std::any_of(states.begin(), states.end(), [](Type state) { return state.is(Kind::None); }))
    revise(at.module(), Revision::SeenBlank, record_subject(class_value.type()));
  require_concrete(class_value.type());
  return blank_object(at, class_value);
}

Node initialize_made(const Expansion& at) {
  const Node made = at.operand(0);
  if (!is_record(at.type(0), records::object) || !descends_from(class_type_of(at.type(0)), record_subject(at.type(1))))
    return made;
  if (const Node initializer = find_class_member(at, made, "__init__"))
    at.untyped(ops::py::call, {bind_member(at, initializer, made), at.operand(2), at.operand(3)});
  return made;
}

/// `conversion` applied to the value, or to what the first of the special methods that it has gives.
Node convert_number(const Expansion& at, std::string_view conversion, const Names& methods) {
  const Node value = without_enum(at, at.operand(0));
  for (const std::string_view method : value == at.operand(0) && !value.type().is_numeric() ? methods : Names()) {
    if (const Node result = call_special(at, value, method)) return at.untyped(conversion, {result});
  }
  if (is_record(value.type(), records::object)) type_error(text("a '", describe(value.type()), "' is no real number"));
  return at.untyped(conversion, {value});
}

}  // namespace

Node attribute_cell(const Builder& builder, Node object, std::string_view name) {
  const Type held = field_type(object.type(), name);
  return held && held.is(Kind::Ref) ? builder.item(object, *find_field(object.type(), name)) : Node();
}

Node inner_value(const Builder& builder, Node object) {
  if (!is_record(object.type(), records::object)) return {};
  if (find_field(class_type_of(object.type()), "_container_type_"))
    return object_attribute(builder, object, "_contents");
  const Node plain = without_enum(builder, object);
  return plain == object ? Node() : plain;
}

/// Built-in functions, which the library's stand for, are not bound. Its methods call their first parameter `self`.
/// What its decorators make is bound too: a nested function that starts with `*arguments`.
bool is_method(Type member) {
  if (is_record(member, k_function_object)) return is_method(member.child(0));
  if (!member.is(Kind::Function)) return is_record(member, k_initializer) || is_of_family(member, "cached");
  if (!member.function().attr("inline")) return true;
  const Attr signature = member.function().attr("signature");
  const Range<Attr> parameters = signature["parameters"].items();
  const std::string_view first = parameters.empty() ? "" : parameters[0].string();
  return first == "self" || (first == "*arguments" && signature["nested"]);
}

bool is_data_descriptor(Type member) {
  return is_record(member, records::property) ||
         (is_record(member, records::object) && find_field(class_type_of(member), "__set__"));
}

Node bind_member(const Builder& builder, Node member, Node owner, std::string_view name) {
  const Type type = member.type();
  if (type.is(Kind::Any) || type.is(Kind::Union))
    return builder.untyped(ops::py::bind, {member, owner}, {{"name", name}});
  const bool is_class = is_type_value(owner.type());
  const auto class_of_owner = [&] { return is_class ? owner : builder.untyped(ops::py::type, {owner}); };
  if (is_record(type, records::unbound)) return builder.raise("AttributeError", missing_attribute(owner.type(), name));
  if (is_record(type, k_abstract_method)) return bind_member(builder, builder.item(member, 0), owner, name);
  if (is_record(type, records::static_method)) return builder.item(member, 0);
  if (is_record(type, records::class_method))
    return make_partial(builder, builder.item(member, 0), {{class_of_owner()}});
  if (is_record(type, k_enum_member)) {
    return enum_member_at(builder, class_record_of(builder, owner),
                          builder.integer(std::stoll(std::string(record_subject(type)))));
  }
  if (is_record(type, records::object) && find_field(class_type_of(type), "__get__"))
    return call_special(builder, member, "__get__", {{is_class ? builder.none() : owner, class_of_owner()}});
  if (is_class) return member;
  if (is_record(type, records::property, k_cached_property)) {
    const Node value = call_value(builder, builder.item(member, 0), {{owner}});
    if (is_record(type, k_cached_property)) assign_object_attribute(builder, owner, name, value, true);
    return value;
  }
  return is_method(type) || is_record(owner.type(), RecordKind("object numpy."), RecordKind("object random."))
             ? make_partial(builder, member, {{owner}})
             : member;
}

Node construct_object(const Builder& builder, Node class_value, Arguments arguments) {
  const Type type = class_value.type();
  if (is_value_class(type)) {
    arguments.positional.insert(arguments.positional.begin(), class_value);
    return call_value(builder, class_member(builder, class_value, "__new__"), arguments);
  }
  if (const Node found = call_special(builder, class_value, "__call__", arguments)) return found;
  if (const Node maker = class_member(builder, class_value, "__new__")) {
    const Node given = positional_tuple(builder, arguments);
    const Node keywords = make_record(builder, records::keywords, arguments.keyword_values, arguments.keywords);
    arguments.positional.insert(arguments.positional.begin(), class_value);
    return builder.untyped(ops::py::initialize, {call_value(builder, maker, arguments), class_value, given, keywords});
  }
  require_concrete(type);
  const Node object = blank_object(builder, class_value);
  if (is_exception_instance(object.type())) {
    const Node given = positional_tuple(builder, arguments);
    if (const Node cell = attribute_cell(builder, object, "args")) builder.untyped(ops::store, {cell, given});
  }
  if (const Node initializer = class_member(builder, class_value, "__init__")) {
    arguments.positional.insert(arguments.positional.begin(), object);
    call_value(builder, initializer, arguments);
  } else if (!arguments.positional.empty() || !arguments.keywords.empty() || arguments.spread) {
    type_error(text(class_name_of(type), "() takes no arguments"));
  }
  return object;
}

Node object_attribute(const Builder& builder, Node object, std::string_view name) {
  const Type class_type = class_type_of(object.type());
  if (const Node part = is_enum_member(object.type()) ? enum_attribute(builder, object, name) : Node()) return part;
  const auto position = find_field(object.type(), name);
  const Type member = field_type(class_type, name);
  if (name == "__dict__") return call_builtin(builder, "vars", {object});
  if (!position || name.empty() || (member && is_data_descriptor(member)))
    return attribute_from_class(builder, object, name);
  const Node held = builder.item(object, *position);
  if (!held.type().is(Kind::Ref)) return held;
  if (is_definite(class_type, name)) return builder.untyped(ops::load, {held});
  if (marks_absence(class_type, name))
    return builder.untyped(ops::py::own_or_member, {builder.untyped(ops::load, {held}), object}, {{"name", name}});
  return builder.untyped(ops::load, {held},
                         {{"error", "AttributeError"}, {"message", missing_attribute(object.type(), name)}});
}

Node object_has_attribute(const Builder& builder, Node object, std::string_view name) {
  const Node class_value = class_record_of(builder, object);
  const Type class_type = class_value.type();
  const Type member = field_type(class_type, name);
  const auto is_bound = [&](Node value) {
    return builder.untyped(ops::bit_not, {builder.untyped(ops::py::is_kind, {value}, {{"kind", "unbound"}})});
  };
  const bool is_computed = member ? is_record(member, records::property, k_cached_property, records::object)
                                  : find_field(class_type, "__getattr__") && !is_definite(class_type, name);
  if (is_computed && is_record(object.type(), records::object))
    return call_builtin(builder, "_can_read", {object, builder.string(name)});
  Node found = class_member_or_unbound(builder, class_value, name);
  if (found && !(member && is_record(member, k_late_member))) return builder.boolean(true);
  if (const Type container = field_type(class_type, "_container_type_");
      container && is_container_method(container, name))
    return builder.boolean(true);
  if (is_record(object.type(), records::object)) {
    const Node cell = attribute_cell(builder, object, name);
    if (cell ? is_definite(class_type, name) : find_field(object.type(), name).has_value())
      return builder.boolean(true);
    if (cell && !marks_absence(class_type, name)) return builder.untyped(ops::is_set, {cell});
    const Node own = cell ? builder.untyped(ops::load, {cell}) : Node();
    if (own) found = found ? builder.untyped(ops::py::bound_or, {own, builder.tuple({found})}) : own;
  }
  return found ? is_bound(found) : Node();
}

Node assign_object_attribute(const Builder& builder, Node object, std::string_view name, Node value, bool is_direct) {
  const Type type = object.type();
  if (!is_direct) {
    if (const Node result = call_special(builder, object, "__setattr__", {{builder.string(name), value}}))
      return result;
  }
  const Node class_value = class_record_of(builder, object);
  if (const Node member = class_member_or_unbound(builder, class_value, name)) {
    if (is_record(member.type(), records::property))
      return call_property_part(builder, member, 1, name, {object, value});
    if (is_data_descriptor(member.type())) return call_special(builder, member, "__set__", {{object, value}});
    if (member.type().is(Kind::Any)) builder.untyped(ops::py::check_assignable, {member}, {{"name", name}});
  }
  if (const Node cell = attribute_cell(builder, object, name)) {
    if (const Node order = name == "_contents" && find_field(class_value.type(), "_container_type_")
                               ? Node()
                               : attribute_cell(builder, object, k_order_cell)) {
      const Node is_listed_already =
          marks_absence(class_value.type(), name) ? builder.boolean(false) : builder.untyped(ops::is_set, {cell});
      call_builtin(builder, "_note_attribute", {order, builder.string(name), is_listed_already});
    }
    return builder.untyped(ops::store, {cell, value});
  }
  if (is_value_class(class_value.type()) || (is_enum_member(type) && is_listed("name value", name)))
    raise_error("AttributeError", text("the attribute '", name, "' of a '", describe(type), "' cannot be assigned"));
  if (!has_slot_for(builder, class_value, name)) raise_error("AttributeError", missing_attribute(type, name));
  if (is_listed("__class__ __dict__", name))
    refuse(text("assigning '", name, "' is not supported"), "assign each attribute");
  revise(builder.module(), Revision::Attribute, name);
  refuse(text("a '", describe(type), "' has no place for the attribute '", name, "'"),
         "keep the value in a dict or in another object");
}

Operations object_operations() {
  return {
      {ops::py::bind,
       [](const Expansion& at) { return bind_member(at, at.operand(0), at.operand(1), at.attr("name").string("")); }},
      {ops::py::own_or_member, own_or_member},
      {ops::py::bound_or, bound_or},
      {ops::py::check_assignable, check_assignable},
      {ops::py::delattr, delete_attribute},
      {ops::py::instance, make_value_object},
      {ops::py::blank, make_blank},
      {ops::py::initialize, initialize_made},
      {ops::py::index,
       [](const Expansion& at) {
         if (is_large(at.type(0)) && ops::py::index.unbounded(at)) return at.operand(0);
         return convert_number(at, ops::np::index, {"__index__"});
       }},
      {ops::py::int_, [](const Expansion& at) { return convert_number(at, ops::np::int_, {"__int__", "__index__"}); }},
      {ops::py::float_,
       [](const Expansion& at) { return convert_number(at, ops::np::float_, {"__float__", "__index__"}); }},
  };
}

}  // namespace graft::python
