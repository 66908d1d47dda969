// What a `class` statement does once its body has run: it orders the ancestors, and calls their hooks.
#include <graft/ops.hpp>

#include "classes.hpp"
#include "lowering/program.hpp"

namespace graft::python {
namespace {

/// The subjects of the class and its ancestors, in order.
Names lineage_of(Type class_type) {
  const Type bodies = field_type(class_type, k_bodies_field);
  return bodies ? field_names(bodies) : Names{record_subject(class_type)};
}

/// A constant that holds names as its fields.
Node name_list(const Builder& builder, const Names& names) {
  return make_record(builder, records::layout, Nodes(names.size(), builder.none()), names);
}

/// Python's C3 order: it keeps the order of each list, and takes the first head that is in no list's tail.
Names merge_orders(std::vector<Names> orders) {
  Names merged;
  for (;;) {
    std::erase_if(orders, [](const Names& order) { return order.empty(); });
    if (orders.empty()) return merged;
    const auto is_ready = [&](const Names& candidate) {
      return std::ranges::none_of(orders, [&](const Names& order) {
        return std::find(order.begin() + 1, order.end(), candidate[0]) != order.end();
      });
    };
    const auto next = std::ranges::find_if(orders, is_ready);
    if (next == orders.end()) raise_error("TypeError", "Cannot create a consistent method resolution order (MRO)");
    merged.push_back(next->front());
    for (Names& order : orders) std::erase(order, merged.back());
  }
}

class Derivation {
 public:
  explicit Derivation(const Expansion& at) : at_(at), body_(at, at.operand(0)), subject_(record_subject(at.type(0))) {}

  Node expand() {
    drop_unbound_members();
    Nodes bases = items_of(at_, at_.operand(1));
    for (Node& base : bases) {
      if (base.type().name() == "module typing.TypedDict") return module_attribute(at_, "builtins", "dict");
      if (is_record(base.type(), records::named_tuple) && bases.size() == 1) return extend_named_tuple(base);
      if (const Node stand_in = stand_in_for(at_, base.type())) {
        // Its type is known only once the specializer has come back here.
        base = stand_in;
        return at_.untyped(ops::py::derive, {at_.operand(0), at_.tuple(bases), at_.operand(2)});
      }
      add_base(base);
    }
    const Arguments keywords = take_keywords();
    Nodes bodies = ancestors();
    if (inherits("enum.Enum")) {
      make_enum_members(at_, body_,
                        inherits("enum.StrEnum") ? EnumStyle::Strings
                        : inherits("enum.Flag")  ? EnumStyle::Flags
                                                 : EnumStyle::Numbers);
    } else if (const Node mixed = body_.get("_member_type_")) {
      refuse_base(mixed.type());
    }
    allow_assignments();
    shadow_assigned_members(bodies);
    bodies.insert(bodies.begin(), body_.build(at_));
    const Node made = assemble_class(at_, bodies);
    announce(made, bodies, keywords);
    return made;
  }

 private:
  /// A name that the class body assigns only on a path that was not taken.
  void drop_unbound_members() {
    for (const std::string_view name : Names(body_.names())) {
      const Types members = body_.get(name).type().alternatives();
      if (std::ranges::none_of(members, [](Type member) { return is_record(member, records::unbound); })) continue;
      if (members.size() > 1) type_error(text("the class may or may not have the member '", name, "'"));
      body_.erase(name);
    }
  }

  [[noreturn]] static void refuse_base(Type base) {
    if (!is_type_value(base) && !is_record(base, k_typing)) reject(base, "a base must be a class");
    const std::string_view name = base.is(Kind::Function) ? function_name(base) : record_subject(base);
    refuse(text("inheriting from '", name.substr(name.rfind('.') + 1), "' is not supported"),
           "hold the other object in an attribute");
  }

  /// Its instances do not hold their class, so they find the members through a function that has the class's name.
  Node extend_named_tuple(Node base) {
    const std::string_view name = class_name_of(at_.type(0));
    const Function inherited = at_.module().find_function(class_holder_name(record_subject(base.type())));
    const bool inherits_members = inherited && record_subject(base.type()) != name;
    RecordParts members(records::named_tuple.named(name));
    members.set("", at_.item(base, 0));
    for (const std::string_view member : body_.names()) {
      if (!is_hidden_field(member)) members.set(member, body_.get(member));
    }
    const Node made = members.build(at_);
    const Function earlier = at_.module().find_function(class_holder_name(name));
    if (inherits_members || !made.is_constant() || subject_.find('#') != std::string_view::npos ||
        (earlier && earlier.result() != made) || members.get("__init__") || members.get("__getattr__")) {
      refuse("this subclass of a named tuple is not supported",
             "define it once with only methods and constants, or use a frozen dataclass");
    }
    if (!earlier) at_.module().create_function(class_holder_name(name)).set_result(made);
    return made;
  }

  void allow_assignments() {
    for (const std::string_view name : revised_subjects(at_.module(), Revision::Member, text(subject_, ' '))) {
      const Node member = body_.get(name);
      const Node cell = make_cell(at_, {member ? member : make_marker(at_.module(), records::unbound)});
      body_.set(name, member ? cell : make_record(at_, k_late_member, {cell}));
    }
  }

  void add_base(Node base) {
    const Type type = base.type();
    if (function_name(type) == "builtins.object") return;
    if (is_listed("builtins.int builtins.float builtins.str", function_name(type))) {
      body_.set("_member_type_", base);
    } else if (is_exception_class(type) || (is_record(type, records::class_) && !is_value_class(type))) {
      bases_.push_back(class_record_of(at_, base));
    } else {
      refuse_base(type);
    }
  }

  /// Those that `__init_subclass__` gets.
  Arguments take_keywords() {
    RecordParts keywords(at_, at_.operand(2));
    if (const Node metaclass = keywords.get("metaclass")) {
      if (metaclass.type().name() != "type ABCMeta") refuse("metaclasses are not supported", "use __init_subclass__");
      body_.set("_abc_impl", at_.none());
      keywords.erase("metaclass");
    }
    return {{}, keywords.names(), keywords.items()};
  }

  bool inherits(std::string_view ancestor) const {
    return std::ranges::any_of(bases_, [&](Node base) { return descends_from(base.type(), ancestor); });
  }

  /// Their bodies, in order.
  Nodes ancestors() {
    // `Generic[T]` gives way to another base that is generic.
    const auto is_generic = [](Node base) { return descends_from(base.type(), "typing.Generic"); };
    if (std::ranges::count_if(bases_, is_generic) > 1)
      std::erase_if(bases_, [](Node base) { return record_subject(base.type()) == "typing.Generic"; });
    if (bases_.empty()) return {};
    if (inherits(subject_)) {
      refuse("a class cannot inherit from one that the same statement made", "write a class statement for each");
    }
    RecordParts known(records::layout);
    std::vector<Names> orders;
    Names direct;
    for (const Node base : bases_) {
      orders.push_back(lineage_of(base.type()));
      direct.push_back(record_subject(base.type()));
      for (const Node body : bodies_of(at_, base)) known.set(record_subject(body.type()), body);
    }
    orders.push_back(direct);
    Names lineage = merge_orders(orders);
    Nodes bodies;
    for (const std::string_view ancestor : lineage) bodies.push_back(known.get(ancestor));
    lineage.insert(lineage.begin(), subject_);
    body_.set(k_bases_field, name_list(at_, direct));
    body_.set(k_lineage_field, name_list(at_, lineage));
    return bodies;
  }

  /// `Derived.count = 1` must leave `Base.count` alone, so the class gets a place of its own for such a member.
  void shadow_assigned_members(const Nodes& inherited) {
    for (const Node body : inherited) {
      for (const std::string_view name : field_names(body.type())) {
        const Type member = field_type(body.type(), name);
        if (body_.get(name) || !(member.is(Kind::Ref) || is_record(member, k_late_member))) continue;
        const Node cell = make_cell(at_, {make_marker(at_.module(), records::unbound)});
        body_.set(name, make_record(at_, k_late_member, {cell}));
      }
    }
  }

  /// Calls `__set_name__` of the members, and `__init_subclass__` of the nearest ancestor.
  void announce(Node made, std::span<const Node> bodies, const Arguments& keywords) const {
    for (const std::string_view name : body_.names()) {
      if (!is_hidden_field(name) && is_record(body_.get(name).type(), records::object))
        call_special(at_, body_.get(name), "__set_name__", {{made, at_.string(name)}});
    }
    if (const Node hook = search_bodies(at_, bodies.subspan(1), "__init_subclass__")) {
      call_value(at_, bind_member(at_, hook, made), keywords);
    } else if (!keywords.keywords.empty()) {
      type_error(text(class_name_of(made.type()), ".__init_subclass__() takes no keyword arguments"));
    }
  }

  const Expansion& at_;
  RecordParts body_;
  std::string_view subject_;
  Nodes bases_;
};

}  // namespace

Node stand_in_for(const Builder& builder, Type base) {
  const std::string_view path = base.is(Kind::Function) ? function_name(base) : base.name();
  std::string name(path.substr(path.rfind('.') + 1));
  constexpr std::string_view k_containers =
      "builtins.dict builtins.frozenset builtins.list builtins.set builtins.tuple collections.Counter "
      "collections.OrderedDict collections.defaultdict collections.deque";
  if (!is_record(base, k_typing) && !is_listed(k_containers, function_name(base))) return {};
  if (is_listed("Counter OrderedDict", name) && is_record(base, k_typing)) return {};
  if (is_listed("Deque Dict List Tuple", name)) name[0] = static_cast<char>(std::tolower(name[0]));
  return library_value(builder, "builtinbases", name);
}

Node derive_class(const Expansion& at) { return Derivation(at).expand(); }

}  // namespace graft::python
