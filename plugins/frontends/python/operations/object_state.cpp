// An object's attributes as a whole: what `vars`, `copy` and a computed `getattr` need.
#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <graft/typing.hpp>

#include "builtin_kinds.hpp"
#include "classes.hpp"

namespace graft::python {
namespace {

void require_cells(Type type) {
  if (is_record(type, records::object) && !is_value_class(class_type_of(type)) && !is_enum_member(type)) return;
  refuse(text("the attributes of a '", describe(type), "' cannot be listed or computed"),
         "name each one that is needed");
}

Node attribute_order(const Expansion& at) {
  require_cells(at.type(0));
  if (const Node cell = attribute_cell(at, at.operand(0), k_order_cell)) return cell;
  revise(at.module(), Revision::KeepsOrder, record_subject(at.type(0)));
  refuse(text("a '", describe(at.type(0)), "' has no __dict__"), "name each attribute that is needed");
}

Node own_cell(const Expansion& at) {
  const std::string_view name = at.attr("name").string();
  if (const Node cell = attribute_cell(at, at.operand(0), name)) return cell;
  revise(at.module(), Revision::Attribute, name);
  refuse(text("a '", describe(at.type(0)), "' has no place for the attribute '", name, "'"), "use a dict");
}

Node attribute_names(const Expansion& at) {
  const Type type = at.type(0);
  const bool has_members = at.attr("members").boolean(false);
  const bool is_named_tuple = is_tuple(type) && !type.name().empty();
  if (!has_members || !(is_named_tuple || is_record(type, records::class_))) require_cells(type);
  const Function holder = is_named_tuple ? at.module().find_function(class_holder_name(type.name())) : Function();
  const Node class_value = holder ? holder.result() : class_record_of(at, at.operand(0));
  Names names = field_names(type);
  for (const std::string_view member : has_members&& class_value ? field_names(class_value.type()) : Names()) {
    if (std::ranges::count(names, member) == 0) names.push_back(member);
  }
  Nodes strings;
  for (const std::string_view name : names) {
    if (!name.empty() && !name.starts_with(' ') && !(has_members && name.starts_with("__")))
      strings.push_back(at.string(name));
  }
  return at.tuple(strings);
}

Node attribute_tuple(const Expansion& at) {
  Nodes values;
  for (const Type name : at.type(1).children())
    values.push_back(at.untyped(ops::py::getattr, {at.operand(0)}, {{"name", name.value()}}));
  return at.tuple(values);
}

Node for_cells(const Expansion& at) {
  for (const std::string_view name : field_names(at.type(1))) {
    const Node source = attribute_cell(at, at.operand(1), name);
    if (source) call_value(at, at.operand(0), {{source, attribute_cell(at, at.operand(2), name), at.operand(3)}});
  }
  return at.none();
}

Node holds_objects(const Expansion& at) {
  return at.boolean(contains(
      at.type(0), [](Type part) { return is_record(part, records::object) && part.children().back().is(Kind::Ref); }));
}

/// An object has its class's name wherever it is met, and a container the one type that covers all its items.
Node copies_of(const Expansion& at) {
  const Type type = at.type(0);
  const std::string name = type.is_tensor() ? text(type.dtype(), ' ', type.rank())
                           : is_record(type, records::object, records::dict)
                               ? text(type.name(), ' ', type.info().fields.id)
                               : text(type.id());
  return at.untyped(ops::global, {}, {{"name", text("deep copies of ", name)}});
}

std::string choice_of(Revision revision, std::string_view subject) {
  return text("objects ", static_cast<int>(revision), ' ', subject);
}

}  // namespace

void revise(Module module, Revision revision, std::string_view subject) {
  if (!is_revised(module, revision, subject)) reconsider(module, choice_of(revision, subject));
}

bool is_revised(Module module, Revision revision, std::string_view subject) {
  return is_reconsidered(module, choice_of(revision, subject));
}

Names revised_subjects(Module module, Revision revision, std::string_view prefix) {
  const std::string start = choice_of(revision, prefix);
  Names subjects;
  for (const auto& [choice, flag] : module.attr("reconsidered").entries()) {
    if (choice.starts_with(start)) subjects.push_back(choice.substr(start.size()));
  }
  return subjects;
}

Operations object_state_operations() {
  return {
      {ops::py::attribute_order, attribute_order},
      {ops::py::own_cell, own_cell},
      {ops::py::attribute_names, attribute_names},
      {ops::py::attributes, attribute_tuple},
      {ops::py::for_cells, for_cells},
      {ops::py::has_address,
       [](const Expansion& at) { return at.boolean(static_cast<bool>(own_container(at, at.operand(0)))); }},
      {ops::py::holds_objects, holds_objects},
      {ops::py::copies_of, copies_of},
  };
}

}  // namespace graft::python
