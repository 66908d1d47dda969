// A class and its ancestors: the members that it gets from them, and `super()`.
#include "classes.hpp"

#include <graft/ops.hpp>

#include "lowering/program.hpp"

namespace graft::python {
namespace {

/// What `__init__` is certain to assign counts only for the one that a call of the class runs, and only if no code of
/// the program can see the object during these assignments.
Node merged_layout(const Builder& builder, const Nodes& bodies, const RecordParts& members) {
  const Node unbound = make_marker(builder.module(), records::unbound);
  const auto initializing =
      std::ranges::find_if(bodies, [](Node body) { return find_field(body.type(), "__init__").has_value(); });
  Names definite;
  RecordParts layout(records::layout);
  for (const Node body : bodies) {
    const RecordParts own(builder, builder.item(body, 0));
    for (size_t index = 0; index < own.names().size(); ++index) {
      const std::string_view name = own.names()[index];
      const Type state = own.items()[index].type();
      if (is_record(state, k_deletable) || !layout.get(name))
        layout.set(name, state.is(Kind::None) ? unbound : own.items()[index]);
      if (state.is(Kind::None) && initializing != bodies.end() && body == *initializing) definite.push_back(name);
    }
  }
  const Module module = builder.module();
  for (const std::string_view name : revised_subjects(module, Revision::Attribute)) {
    if (!layout.get(name)) layout.set(name, unbound);
  }
  for (const std::string_view name : revised_subjects(module, Revision::Deletable))
    layout.set(name, make_marker(module, k_deletable));
  const Node setter = members.get("__setattr__");
  const Node initializer = members.get("__init__");
  const bool is_watched =
      is_revised(module, Revision::SeenBlank, record_subject(bodies[0].type())) ||
      (initializer && initializer.type().is(Kind::Ref)) ||
      (setter && !is_record(initializer ? initializer.type() : setter.type(), k_frozen_initializer)) ||
      std::ranges::any_of(definite, [&](std::string_view name) {
        return members.get(name) && is_data_descriptor(members.get(name).type());
      });
  for (const std::string_view name : is_watched ? Names() : definite) {
    if (!is_record(layout.get(name).type(), k_deletable)) layout.set(name, builder.none());
  }
  return layout.build(builder);
}

Node add_member(const Expansion& at) {
  if (!is_record(at.type(0), records::class_)) reject(at.type(0), "expected a class");
  const std::string_view name = at.attr("name").string();
  RecordParts body(at, bodies_of(at, at.operand(0))[0]);
  if (body.get(name) && !body.get(name).type().is(Kind::None)) return at.operand(0);
  body.set(name, at.item(at.operand(1), 0));
  return with_body(at, at.operand(0), body.build(at));
}

Node defines_member(const Expansion& at) {
  const std::string_view name = at.attr("name").string();
  const Node class_value = class_record_of(at, at.operand(0));
  if (!class_value) return at.boolean(static_cast<bool>(find_class_member(at, at.operand(0), name)));
  const Node searched = at.attr("own").boolean(false) ? bodies_of(at, class_value)[0] : class_value;
  return at.boolean(static_cast<bool>(class_member_or_unbound(at, searched, name)));
}

Node make_super(const Expansion& at) {
  const Node class_value = class_record_of(at, at.operand(0));
  const Node named = at.attr("after") ? Node() : class_record_of(at, at.operand(1));
  if (is_record(at.type(0), records::named_tuple)) return make_record(at, k_super, {at.operand(0)});
  if (is_tuple(at.type(0))) refuse("super() is not supported in a named tuple", "use an ordinary class");
  const std::string_view after = named ? record_subject(named.type()) : at.attr("after").string("");
  if (!class_value || !descends_from(class_value.type(), after))
    type_error("super(type, obj): obj must be an instance or subtype of type");
  return make_record(at, k_super.named(after), {at.operand(0)});
}

/// The ancestor as a value of the program.
Node ancestor_class(const Builder& builder, const RecordParts& bodies, std::string_view subject) {
  if (subject.starts_with("builtins.") && !exception_lineage(subject.substr(subject.find('.') + 1)).empty())
    return make_marker(builder.module(), records::exception.named(subject.substr(subject.find('.') + 1)));
  if (subject.starts_with("builtinbases.") && find_field(bodies.get(subject).type(), "_container_type_"))
    return RecordParts(builder, bodies.get(subject)).get("_container_type_");
  const Type lineage = field_type(bodies.get(subject).type(), k_lineage_field);
  Nodes own;
  for (const std::string_view name : lineage ? field_names(lineage) : Names{subject}) own.push_back(bodies.get(name));
  return assemble_class(builder, own);
}

}  // namespace

Node RecordParts::get(std::string_view name) const {
  const auto found = std::ranges::find(names_, name);
  return found == names_.end() ? Node() : items_[static_cast<size_t>(found - names_.begin())];
}

void RecordParts::set(std::string_view name, Node item) {
  const auto position = static_cast<size_t>(std::ranges::find(names_, name) - names_.begin());
  if (position == names_.size()) {
    names_.push_back(name);
    items_.emplace_back();
  }
  items_[position] = item;
}

void RecordParts::erase(std::string_view name) {
  const auto found = std::ranges::find(names_, name);
  if (found == names_.end()) return;
  items_.erase(items_.begin() + (found - names_.begin()));
  names_.erase(found);
}

Type class_type_of(Type object) {
  // The specializer then asks again for each of the classes.
  if (object.child(0).is(Kind::Union)) type_error("the object may be of several classes");
  return object.child(0);
}

Node class_record_of(const Builder& builder, Node value) {
  const Type type = value.type();
  if (is_record(type, records::exception)) return exception_class(builder, record_subject(type));
  if (is_record(type, records::object) && class_type_of(type)) return builder.item(value, 0);
  return is_record(type, records::class_) ? value : Node();
}

std::string_view class_name_of(Type type) {
  const std::string_view subject = record_subject(type).substr(0, record_subject(type).find('#'));
  return subject.substr(subject.rfind('.') + 1);
}

bool is_value_class(Type class_type) { return is_record(class_type.child(0), k_value_class_layout); }

bool descends_from(Type class_type, std::string_view ancestor) {
  const Type bodies = field_type(class_type, k_bodies_field);
  return bodies ? find_field(bodies, ancestor).has_value() : record_subject(class_type) == ancestor;
}

Nodes bodies_of(const Builder& builder, Node class_value) {
  const auto position = find_field(class_value.type(), k_bodies_field);
  return position ? items_of(builder, builder.item(class_value, *position)) : Nodes{class_value};
}

Node assemble_class(const Builder& builder, const Nodes& bodies) {
  RecordParts merged(bodies[0].type().name());
  RecordParts all(records::layout);
  merged.set("", {});
  for (const Node body : bodies) {
    all.set(record_subject(body.type()), body);
    int64_t position = 0;
    for (const std::string_view name : field_names(body.type())) {
      const bool is_kept = bodies.size() == 1 || !is_hidden_field(name);
      if (is_kept && !merged.get(name)) merged.set(name, builder.item(body, position));
      ++position;
    }
  }
  merged.set("", merged_layout(builder, bodies, merged));
  if (bodies.size() > 1) merged.set(k_bodies_field, all.build(builder));
  return merged.build(builder);
}

Node search_bodies(const Builder& builder, std::span<const Node> bodies, std::string_view name) {
  for (size_t index = 0; index < bodies.size(); ++index) {
    const auto position = find_field(bodies[index].type(), name);
    if (!position) continue;
    const Node member = builder.item(bodies[index], *position);
    if (member.type().is(Kind::Ref)) return builder.untyped(ops::load, {member});
    if (!is_record(member.type(), k_late_member)) return member;
    const Node own = builder.untyped(ops::load, {builder.item(member, 0)});
    const Node inherited = search_bodies(builder, bodies.subspan(index + 1), name);
    return inherited ? builder.untyped(ops::py::bound_or, {own, builder.tuple({inherited})}) : own;
  }
  return {};
}

Node with_body(const Builder& builder, Node class_value, Node body) {
  Nodes bodies = bodies_of(builder, class_value);
  // The result is a new value, and the hook may have kept the old one.
  if (search_bodies(builder, std::span(bodies).subspan(1), "__init_subclass__")) {
    refuse("this decorator cannot be used on a class whose base has __init_subclass__", "write its methods out");
  }
  bodies[0] = body;
  return assemble_class(builder, bodies);
}

Node class_member_or_unbound(const Builder& builder, Node class_value, std::string_view name) {
  const Type type = class_value.type();
  if (is_hidden_field(name)) return {};
  if (is_value_class(type)) return library_value(builder, record_subject(type), name);
  const Type member = field_type(type, name);
  if (!member) return {};
  return search_bodies(builder, is_record(member, k_late_member) ? bodies_of(builder, class_value) : Nodes{class_value},
                       name);
}

Node class_member(const Builder& builder, Node class_value, std::string_view name) {
  const Node member = class_member_or_unbound(builder, class_value, name);
  const Type held = field_type(class_value.type(), name);
  if (!member || !held || !is_record(held, k_late_member)) return member;
  return builder.untyped(
      ops::py::bound_or, {member},
      {{"message", text("'", class_name_of(class_value.type()), "' has no attribute '", name, "'")}});
}

Node super_attribute(const Builder& builder, Node proxy, std::string_view name) {
  const Node self = builder.item(proxy, 0);
  if (is_record(self.type(), records::named_tuple))
    return name == "__new__" ? library_value(builder, "builtins", "_new_named_tuple") : Node();
  const Nodes bodies = bodies_of(builder, class_record_of(builder, self));
  const auto start =
      std::ranges::find(bodies, record_subject(proxy.type()), [](Node body) { return record_subject(body.type()); });
  Node member = search_bodies(builder, {start + 1, bodies.end()}, name);
  if (const Node inner = member || name.starts_with("__") ? Node() : inner_value(builder, self))
    return builder.untyped(ops::py::getattr, {inner}, {{"name", name}});
  if (!member) member = library_value(builder, "builtins._object", name);
  return member ? bind_member(builder, member, self, name) : Node();
}

Node class_description(const Builder& builder, Node class_value, std::string_view name) {
  if (!is_listed("__mro__ __bases__ __base__ __qualname__", name)) return {};
  RecordParts bodies(records::layout);
  for (const Node body : bodies_of(builder, class_value)) bodies.set(record_subject(body.type()), body);
  const RecordParts own(builder, bodies.items()[0]);
  if (name == "__qualname__") {
    const Node qualified = own.get(k_qualified_name_field);
    return qualified ? qualified : builder.string(class_name_of(class_value.type()));
  }
  Names listed = bodies.names();
  if (name != "__mro__") listed = own.get(k_bases_field) ? field_names(own.get(k_bases_field).type()) : Names();
  Nodes classes;
  for (const std::string_view subject : listed) {
    if (!subject.starts_with("builtinbases._")) classes.push_back(ancestor_class(builder, bodies, subject));
  }
  if (name == "__mro__" || classes.empty()) classes.push_back(module_attribute(builder, "builtins", "object"));
  if (name != "__base__") return builder.tuple(classes);
  return classes.size() == 1 ? classes[0] : Node();
}

Operations class_operations() {
  return {
      {ops::py::derive, derive_class},
      {ops::py::with_member, add_member},
      {ops::py::defines, defines_member},
      {ops::py::super, make_super},
      {ops::py::plain_class,
       [](const Expansion& at) {
         return is_record(at.type(0), records::named_tuple)
                    ? make_record(at, at.type(0).name(), {at.item(at.operand(0), 0)}, {""})
                    : at.operand(0);
       }},
      {ops::py::class_key,
       [](const Expansion& at) { return at.string(text(at.type(0).name(), function_name(at.type(0)))); }},
  };
}

}  // namespace graft::python
