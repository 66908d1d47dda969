// Reading and assigning attributes. Those of built-in kinds are functions of the library, found by their names.
#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <graft/typing.hpp>

#include "builtin_kinds.hpp"
#include "classes.hpp"
#include "complex_arrays.hpp"
#include "lowering/program.hpp"

namespace graft::python {
namespace {

std::string no_attribute(Type type, std::string_view name) {
  if (is_record(type, records::class_) && !descends_from(type, "enum.Enum"))
    return text("type object '", class_name_of(type), "' has no attribute '", name, "'");
  return text("'", describe(type), "' object has no attribute '", name, "'");
}

Node library_attribute(const Builder& builder, Node value, std::string_view module, std::string_view attribute_prefix,
                       std::string_view method_prefix, std::string_view name) {
  if (const Node getter = library_value(builder, module, text(attribute_prefix, name))) {
    return call_value(builder, getter, {{value}});
  }
  const Node method = library_value(builder, module, text(method_prefix, name));
  return method ? make_partial(builder, method, {{value}}) : Node();
}

/// The library treats numbers and element types as arrays where that is handy. A program may not.
Node numeric_attribute(const Builder& builder, Node value, std::string_view name, bool is_lenient) {
  const Type type = value.type();
  if (type.is(Kind::Number) && is_listed("as_integer_ratio denominator numerator", name))
    return library_attribute(builder, value, "builtins", "_number_attribute_", "_number_", name);
  const bool is_of_numbers = is_listed("is_integer bit_length bit_count", name);
  const bool is_of_dtypes = is_listed("kind name type", name);
  const bool exists = type.is(Kind::Number)  ? is_of_numbers || is_listed("real imag conjugate", name)
                      : type.is(Kind::DType) ? is_of_dtypes || name == "itemsize"
                                             : !is_of_dtypes && !(is_of_numbers && type.is_tensor());
  if (!exists && !is_lenient) {
    const bool is_of_any_value = is_listed("__abs__ __bool__ __format__ __hash__ __neg__ __repr__ __str__", name);
    if (type.is(Kind::Number) && !is_of_any_value) type_error(no_attribute(type, name), "AttributeError");
    return {};
  }
  if (name == "type" && !is_lenient) return make_scalar_type(builder, type.dtype());
  return library_attribute(builder, value, "numpy", "_attribute_", "_method_", name);
}

Node name_attribute(const Builder& builder, Type type) {
  type = as_dtype(type);
  if (type.is(Kind::DType)) return builder.string(info(type.dtype()).numpy_name);
  if (type.is(Kind::Function)) {
    const Attr name = type.function().attr("signature")["name"];
    const bool is_certain = name && !function_name(type).starts_with("numpy.");
    if (function_name(type) == "numpy.ndarray" || is_certain) return builder.string(name.string());
  }
  if (is_type_value(type) && type.is(Kind::Tuple)) return builder.string(class_name_of(type));
  return {};
}

Node field_tuple(const Builder& builder, Type record) {
  Nodes names;
  for (const std::string_view field : field_names(record)) names.push_back(builder.string(field));
  return builder.tuple(names);
}

/// Of a class, a built-in exception or the class of a named tuple.
Node class_attribute(const Builder& builder, Node value, std::string_view name) {
  const Node record = class_record_of(builder, value);
  if (const Node member = class_member(builder, record ? record : value, name))
    return bind_member(builder, member, value, name);
  if (record) {
    if (const Node description = class_description(builder, record, name)) return description;
    // The attributes of all classes and of all enumerations.
    const std::string_view module = descends_from(record.type(), "enum.Enum") && name != "mro" ? "enum" : "builtins";
    const Node general = library_attribute(builder, value, module, "_type_attribute_", "_type_", name);
    return general ? general : library_value(builder, "builtins._object", name);
  }
  if (name == "_fields") return field_tuple(builder, value.type().child(0));
  return library_attribute(builder, value, "builtins", "_class_attribute_", "_class_", name);
}

/// What the program defines for an object or a named tuple. The instance's own attributes hide those of its class.
Node defined_attribute(const Builder& builder, Node value, std::string_view name) {
  const Type type = value.type();
  if (is_record(type, records::object)) {
    if (const Node own = object_attribute(builder, value, name)) return own;
    if (const Node plain = without_enum(builder, value); plain != value)
      return builder.untyped(ops::py::getattr, {plain}, {{"name", name}});
    const Node general = name.starts_with("__") ? library_value(builder, "builtins._object", name) : Node();
    return general ? bind_member(builder, general, value, name) : Node();
  }
  if (is_exception_instance(type) && is_listed("args errno strerror filename", name) &&
      std::ranges::count(exception_lineage(record_subject(type)), "OSError") != 0)
    return call_builtin(builder, text("_os_error_", name),
                        {name == "args" ? readable_arguments(builder, value) : builder.item(value, 0)});
  if (is_exception_instance(type) && name == "args") {
    if (is_listed("AxisError MPI.Exception OverflowError UFuncTypeError UnicodeDecodeError UnicodeEncodeError",
                  record_subject(type)) &&
        is_reconsidered(type.module(), k_exceptions_are_kept))
      call_builtin(builder, "_require_parts", {value});
    return readable_arguments(builder, value);
  }
  if (is_exception_instance(type) && is_listed("__cause__ __context__", name)) {
    if (!is_reconsidered(type.module(), k_causes_are_read)) reconsider(type.module(), k_causes_are_read);
    if (type.children().size() > 1)
      return builder.untyped(ops::load, {builder.item(value, name == "__cause__" ? 1 : 2)});
  }
  if (const auto field = is_tuple(type) ? find_field(type, name) : std::nullopt) return builder.item(value, *field);
  const Node member = find_class_member(builder, value, name);
  return member ? bind_member(builder, member, value, name) : Node();
}

Node range_attribute(const Builder& builder, Node value, std::string_view name) {
  const Names parts{"start", "stop", "step"};
  const auto part = std::ranges::find(parts, name);
  return part == parts.end() ? Node() : builder.item(value, part - parts.begin());
}

/// Of a tuple, a list, a dict or a string. The library has them, as `_list_append` for `append`.
Node container_attribute(const Builder& builder, Node value, std::string_view name) {
  const Type type = value.type();
  const bool is_named_tuple = is_tuple(type) && !type.name().empty();
  if ((name.starts_with('_') || is_private_to_library(name)) && !is_named_tuple) return {};
  if (name == "_fields") return field_tuple(builder, type);
  const std::string kind = is_tuple(type) ? "tuple" : describe(type);
  if (!is_listed("tuple list dict str", kind) || is_record(type, records::object) || is_builtin(type)) return {};
  return library_attribute(builder, value, "builtins", text('_', kind, "_attribute_"), text('_', kind, '_'), name);
}

/// The attribute of a value whose kind alone says where to look: a module, a class, a range and so on. Nothing for any
/// other value; an absent node if it is of such a kind and lacks the attribute.
std::optional<Node> attribute_by_kind(const Builder& builder, Node value, std::string_view name, bool is_lenient) {
  const Type type = value.type();
  if (is_record(type, records::module)) return module_attribute(builder, record_subject(type), name);
  if (is_record(type, records::class_, records::named_tuple) || is_exception_class(type))
    return class_attribute(builder, value, name);
  if (is_record(type, records::range, records::slice)) return range_attribute(builder, value, name);
  if (is_record(type, k_iterator))
    return library_attribute(builder, value, "builtins", "_iterator_attribute_", "_iterator_", name);
  if (is_scalar_type(type) && is_lenient) return numeric_attribute(builder, builder.item(value, 0), name, true);
  if (type.is_numeric() || type.is(Kind::DType)) return numeric_attribute(builder, value, name, is_lenient);
  if (function_name(type).starts_with("numpy."))
    return library_attribute(builder, value, "numpy", "_ufunc_attribute_", "_ufunc_", name);
  return std::nullopt;
}

/// The same for the values that stand in for another, and so answer even for `__class__`.
std::optional<Node> attribute_of_proxy(const Builder& builder, Node value, std::string_view name) {
  const Type type = value.type();
  if (is_record(type, k_super)) return super_attribute(builder, value, name);
  if (function_name(type) == "builtins.object") return library_value(builder, "builtins._object", name);
  if (const Node base = is_listed("__init__ __new__", name) ? stand_in_for(builder, type) : Node())
    return builder.untyped(ops::py::getattr, {base}, {{"name", name}});
  if (is_record(type, records::property))
    return library_attribute(builder, value, "builtins", "_property_attribute_", "_property_", name);
  return std::nullopt;
}

/// The attribute of an object, a tuple or a container: what its class defines, and else what the library has for it.
Node attribute_of_instance(const Builder& builder, Node value, std::string_view name) {
  if (const Node defined = defined_attribute(builder, value, name)) return defined;
  return is_numpy_complex(value.type()) ? library_attribute(builder, value, "numpy", "_attribute_", "_method_", name)
                                        : container_attribute(builder, value, name);
}

/// None where graft knows no such attribute. The library's own code `is_lenient`; see numeric_attribute.
Node find_attribute(const Builder& builder, Node value, std::string_view name, bool is_lenient) {
  const Type type = value.type();
  if (is_record(type, k_own_module)) return own_module_attribute(builder, type, name);
  if (const Node builtin = builtin_attribute(builder, value, name)) return builtin;
  if (const Node own = function_attribute(builder, value, name)) return own;
  if (name == "__name__" && !is_record(type, records::object)) return name_attribute(builder, type);
  if (const auto found = attribute_of_proxy(builder, value, name)) return *found;
  if (name == "__class__") return builder.untyped(ops::py::type, {value});
  if (const auto found = attribute_by_kind(builder, value, name, is_lenient)) return *found;
  return attribute_of_instance(builder, value, name);
}

/// Whether Python is certain not to have an attribute that graft does not know.
bool knows_all_attributes(Type type, std::string_view name) {
  if (is_numpy_complex(type)) return false;
  if (is_listed("__cause__ __context__ __name__", name) &&
      (type.is(Kind::None) || type.is(Kind::String) || type.is_scalar()))
    return true;
  if (name == "__name__" && is_partial_of_functools(type)) return true;
  if (!name.starts_with("__")) {
    if (type.is(Kind::String) && name == "maketrans") return false;
    if (is_record(type, k_function_object) || (type.is(Kind::Function) && !type.function().attr("library")))
      return true;
    if (is_record(type, records::exception) && is_exception_instance(type))
      return !is_listed(
          "add_note encoding end errno filename filename2 lineno msg name obj object offset path reason start strerror "
          "text",
          name);
  }
  if (is_record(type, records::object) && name.starts_with("__")) {
    return !is_listed(
               "__annotations__ __dict__ __dir__ __doc__ __ge__ __getattribute__ __getstate__ __gt__ __hash__ __le__ "
               "__lt__ __module__ __new__ __reduce__ __reduce_ex__ __repr__ __sizeof__ __weakref__",
               name) &&
           !is_exception_instance(type) && !is_value_class(class_type_of(type));
  }
  const bool has_all_methods = type.is(Kind::String) || is_dict(type) || is_of_family(type, "table") ||
                               is_of_family(type, "sets") || is_of_family(type, "deque") || is_of_family(type, "bytes");
  return !name.starts_with("__") &&
         (has_all_methods || type.is(Kind::None) || type.is(Kind::Union) || is_tuple(type) || is_list(type) ||
          is_record(type, records::class_, records::object, k_super, k_own_module));
}

Node get_attribute(const Expansion& at) {
  const std::string_view name = at.attr("name").string();
  const Type type = at.type(0);
  const Node found = find_attribute(at, at.operand(0), name, at.attr("lenient").boolean(false));
  if (found && is_record(found.type(), records::unsupported)) reject(found.type(), {});
  if (found) return found;
  if (name.starts_with("__") && !is_record(type, records::object, records::class_, records::unsupported) &&
      !is_type_value(type)) {
    if (const Node method = library_value(at, "builtins._any_value", name))
      return make_partial(at, method, {{at.operand(0)}});
  }
  if (at.attr("raises").boolean(false) && knows_all_attributes(type, name))
    raise_error("AttributeError", no_attribute(type, name));
  if (knows_all_attributes(type, name) || is_record(type, records::unsupported)) {
    reject(type, no_attribute(type, name), "AttributeError");
  }
  refuse(text("the attribute '", name, "' of a '", describe(type), "' does not exist or is not supported"),
         "see the language reference for what is supported");
}

/// Whether reading the attribute only binds a function of the class, so that it makes no difference when that happens.
bool has_plain_method(Type type, std::string_view name) {
  if (!is_record(type, records::object) || find_field(type, name)) return false;
  const Type member = field_type(class_type_of(type), name);
  return member && member.is(Kind::Function);
}

/// A bound method for each class would be made on the heap, only for the call to tell the classes apart again.
Node get_method(const Expansion& at) {
  if (!at.type(0).is(Kind::Union)) return get_attribute(at);
  const std::string_view name = at.attr("name").string();
  const Types members = at.type(0).alternatives();
  const auto plain = std::ranges::count_if(members, [&](Type member) { return has_plain_method(member, name); });
  const bool may_be_none = static_cast<bool>(find_alternative(at.type(0), at.module().none_type()));
  if (plain + (may_be_none ? 1 : 0) < std::ssize(members) || name.starts_with("__"))
    return at.untyped(ops::py::getattr, at.operands(), {{"name", name}});
  if (may_be_none) {
    const Node is_none = at.untyped(ops::py::same, {at.operand(0), at.none()});
    at.untyped(ops::check, {at.boolean(true), at.untyped(ops::bit_not, {is_none})},
               {{"error", "AttributeError"}, {"message", no_attribute(at.module().none_type(), name)}});
  }
  return make_record(at, k_pending_method.named(name), at.operands());
}

Node has_attribute(const Expansion& at) {
  const std::string_view name = at.attr("name").string();
  const Type type = at.type(0);
  if (is_record(type, records::object, records::class_)) {
    if (const Node answer = object_has_attribute(at, at.operand(0), name)) return answer;
  }
  if (find_class_member(at, at.operand(0), name)) return at.boolean(true);
  if (is_listed("__iter__ __len__", name) ||
      (name == "__getitem__" && !type.is(Kind::Scalar) && !is_record(type, records::view))) {
    if (is_sequence(type) || type.is(Kind::String) || type.is_tensor()) return at.boolean(true);
    if (is_record(type, k_iterator)) return at.boolean(name == "__iter__");
    if (type.is_scalar() || type.is(Kind::None) || (describe(type) == "function" && !is_type_value(type)))
      return at.boolean(false);
  }
  if (const Node cell = function_attribute_cell(at, at.operand(0), name)) return at.untyped(ops::is_set, {cell});
  if (const Node plain = without_enum(at, at.operand(0)); plain != at.operand(0))
    return at.untyped(ops::py::hasattr, {plain}, {{"name", name}});
  if (name == "__call__") return at.untyped(ops::py::callable, at.operands());
  const bool is_of_arrays = is_listed("shape ndim dtype size T", name);
  if (is_of_arrays && !is_record(type, records::module) && !is_tuple(type) && !type.is(Kind::DType) &&
      !is_record(type, records::class_)) {
    return at.boolean(type.is_tensor() || type.is(Kind::Scalar) || is_numpy_complex(type));
  }
  const Node found = find_attribute(at, at.operand(0), name, false);
  if (found && !is_record(found.type(), records::unsupported)) return at.boolean(true);
  if (knows_all_attributes(type, name)) return at.boolean(false);
  refuse(text("whether a '", describe(type), "' has the attribute '", name, "' is not known"), "use isinstance");
}

Node assign_member(const Expansion& at, std::string_view name, Node value) {
  const Type held = field_type(at.type(0), name);
  const Node member = held ? at.item(at.operand(0), *find_field(at.type(0), name)) : Node();
  if (held && is_record(held, k_enum_member))
    raise_error("AttributeError", text("cannot reassign member '", name, "'"));
  // What objects do about these is settled when the class is made.
  const bool is_settled =
      is_data_descriptor(value.type()) || (held ? is_data_descriptor(held) : name.starts_with("__"));
  if (!is_settled) {
    if (held && held.is(Kind::Ref)) return at.untyped(ops::store, {member, value});
    if (held && is_record(held, k_late_member)) return at.untyped(ops::store, {at.item(member, 0), value});
    revise(at.module(), Revision::Member, text(record_subject(at.type(0)), ' ', name));
  }
  refuse(text("the member '", name, "' of this class cannot be assigned"), "define it in the body of the class");
}

Node set_attribute(const Expansion& at) {
  const std::string_view name = at.attr("name").string();
  const Type type = at.type(0);
  const Node value = at.item(at.operand(1), 0);
  if (is_record(type, records::object))
    return assign_object_attribute(at, at.operand(0), name, value, at.attr("direct").boolean(false));
  if (const Node stored = is_record(type, k_own_module) ? own_module_attribute(at, type, name, value) : Node())
    return stored;
  if (is_record(type, records::class_)) return assign_member(at, name, value);
  if (const Node cell = function_attribute_cell(at, at.operand(0), name)) return at.untyped(ops::store, {cell, value});
  if (type.is(Kind::None) || type.is_scalar() || is_tuple(type) || is_list(type) || is_dict(type)) {
    type_error(text("cannot assign the attribute '", name, "' of a '", describe(type), "'"), "AttributeError");
  }
  if (type.is_tensor() && name == "shape")
    refuse("the shape can be assigned only right after the array is made", "write a = a.reshape(...)");
  refuse(text("assigning the attribute '", name, "' of a '", describe(type), "' is not supported"),
         "assign attributes of objects and of classes");
}

/// collections.namedtuple: the name, the fields and a tuple of defaults.
Node make_named_tuple(const Expansion& at) {
  const Types written =
      is_tuple(at.type(1)) || is_list(at.type(1)) ? at.type(1).children().to_vector() : Types{at.type(1)};
  if (!is_known_string(at.type(0)) || at.type(1).is(Kind::List) ||
      !std::all_of(written.begin(), written.end(), is_known_string)) {
    refuse("the name and the fields of a named tuple must be constant strings", "write them out");
  }
  Names fields;
  for (const Type part : written) {
    const std::string_view list = part.value().string();
    constexpr std::string_view k_separators = ", \t\n";
    for (size_t start = list.find_first_not_of(k_separators); start != std::string_view::npos;) {
      const size_t end = list.find_first_of(k_separators, start);
      const std::string_view field = list.substr(start, end - start);
      if (field.starts_with('_') || std::find(fields.begin(), fields.end(), field) != fields.end()) {
        raise_error("ValueError", text("invalid or repeated field name '", field, "'"));
      }
      fields.push_back(field);
      start = list.find_first_not_of(k_separators, end);
    }
  }
  const std::string_view name = at.type(0).value().string();
  if (name.empty() || name.find(' ') != std::string_view::npos || is_listed("list dict", name)) {
    refuse(text("a named tuple cannot be called '", name, "'"), "rename it");
  }
  Nodes defaults = items_of(at, at.operand(2));
  if (defaults.size() > fields.size()) type_error("got more default values than field names");
  defaults.insert(defaults.begin(), fields.size() - defaults.size(), make_marker(at.module(), records::unbound));
  return make_record(at, records::named_tuple.named(name), {make_record(at, records::layout, defaults, fields)}, {""});
}

}  // namespace

Node find_class_member(const Builder& builder, Node object, std::string_view name) {
  const Type type = object.type();
  if (is_record(type, records::object) || is_exception_instance(type)) {
    const Node class_value = class_record_of(builder, object);
    const Node member = class_member(builder, class_value, name);
    const bool has_default = name == "__repr__" && find_field(class_value.type(), "__module__");
    return member || !has_default ? member : library_value(builder, "builtins._object", name);
  }
  // What a class does itself has a name such as `__class_getitem__`.
  if (is_record(type, records::class_)) {
    const Node own = name.starts_with("__") ? class_member(builder, object, text("__class_", name.substr(2))) : Node();
    if (!own && name == "__repr__" && find_field(type, "__module__"))
      return library_value(builder, "builtins", "_text_of_class");
    if (own || !record_subject(type).starts_with("builtins.")) return own;
  }
  if (name == "__repr__" && is_record(type, k_not_implemented))
    return library_value(builder, "builtins", "_declined_text");
  if (name == "__repr__" && is_type_value(type) && !is_record(type, records::named_tuple, records::scalar_type))
    return library_value(builder, "builtins", "_built_in_type_text");
  if (name == "__repr__" && type.is(Kind::Function) && type.function().attr("signature") &&
      !type.function().attr("library"))
    return library_value(builder, "builtins", "_function_text");
  if (!is_tuple(type) || type.name().empty()) return {};
  const Function holder = builder.module().find_function(class_holder_name(type.name()));
  return holder ? class_member(builder, holder.result(), name) : Node();
}

Node call_special(const Builder& builder, Node object, std::string_view name, Arguments arguments) {
  const Node member = find_class_member(builder, object, name);
  if (!member) return call_builtin_special(builder, object, name, std::move(arguments));
  if (!member.type().is(Kind::Function) || !is_method(member.type())) {
    return call_value(builder, bind_member(builder, member, object, name), arguments);
  }
  arguments.positional.insert(arguments.positional.begin(), object);
  return call_function(builder, member, arguments);
}

Operations attribute_operations() {
  return {
      {ops::py::getattr, get_attribute},       {ops::py::method, get_method, GRAFT_OP_ACCEPTS_UNIONS},
      {ops::py::hasattr, has_attribute},       {ops::py::setattr, set_attribute},
      {ops::py::namedtuple, make_named_tuple},
  };
}

}  // namespace graft::python
