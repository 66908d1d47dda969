// Attributes of functions, as in `wrapper.calls += 1`. A function that exists once keeps each in a global cell. One
// that a `def` may make many times, or that `functools.wraps` has renamed, is a k_function_object, which holds them.
#include <graft/ops.hpp>

#include "classes.hpp"

namespace graft::python {
namespace {

bool exists_once(Type type) {
  return type.is(Kind::Function) && !type.function().attr("library") && !type.function().attr("signature")["nested"];
}

RecordParts as_function_object(const Builder& builder, Node function) {
  if (is_record(function.type(), k_function_object)) return {builder, function};
  RecordParts parts(k_function_object.named(function_name(function.type())));
  parts.set(" callee", function);
  parts.set(" arguments", builder.tuple({}));
  parts.set(" keywords", make_marker(builder.module(), records::keywords));
  return parts;
}

bool is_function_value(Type type) { return type.is(Kind::Function) || is_record(type, k_function_object); }

bool is_bound_method(Type type) {
  return is_record(type, records::partial) && !is_partial_of_functools(type) && type.child(1).children().size() == 1 &&
         type.child(2).children().empty() && is_record(type.child(1).child(0), records::object, records::class_) &&
         is_method(type.child(0));
}

Node with_attribute(const Expansion& at) {
  const std::string_view name = at.attr("name").string();
  if (!is_function_value(at.type(0)) || function_attribute_cell(at, at.operand(0), name)) return at.operand(0);
  RecordParts parts = as_function_object(at, at.operand(0));
  const Node before = name == "__name__" ? at.untyped(ops::py::getattr, {at.operand(0)}, {{"name", name}}) : Node();
  parts.set(name, make_cell(at, before ? Nodes{before} : Nodes{}));
  return parts.build(at);
}

Node wrap_function(const Expansion& at) {
  if (!is_function_value(at.type(0))) return at.operand(0);
  RecordParts parts = as_function_object(at, at.operand(0));
  parts.set("__wrapped__", at.operand(1));
  return parts.build(at);
}

}  // namespace

Node function_attribute_cell(const Builder& builder, Node function, std::string_view name) {
  const Type type = function.type();
  if (exists_once(type) && !name.starts_with("__"))
    return builder.untyped(ops::global, {}, {{"name", text("attribute ", name, " of ", function_name(type))}});
  if (!is_record(type, k_function_object)) return {};
  const Type held = field_type(type, name);
  return held && held.is(Kind::Ref) ? builder.item(function, *find_field(type, name))
                                    : function_attribute_cell(builder, builder.item(function, 0), name);
}

Node function_attribute(const Builder& builder, Node function, std::string_view name) {
  if (const Node cell = function_attribute_cell(builder, function, name)) {
    return builder.untyped(
        ops::load, {cell},
        {{"error", "AttributeError"}, {"message", text("'function' object has no attribute '", name, "'")}});
  }
  if (const Attr doc = function.type().is(Kind::Function) && name == "__doc__"
                           ? function.type().function().attr("signature")["doc"]
                           : Attr())
    return builder.constant(doc.type());
  if (name == "__qualname__" && function.type().is(Kind::Function) && !function.type().function().attr("library")) {
    const Attr signature = function.type().function().attr("signature");
    if (signature) return builder.string(signature["qualified_name"].string(signature["name"].string()));
  }
  if (!is_record(function.type(), k_function_object) && !is_bound_method(function.type())) return {};
  const Node wrapped =
      is_record(function.type(), k_function_object) ? RecordParts(builder, function).get("__wrapped__") : Node();
  if (name != "__name__" && name != "__doc__") return name == "__wrapped__" ? wrapped : Node();
  return builder.untyped(ops::py::getattr, {wrapped ? wrapped : builder.item(function, 0)}, {{"name", name}});
}

Operations function_attribute_operations() {
  return {{ops::py::with_attribute, with_attribute}, {ops::py::wraps, wrap_function}};
}

}  // namespace graft::python
