// Where each variable lives: in a slot of the flow, in a cell that closures share, in a cell of the instance, or
// nowhere because it is a constant.
#include <filesystem>
#include <graft/ops.hpp>

#include "function.hpp"

namespace graft::python {

FunctionLowering::FunctionLowering(Program& program, const SourceModule& source, Function function)
    : program_(program),
      source_(source),
      function_(function),
      flow_(function, static_cast<Slot>(source.scopes().variables().size())),
      scope_(&source.scopes().module()) {}

Nodes FunctionLowering::here(Nodes values) {
  for (Node& value : values) value = flow_.here(value);
  return values;
}

Node FunctionLowering::emit(const Syntax& place, std::string_view op, Nodes operands, const Entries& attrs) {
  return at(place).untyped(op, here(std::move(operands)), attrs);
}

Node FunctionLowering::tuple(const Syntax& place, Nodes items) { return at(place).tuple(here(std::move(items))); }

Node FunctionLowering::refusal(const Syntax& place, std::string_view cause, std::string_view way_out) {
  const Builder builder = at(place);
  return builder.untyped(ops::py::refuse, {builder.string(cause), builder.string(way_out)});
}

Node FunctionLowering::supported(const Syntax& place, Node value) {
  if (!is_record(value.type(), records::unsupported)) return value;
  const auto [cause, way_out] = explain_unsupported(value.type());
  return refusal(place, cause, way_out);
}

/// None if there is no such built-in.
Node FunctionLowering::built_in(const Syntax& place, std::string_view name) {
  const Linkage& linkage = source_.linkage();
  if (name == "__name__")
    return at(place).string(!linkage.name.empty() ? linkage.name : program_.is_script ? "__main__" : "<module>");
  if (name == "__file__") return at(place).string(std::filesystem::absolute(linkage.path).string());
  if (name == "__doc__") {
    const Syntax& first = source_.tree().root()[0];
    return first.is(Form::expression_statement) && first[0].is(Form::string) ? at(place).string(text_of(first[0]))
                                                                             : at(place).none();
  }
  if (name == "__debug__") return at(place).boolean(true);
  if (name.starts_with('_') && !source_.is_library()) return {};
  if (name == "NotImplemented") return make_marker(program_.module(), k_not_implemented);
  if (name == "IOError" || name == "EnvironmentError") name = "OSError";
  if (is_built_in_exception(name)) return make_marker(program_.module(), records::exception.named(name));
  return program_.library_value(at(place), "builtins", name);
}

/// Each statement of the library is parsed alone, so it does not know the names that the others bind.
bool FunctionLowering::is_library_name(const Syntax& name) const {
  return source_.is_library() && library_defines(source_.library_name(), text_of(name));
}

/// The name of the built-in that the node is certain to mean; empty otherwise.
std::string_view FunctionLowering::built_in_name(const Syntax& node) const {
  if (node.is(Form::attribute) && source_.is_library()) {
    return node[0].is(Form::name) && text_of(node[0]) == "builtins" ? text_of(node) : "";
  }
  if (!node.is(Form::name)) return {};
  const Variable* variable = scope_->find(node.symbol());
  if (source_.library_name() == "builtins")
    return variable == nullptr || variable->owner->kind == ScopeKind::module ? text_of(node) : "";
  return variable == nullptr && !is_library_name(node) ? text_of(node) : "";
}

bool FunctionLowering::is_constant_global(const Variable& variable) const {
  return variable.owner->kind == ScopeKind::module && source_.global(variable).definition != nullptr &&
         !program_.state.contains(&variable);
}

bool FunctionLowering::lives_in_global_cell(const Variable& variable) const {
  if (variable.owner->kind != ScopeKind::module) return false;
  const bool may_be_read_unbound = source_.global(variable).may_be_read_unbound;
  if (is_constant_global(variable)) return may_be_read_unbound;
  if (variable.is_captured || program_.entries.contains(&variable) || program_.state.contains(&variable)) return true;
  return may_be_read_unbound && library_defines("builtins", source_.tree().text(variable.name));
}

bool FunctionLowering::lives_in_slot(const Variable& variable) const {
  if (variable.owner->kind != ScopeKind::module) return !source_.needs_cell(variable);
  return !is_constant_global(variable) && !lives_in_global_cell(variable);
}

Node FunctionLowering::global_cell(const Syntax& place, const Variable& variable) {
  // A module may be imported after the initializer has run.
  const bool is_definite = source_.global(variable).bound_at < k_after_top_level && source_.linkage().name.empty();
  return emit(place, ops::global, {}, {{"name", source_.cell_name(variable)}, {"definite", is_definite}});
}

Node FunctionLowering::read_global(const Syntax& place, const Variable& variable, Moment moment) {
  const bool is_bound = source_.is_library() || source_.global(variable).bound_at < moment;
  if (is_bound && is_constant_global(variable)) {
    return supported(place, program_.global_value(at(place), source_, variable));
  }
  const Node cell = global_cell(place, variable);
  if (is_bound) return emit(place, ops::load, {cell});
  const std::string_view name = source_.tree().text(variable.name);
  if (const Node shadowed = built_in(place, name)) return call_library(place, "_global_or", {cell, shadowed});
  return emit(place, ops::load, {cell},
              {{"error", "NameError"}, {"message", text("name '", name, "' is not defined")}});
}

Node FunctionLowering::read_name(const Syntax& name) {
  const Variable* variable = scope_->find(name.symbol());
  if (variable == nullptr) {
    if (is_library_name(name)) return program_.library_value(at(name), source_.library_name(), text_of(name));
    if (const Node value = supplied_global(name)) return value;
    if (const Node value = built_in(name, text_of(name))) return value;
    return refusal(name, text("the name '", text_of(name), "' is not defined, or is a built-in that is not supported"),
                   "define it, or use one of the built-ins that the language reference lists");
  }
  const ScopeKind owner = variable->owner->kind;
  if (owner == ScopeKind::module && !lives_in_slot(*variable)) {
    const bool is_in_function = scope_->frame->kind == ScopeKind::function;
    const Moment moment = source_.is_library() ? 0 : source_.moment_of({name.offset, is_in_function});
    return unless_deleted(name, read_global(name, *variable, moment), "NameError");
  }
  if (owner == ScopeKind::class_body && !bound_members_.contains(variable)) {
    return refusal(name, text("the class body reads '", text_of(name), "' before it assigns it"), "use another name");
  }
  const bool is_local = owner != ScopeKind::module && variable->owner->frame == scope_->frame;
  const std::string_view error = is_local ? "UnboundLocalError" : "NameError";
  if (lives_in_slot(*variable)) return flow_.read_checked(variable->index, location(name), error, text_of(name));
  const Node cell = flow_.read(variable->index);
  const Entries check{{"error", error}, {"message", unbound_message(error, text_of(name))}};
  const bool is_filled = program_.filled_cells.contains(variable);
  return unless_deleted(name, emit(name, ops::load, {cell}, is_filled ? Entries() : check), error);
}

void FunctionLowering::write_name(const Syntax& name, Node value) {
  const Variable& variable = *scope_->find(name.symbol());
  if (variable.owner->kind == ScopeKind::class_body) bound_members_.insert(&variable);
  if (lives_in_slot(variable)) {
    flow_.write(variable.index, value);
    flow_.renew_handler();
  } else if (lives_in_global_cell(variable)) {
    emit(name, ops::store, {global_cell(name, variable), value});
  } else if (variable.owner->kind != ScopeKind::module) {
    const Node store = emit(name, ops::store, {flow_.read(variable.index), value});
    // All code that follows the entry block, and all closures made from here on, find the cell filled.
    if (store.function() == function_ && variable.owner == scope_ && !captured_.contains(&variable)) {
      program_.filled_cells.insert(&variable);
    }
  }
}

void FunctionLowering::create_cells(const Scope& scope) {
  for (const Variable* variable : scope.locals) {
    if (source_.needs_cell(*variable)) flow_.write(variable->index, emit(*scope.node, "ref", {}));
  }
}

void FunctionLowering::finish(Node result) {
  if (flow_.is_reachable()) flow_.return_value(result);
  flow_.finish();
  for (const auto& [variable, value] : captured_) {
    if (flow_.may_be_unbound(value) || is_record(value.type(), records::unbound))
      program_.perhaps_unbound.insert(variable);
  }
}

void FunctionLowering::lower_top_level() {
  const Syntax& root = source_.tree().root();
  block(root);
  finish(program_.literal(source_, {}));
}

/// NumPy's functions take a list in place of an open tuple.
Node FunctionLowering::exported(const Syntax& place, Node value) {
  return source_.may_make_open_tuples() && !value.is_constant() ? emit(place, ops::py::export_, {value}) : value;
}

void FunctionLowering::lower_entry(const Variable& variable, const Syntax& place, const Arguments& arguments) {
  const Node result = invoke(place, read_global(place, variable, k_after_top_level), arguments);
  // Diagnostics list the calls that led to an error, and this one is not the program's.
  if (result.is(ops::call)) result.set_location({});
  finish(result);
}

void FunctionLowering::lower_state_access(const Variable& variable, Node stored) {
  const Syntax& root = source_.tree().root();
  const Moment bound_at = source_.global(variable).bound_at;
  const Syntax& place = bound_at < root.size() ? root[bound_at] : root;
  finish(stored ? emit(place, ops::store, {global_cell(place, variable), stored})
                : read_global(place, variable, k_after_top_level));
}

}  // namespace graft::python
