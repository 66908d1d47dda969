// Which variable each name means. Also finds the errors that CPython's compiler reports after parsing.
#pragma once

#include <deque>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "tree.hpp"

namespace graft::python::syntax {

struct Scope;

enum class ScopeKind : std::uint8_t { module, function, class_body, comprehension };

/// The first place where one scope reads a module variable.
struct Read {
  Offset offset = 0;
  bool is_in_function = false;
};

struct Variable {
  Symbol name{};
  /// Its place in Scopes::variables().
  std::uint32_t index = 0;
  const Scope* owner = nullptr;
  /// A nested function, or a generator expression that is kept, uses it. Comprehensions and class bodies run at once,
  /// and do not count.
  bool is_captured = false;
  /// A nested function assigns it, through `nonlocal` or `global`.
  bool is_assigned_by_closure = false;
  /// How many places bind it, a parameter included.
  std::uint32_t binding_count = 0;
  /// Moments of the walk, which follows the order of evaluation. A capture inside a loop counts from the loop's start.
  std::uint32_t last_binding = 0;
  std::uint32_t first_capture = UINT32_MAX;
  std::vector<Read> reads;

  /// Whether it may be bound after a closure has captured it.
  bool changes_after_capture() const { return is_assigned_by_closure || last_binding > first_capture; }
};

struct Scope {
  ScopeKind kind = ScopeKind::module;
  const Node* node = nullptr;
  Scope* parent = nullptr;
  /// The nearest scope, itself included, that is a function or the module.
  Scope* frame = nullptr;
  /// When the walk reached it, or the outermost loop around it in its parent.
  std::uint32_t start = 0;
  bool is_in_loop = false;
  /// The first `yield`, which makes a function a generator.
  const Node* yield = nullptr;
  /// The variables that it owns.
  std::vector<Variable*> locals;
  /// Of a function: the variables of enclosing functions that it or a function inside it uses.
  std::vector<const Variable*> free;
  /// For each name that it mentions, the variable; null where only a built-in can have that name.
  std::unordered_map<Symbol, Variable*> names;

  const Variable* find(Symbol name) const {
    const auto found = names.find(name);
    return found == names.end() ? nullptr : found->second;
  }
};

class Scopes {
 public:
  /// Throws SyntaxError.
  explicit Scopes(const Tree& tree);

  const Scope& module() const { return scopes_.front(); }
  /// The scope that a function, lambda, class or comprehension opens.
  const Scope& opened_by(const Node& node) const { return *by_node_.at(&node); }
  const std::deque<Variable>& variables() const { return variables_; }
  /// Whether some code reads the name where no variable has it.
  bool is_undefined(Symbol name) const { return undefined_.contains(name); }

 private:
  class Analysis;

  std::deque<Scope> scopes_;
  std::deque<Variable> variables_;
  std::unordered_set<Symbol> undefined_;
  std::unordered_map<const Node*, Scope*> by_node_;
};

/// The only annotation that is evaluated: the first of a function under `@f.register`, in a file that mentions
/// `singledispatch`. Null for any other function.
const Node* dispatch_annotation(const Tree& tree, const Node& definition);

}  // namespace graft::python::syntax
