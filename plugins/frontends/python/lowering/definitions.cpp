// Functions, closures and classes.
#include <graft/ops.hpp>

#include "function.hpp"

namespace graft::python {

void FunctionLowering::lower_function(const Syntax& definition) {
  scope_ = &source_.scopes().opened_by(definition);
  const Type any = program_.module().any_type();
  for (const Variable* variable : source_.captures(*scope_)) {
    if (program_.perhaps_unbound.contains(variable)) {
      flow_.write_perhaps_unbound(variable->index, function_.add_parameter(any));
    } else {
      flow_.write(variable->index, function_.add_parameter(any));
    }
  }
  for (const Syntax& parameter : parameters_of(definition)) {
    if (!is_literal(source_.tree(), parameter[1])) function_.add_parameter(any);  // Only callers read a default.
  }
  if (const RecursiveGroup* group = source_.group_of(*scope_)) {
    for (const Variable* variable : scope_->free) {
      const Syntax* member = source_.group_member(*variable);
      if (member == nullptr || source_.group_of(source_.scopes().opened_by(*member)) != group) continue;
      const Node value = closure(*member);
      flow_.write(variable->index, source_.needs_cell(*variable) ? emit(definition, ops::ref, {value}) : value);
    }
  }
  create_cells(*scope_);
  for (const Syntax& parameter : parameters_of(definition)) write_name(parameter, function_.add_parameter(any));

  if (definition.op == Operator::asynchronous) {
    flow_.return_value(unsupported_expression(definition));
  } else if (scope_->yield != nullptr) {
    lower_generator(definition);
  } else if (definition.is(Form::lambda)) {
    return_expression(definition.back());
  } else {
    block(definition.back());
  }
  finish(program_.literal(source_, {}));
}

void FunctionLowering::lower_library_value(const Syntax& statement) {
  if (statement.is(Form::function_definition) || statement.is(Form::class_definition)) {
    scope_ = source_.scopes().opened_by(statement).parent;
    finish(decorated(statement));
  } else {
    finish(expression(statement[statement.is(Form::assignment) ? 0 : 2]));
  }
}

Node FunctionLowering::closure(const Syntax& definition) {
  Nodes defaults;
  for (const Syntax& parameter : parameters_of(definition)) {
    if (!is_literal(source_.tree(), parameter[1])) defaults.push_back(expression(parameter[1]));
  }
  Nodes operands{program_.function_for(source_, definition).value()};
  for (const Variable* variable : source_.captures(source_.scopes().opened_by(definition))) {
    operands.push_back(flow_.read(variable->index));
    captured_.emplace(variable, operands.back());
  }
  operands.insert(operands.end(), defaults.begin(), defaults.end());
  return operands.size() == 1 ? operands[0] : at(definition).apply(ops::partial, here(operands));
}

/// The value that a `def` or `class` statement binds.
Node FunctionLowering::decorated(const Syntax& definition) {
  Nodes decorators;
  for (const Syntax& decorator : definition[1]) {
    const std::string_view name = built_in_name(decorator);
    decorators.push_back(is_listed("property staticmethod classmethod", name) ? Node() : expression(decorator));
  }
  Node value = definition.is(Form::class_definition) ? class_value(definition) : closure(definition);
  for (size_t index = decorators.size(); index-- > 0;) {
    const Syntax& decorator = definition[1][index];
    const Syntax* annotation = syntax::dispatch_annotation(source_.tree(), definition);
    if (annotation != nullptr && decorator.is(Form::attribute) && text_of(decorator) == "register") {
      const Node enter = program_.library_value(at(decorator), "functools", "_register_by_annotation");
      value = invoke(decorator, enter, {{decorators[index], value, expression(*annotation)}});
      continue;
    }
    if (decorators[index]) {
      value = invoke(decorator, decorators[index], {{value}});
      continue;
    }
    // A property also has a setter and a deleter.
    Nodes parts(text_of(decorator) == "property" ? 3 : 1, at(decorator).none());
    parts[0] = flow_.here(value);
    value = make_record(at(decorator), records::descriptor.named(text_of(decorator)), parts);
  }
  for (const Symbol name : definition.is(Form::function_definition) && scope_->kind != ScopeKind::class_body
                               ? source_.assigned_members(definition)
                               : std::set<Symbol>())
    value = emit(definition, ops::py::with_attribute, {value}, {{"name", source_.tree().text(name)}});
  return value;
}

/// The refusal of a class that is outside the subset, or none.
Node FunctionLowering::check_class(const Syntax& definition, bool is_named_tuple) {
  if (is_named_tuple && is_listed("list dict", text_of(definition[0]))) {
    return refusal(definition, "a named tuple cannot be called 'list' or 'dict'", "rename it");
  }
  for (const Variable* member : source_.scopes().opened_by(definition).locals) {
    const std::string_view name = source_.tree().text(member->name);
    if (is_listed("__del__ __getattribute__ __array__ __array_ufunc__", name) ||
        (is_named_tuple && is_listed("__init__ __new__ __getattr__", name))) {
      return refusal(definition, text("a class with '", name, "' is not supported"), "use an ordinary method");
    }
  }
  // These give a changed copy of the class, which a decorator that ran before them would not see.
  bool is_below_copy = false;
  for (const Syntax& decorator : definition[1]) {
    const std::string_view name = last_name(source_.tree(), decorator);
    if (is_below_copy && !is_listed("dataclass final total_ordering", name)) {
      return refusal(decorator, "this decorator cannot stand below dataclass or total_ordering", "move it above them");
    }
    is_below_copy = is_below_copy || is_listed("dataclass total_ordering", name);
  }
  return {};
}

/// See objects.hpp. For a named tuple, the items are the defaults.
Node FunctionLowering::class_layout(const Syntax& definition, bool is_named_tuple) {
  const Node unbound = make_marker(program_.module(), records::unbound);
  Names names;
  Nodes items;
  if (is_named_tuple) {
    for (const Syntax& member : definition.back()) {
      if (!member.is(Form::annotated_assignment) || !member[0].is(Form::name)) continue;
      const Variable* field = scope_->find(member[0].symbol());
      names.push_back(text_of(member[0]));
      items.push_back(bound_members_.erase(field) != 0 ? flow_.read(field->index) : unbound);
    }
  } else {
    for (const InstanceAttribute attribute : source_.instance_attributes(definition)) {
      names.push_back(source_.tree().text(attribute.name));
      items.push_back(attribute.is_definite ? at(definition).none() : unbound);
      if (attribute.may_be_deleted) items.back() = make_marker(program_.module(), k_deletable);
    }
  }
  return make_record(at(definition), records::layout, items, names);
}

/// The annotated names of a class body, in order, for `dataclass`.
Node FunctionLowering::annotations(const Syntax& definition) {
  Names names;
  Nodes items;
  for (const Syntax& member : definition.back()) {
    if (!member.is(Form::annotated_assignment) || !member[0].is(Form::name)) continue;
    std::string_view kind = last_name(source_.tree(), member[1]);
    if (member[1].is(Form::string)) kind = text_of(member[1]).substr(0, text_of(member[1]).find('['));
    if (kind.ends_with("ClassVar") || std::ranges::count(names, text_of(member[0])) != 0) continue;
    const Variable* field = scope_->find(member[0].symbol());
    const Node value =
        bound_members_.contains(field) ? flow_.read(field->index) : make_marker(program_.module(), records::unbound);
    names.push_back(text_of(member[0]));
    items.push_back(
        make_record(at(member), k_annotation.named(is_listed("InitVar KW_ONLY", kind) ? kind : "field"), {value}));
  }
  return make_record(at(definition), records::layout, items, names);
}

void FunctionLowering::class_body(const Syntax& definition) {
  // The code around the class needs a place to go on even if the body always raises, so a path that is never taken
  // goes round the body.
  const bool may_not_end = std::any_of(definition.back().begin(), definition.back().end(), [](const Syntax& member) {
    return !member.is(Form::function_definition) && any_node(member, [](const Syntax& node) {
      return node.is(Form::raise_statement) || node.is(Form::while_statement) || node.is(Form::assert_statement);
    });
  });
  Exits through;
  Exits around;
  if (may_not_end) flow_.branch(at(definition).boolean(true), location(definition), through, around);
  if (may_not_end) flow_.merge(through, location(definition));
  block(definition.back());
  if (may_not_end) flow_.merge(around, location(definition));
}

/// The record of what the class body has bound.
Node FunctionLowering::class_members(const Syntax& definition, bool is_named_tuple) {
  const syntax::Tree& tree = source_.tree();
  Names names{""};
  Nodes members{class_layout(definition, is_named_tuple)};
  std::set<Symbol> assigned = source_.assigned_members(definition);
  const auto add = [&](std::string_view name, Node member) { names.push_back(name), members.push_back(member); };
  const auto has = [&](std::string_view name) { return std::ranges::count(names, name) != 0; };
  for (const Variable* member : scope_->locals) {
    if (!bound_members_.contains(member)) continue;
    Node value = flow_.read(member->index);
    if (tree.text(member->name) == "__init_subclass__" && !is_record(value.type(), records::class_method))
      value = make_record(at(definition), records::class_method, {value});
    const bool may_change = !is_named_tuple && assigned.erase(member->name) != 0;
    add(tree.text(member->name), may_change ? emit(definition, ops::ref, {value}) : value);
  }
  if (is_named_tuple)
    return make_record(at(definition), records::named_tuple.named(text_of(definition[0])), members, names);

  for (const Symbol name : assigned) {
    // Whether a class has a special method must be known when compiling.
    if (tree.text(name).starts_with("__")) continue;
    const Node cell = emit(definition, ops::ref, {make_marker(program_.module(), records::unbound)});
    add(tree.text(name), make_record(at(definition), k_late_member, {cell}));
  }
  if (!source_.is_library() && !has("__module__")) add("__module__", built_in(definition, "__name__"));
  // Docstrings are long, so they are kept only for a file that may read one.
  if (tree.find("__doc__") != Symbol{} && !has("__doc__"))
    add("__doc__", program_.literal(source_, docstring_of(definition)));
  if (has("__eq__") && !has("__hash__")) add("__hash__", at(definition).none());
  if (scope_->frame->kind == ScopeKind::function || scope_->is_in_loop)
    add(k_run_field, emit(definition, ops::ref, {}));
  if (definition[1].size() > 0) add(k_annotations_field, annotations(definition));
  if (scope_->parent->kind != ScopeKind::module)
    add(k_qualified_name_field, at(definition).string(qualified_name(tree, *scope_)));
  return make_record(at(definition), program_.class_name(source_, definition), members, names);
}

Node FunctionLowering::class_value(const Syntax& definition) {
  Arguments bases;
  for (const Syntax& base : definition[2]) {
    if (base.is(Form::keyword)) bases.keywords.push_back(text_of(base));
    if (base.is(Form::starred) || base.is(Form::double_starred))
      return refusal(base, "the bases of a class cannot be unpacked", "write them out");
    (base.is(Form::keyword) ? bases.keyword_values : bases.positional)
        .push_back(expression(base.is(Form::keyword) ? base[0] : base));
  }
  const bool is_named_tuple = definition[2].size() > 0 && !bases.positional.empty() &&
                              bases.positional[0].type().name() == "module typing.NamedTuple";
  if (const Node refused = check_class(definition, is_named_tuple)) return refused;

  const Scope* outer = std::exchange(scope_, &source_.scopes().opened_by(definition));
  class_body(definition);
  const Node value = class_members(definition, is_named_tuple);
  scope_ = outer;

  if (!is_named_tuple) {
    if (source_.is_library() && definition[2].size() == 0) return value;
    const Node keywords = make_record(at(definition), records::keywords, here(bases.keyword_values), bases.keywords);
    return emit(definition, ops::py::derive, {value, tuple(definition, bases.positional), keywords});
  }
  const std::string_view name = text_of(definition[0]);
  const auto& locals = source_.scopes().opened_by(definition).locals;
  if (std::ranges::none_of(locals, [&](const Variable* member) { return bound_members_.contains(member); }))
    return value;
  if (!value.is_constant() || program_.module().find_function(class_holder_name(name))) {
    return refusal(definition, "a named tuple with methods must have a name of its own, and constant defaults",
                   "define it once, at the top level");
  }
  program_.module().create_function(class_holder_name(name)).set_result(value);
  return value;
}

/// `super()`, which takes the class around the method and the method's first parameter.
Node FunctionLowering::implicit_super(const Syntax& call) {
  if (scope_->kind != ScopeKind::function || scope_->parent->kind != ScopeKind::class_body ||
      parameters_of(*scope_->node).size() == 0) {
    return refusal(call, "super() without arguments must stand directly in a method", "write super(Class, self)");
  }
  const std::string name = program_.class_name(source_, *scope_->parent->node);
  return emit(call, ops::py::super, {read_name(parameters_of(*scope_->node)[0])},
              {{"after", name.substr(name.find(' ') + 1)}});
}

}  // namespace graft::python
