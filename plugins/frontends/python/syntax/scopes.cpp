// Scope analysis in two steps: a walk notes how each scope mentions each name, then Python's rules resolve the names.
#include "scopes.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

namespace graft::python::syntax {

class Scopes::Analysis {
 public:
  Analysis(const Tree& tree, Scopes& result) : tree_(tree), result_(result) {}

  void run() {
    enter(ScopeKind::module, tree_.root(), [&] { visit(tree_.root()); });
    for (const Mention& mention : mentions_) create_variable(mention);
    for (const Mention& mention : mentions_) resolve_global(mention);
    for (const Mention& mention : mentions_) resolve(mention);
  }

 private:
  enum class Declaration : std::uint8_t { none, global, nonlocal };

  /// All that one scope does with one name.
  struct Mention {
    Scope* scope = nullptr;
    const Node* node = nullptr;
    Declaration declaration = Declaration::none;
    std::uint32_t binding_count = 0;
    std::uint32_t last_binding = 0;
    bool is_local = false;
    const Node* first_read = nullptr;
  };

  /// The state of the walk inside one scope.
  struct Context {
    Scope* scope = nullptr;
    Context* outer = nullptr;
    int loop_depth = 0;
    std::uint32_t loop_start = 0;  // Of the outermost loop; 0 outside loops.
    std::unordered_map<Symbol, Mention*> mentions;
  };

  [[noreturn]] void fail(const Node& node, const std::string& message) const {
    tree_.source().fail(node.offset, message);
  }

  std::string quoted(const Node& name) const { return "'" + std::string(tree_.text(name)) + "'"; }

  template <typename Body>
  void enter(ScopeKind kind, const Node& node, const Body& body) {
    Scope* parent = context_ == nullptr ? nullptr : context_->scope;
    Scope& scope = result_.scopes_.emplace_back(Scope{.kind = kind, .node = &node, .parent = parent});
    scope.frame = kind == ScopeKind::comprehension || kind == ScopeKind::class_body ? parent->frame : &scope;
    scope.is_in_loop = parent != nullptr && context_->loop_start != 0;
    scope.start = scope.is_in_loop ? context_->loop_start : ++clock_;
    result_.by_node_.emplace(&node, &scope);
    Context context{.scope = &scope, .outer = context_};
    context_ = &context;
    body();
    context_ = context.outer;
  }

  Mention& mention(Context& context, const Node& name) {
    Mention*& found = context.mentions[name.symbol()];
    if (found == nullptr) found = &mentions_.emplace_back(Mention{.scope = context.scope, .node = &name});
    return *found;
  }

  void bind(Context& context, const Node& name) {
    Mention& found = mention(context, name);
    found.is_local = found.declaration == Declaration::none;
    ++found.binding_count;
    found.last_binding = ++clock_;
  }

  void read(const Node& name) {
    Mention& found = mention(*context_, name);
    if (found.first_read == nullptr) found.first_read = &name;
  }

  void bind_target(const Node& target) {
    if (target.is(Kind::name)) {
      bind(*context_, target);
    } else if (target.is(Kind::attribute) || target.is(Kind::subscript)) {
      visit(target);
    } else {
      for (const Node& element : target) bind_target(element);
    }
  }

  /// Inside a comprehension, `:=` binds in the enclosing function.
  void bind_named(const Node& name) {
    Context* context = context_;
    for (; context->scope->kind == ScopeKind::comprehension; context = context->outer) {
      if (mention(*context, name).is_local) fail(name, "':=' cannot rebind the iteration variable " + quoted(name));
    }
    if (context != context_ && context->scope->kind == ScopeKind::class_body) {
      fail(name, "':=' cannot be used in a comprehension in a class body");
    }
    bind(*context, name);
  }

  void declare(const Node& name, Declaration declaration) {
    if (declaration == Declaration::nonlocal && context_->scope->kind == ScopeKind::module) {
      fail(name, "nonlocal declaration not allowed at module level");
    }
    Mention& found = mention(*context_, name);
    if (found.binding_count > 0 || found.is_local || found.first_read != nullptr) {
      fail(name, "name " + quoted(name) + " is used before its global or nonlocal declaration");
    }
    if (found.declaration != Declaration::none && found.declaration != declaration) {
      fail(name, "name " + quoted(name) + " is nonlocal and global");
    }
    found.declaration = declaration;
  }

  void visit_all(std::span<const Node> nodes) {
    for (const Node& node : nodes) visit(node);
  }

  void visit_function(const Node& node, const Node& parameters) {
    for (const Node& parameter : parameters) visit(parameter[1]);
    if (const Node* annotation = dispatch_annotation(tree_, node)) visit(*annotation);
    enter(ScopeKind::function, node, [&] {
      for (const Node& parameter : parameters) {
        if (mention(*context_, parameter).is_local) fail(parameter, "duplicate parameter " + quoted(parameter));
        bind(*context_, parameter);
      }
      visit(node.back());
    });
  }

  void visit_comprehension(const Node& node) {
    for (const Node& clause : node.from(1)) {
      if (&clause != &node[1] || !node.is(Kind::generator) || consumed_.contains(&node)) consume(clause[1]);
    }
    visit(node[1][1]);
    enter(ScopeKind::comprehension, node, [&] {
      context_->loop_start = ++clock_;
      for (const Node& clause : node.from(1)) {
        bind_target(clause[0]);
        visit_all(clause.from(&clause == &node[1] ? 2 : 1));
      }
      visit(node[0]);
    });
  }

  /// Notes an expression that is iterated where it stands.
  void consume(const Node& node) {
    if (node.is(Kind::generator)) consumed_.insert(&node);
    if (node.is(Kind::call) && node.size() > 1 && node[0].is(Kind::name) && tree_.text(node[0]) == "enumerate")
      consume(node[1]);
  }

  void note_consumed_parts(const Node& node) {
    static const std::set<std::string_view> k_consumers = {"all",  "any",  "dict",   "extend", "fromiter", "frozenset",
                                                           "fsum", "join", "list",   "max",    "min",      "next",
                                                           "prod", "set",  "sorted", "sum",    "tuple"};
    if (node.is(Kind::starred) || (node.is(Kind::assignment) && node.size() == 2 && node[1].is(Kind::tuple)))
      consume(node[0]);
    if (node.is(Kind::for_statement)) consume(node[1]);
    const bool calls_name =
        node.is(Kind::call) && node.size() > 1 && (node[0].is(Kind::name) || node[0].is(Kind::attribute));
    if (calls_name && k_consumers.contains(tree_.text(node[0]))) consume(node[1]);
  }

  /// Whether a generator expression between the scope and the variable's owner may run at a later time.
  bool is_deferred(const Scope& user, const Variable& variable) const {
    for (const Scope* scope = &user; scope != variable.owner; scope = scope->parent) {
      if (scope->node->is(Kind::generator) && !consumed_.contains(scope->node)) return true;
    }
    return false;
  }

  void visit_loop(const Node& node) {
    const bool has_target = node.is(Kind::for_statement);
    if (has_target) visit(node[1]);
    const std::uint32_t outer_start = context_->loop_start;
    if (outer_start == 0) context_->loop_start = ++clock_;
    if (has_target) {
      bind_target(node[0]);
    } else {
      visit(node[0]);
    }
    ++context_->loop_depth;
    visit(node[node.size() - 2]);
    --context_->loop_depth;
    context_->loop_start = outer_start;
    visit(node.back());
  }

  void visit_annotated(const Node& node) {
    visit(node[2]);
    if (node[2].present() || !node[0].is(Kind::name)) {
      bind_target(node[0]);
    } else if (Mention& found = mention(*context_, node[0]); found.declaration == Declaration::none) {
      found.is_local = true;
    }
  }

  /// Statements and expressions that only some scopes may hold.
  void check_placement(const Node& node) const {
    Scope& scope = *context_->scope;
    if (node.is(Kind::break_statement) || node.is(Kind::continue_statement)) {
      if (context_->loop_depth == 0) fail(node, "'break' or 'continue' outside a loop");
    } else if (node.is(Kind::return_statement)) {
      if (scope.kind != ScopeKind::function) fail(node, "'return' outside a function");
    } else if (node.is(Kind::yield) || node.is(Kind::yield_from)) {
      if (scope.kind != ScopeKind::function) fail(node, "'yield' outside a function");
      if (scope.yield == nullptr) scope.yield = &node;
    } else if (node.is(Kind::import_from)) {
      if (node.size() == 0 && scope.kind != ScopeKind::module) fail(node, "import * is only allowed at module level");
    } else if (node.is(Kind::await) || (node.op == Op::asynchronous && !node.is(Kind::function_definition))) {
      if (scope.kind != ScopeKind::comprehension && scope.node->op != Op::asynchronous) {
        fail(node, "'await' or 'async' outside an async function");
      }
    }
  }

  void visit(const Node& node) {
    tree_.source().count_work();
    check_placement(node);
    note_consumed_parts(node);
    switch (node.kind) {
      case Kind::name: read(node); break;
      case Kind::named:
        visit(node[1]);
        bind_named(node[0]);
        break;
      case Kind::assignment:
      case Kind::binding:
        visit(node[0]);
        for (const Node& target : node.from(1)) bind_target(target);
        break;
      case Kind::augmented_assignment:
        if (node[0].is(Kind::name)) read(node[0]);
        visit(node[1]);
        [[fallthrough]];
      case Kind::delete_statement:
      case Kind::alias: bind_target(node[0]); break;
      case Kind::annotated_assignment: visit_annotated(node); break;
      case Kind::global_statement:
      case Kind::nonlocal_statement:
        for (const Node& name : node) {
          declare(name, node.is(Kind::global_statement) ? Declaration::global : Declaration::nonlocal);
        }
        break;
      case Kind::for_statement:
      case Kind::while_statement: visit_loop(node); break;
      case Kind::list_comprehension:
      case Kind::set_comprehension:
      case Kind::dict_comprehension:
      case Kind::generator: visit_comprehension(node); break;
      case Kind::lambda: visit_function(node, node[0]); break;
      case Kind::function_definition:
        visit(node[1]);
        visit_function(node, node[2]);
        bind_target(node[0]);
        break;
      case Kind::class_definition:
        visit_all(node.from(1).first(2));
        enter(ScopeKind::class_body, node, [&] { visit(node.back()); });
        bind_target(node[0]);
        break;
      default: visit_all(node.from(0));
    }
  }

  void create_variable(const Mention& mention) {
    const bool binds_global = mention.declaration == Declaration::global && mention.binding_count > 0;
    if (!mention.is_local && !binds_global) return;
    Scope& owner = binds_global ? result_.scopes_.front() : *mention.scope;
    Variable*& variable = owner.names[mention.node->symbol()];
    if (variable != nullptr) return;
    const auto index = static_cast<std::uint32_t>(result_.variables_.size());
    variable =
        &result_.variables_.emplace_back(Variable{.name = mention.node->symbol(), .index = index, .owner = &owner});
    owner.locals.push_back(variable);
  }

  void resolve_global(const Mention& mention) {
    if (mention.declaration != Declaration::global) return;
    Variable* variable = result_.scopes_.front().names[mention.node->symbol()];
    mention.scope->names[mention.node->symbol()] = variable;
  }

  static Variable* find_outside(const Scope& inner, Symbol name) {
    for (const Scope* scope = inner.parent; scope != nullptr; scope = scope->parent) {
      if (scope->kind == ScopeKind::class_body) continue;
      const auto found = scope->names.find(name);
      if (found != scope->names.end()) return found->second;
    }
    return nullptr;
  }

  void resolve(const Mention& mention) {
    const Symbol name = mention.node->symbol();
    Scope& scope = *mention.scope;
    const auto [entry, is_open] = scope.names.try_emplace(name);
    if (is_open) entry->second = find_outside(scope, name);
    Variable* variable = entry->second;
    if (mention.declaration == Declaration::nonlocal && tree_.text(name) != "__class__" &&
        (variable == nullptr || variable->owner->kind == ScopeKind::module)) {
      fail(*mention.node, "no binding for nonlocal " + quoted(*mention.node) + " found");
    }
    if (variable == nullptr) {
      result_.undefined_.insert(name);
      return;
    }
    variable->binding_count += mention.binding_count;
    variable->last_binding = std::max(variable->last_binding, mention.last_binding);
    const bool is_captured = variable->owner->frame != scope.frame || is_deferred(scope, *variable);
    variable->is_captured = variable->is_captured || is_captured;
    if (is_captured && mention.binding_count > 0) variable->is_assigned_by_closure = true;
    if (variable->owner->kind != ScopeKind::module) {
      if (is_captured) capture(*variable, scope);
    } else if (mention.first_read != nullptr) {
      variable->reads.push_back({mention.first_read->offset, is_captured});
    }
  }

  void capture(Variable& variable, Scope& user) {
    for (Scope* scope = &user; scope != variable.owner; scope = scope->parent) {
      if (scope->parent == variable.owner) variable.first_capture = std::min(variable.first_capture, scope->start);
      if (scope->kind == ScopeKind::function && captures_.emplace(scope, &variable).second) {
        scope->free.push_back(&variable);
      }
    }
  }

  const Tree& tree_;
  Scopes& result_;
  Context* context_ = nullptr;
  std::deque<Mention> mentions_;
  std::set<std::pair<const Scope*, const Variable*>> captures_;
  std::set<const Node*> consumed_;
  std::uint32_t clock_ = 0;
};

Scopes::Scopes(const Tree& tree) { Analysis(tree, *this).run(); }

const Node* dispatch_annotation(const Tree& tree, const Node& definition) {
  const auto registers = [&](const Node& decorator) {
    return decorator.is(Kind::attribute) && tree.text(decorator) == "register";
  };
  if (!definition.is(Kind::function_definition) ||
      std::none_of(definition[1].begin(), definition[1].end(), registers) ||
      (tree.find("singledispatch") == Symbol{} && tree.find("singledispatchmethod") == Symbol{}))
    return nullptr;
  for (const Node& parameter : definition[2]) {
    if (parameter[0].present()) return &parameter[0];
  }
  return nullptr;
}

}  // namespace graft::python::syntax
