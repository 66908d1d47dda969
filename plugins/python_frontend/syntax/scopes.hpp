// Which variable each name means. Also finds the errors that CPython's compiler reports after parsing.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "tree.hpp"

namespace graft::python {

struct Scope;

enum class ScopeKind : std::uint8_t { module, function, class_body, comprehension };

struct Variable {
  Symbol name{};
  /// Its place in Scopes::variables().
  std::uint32_t index = 0;
  const Scope* owner = nullptr;
  /// A nested function or class uses it. Comprehensions run at once, and do not count.
  bool is_captured = false;
  /// A nested function assigns it, through `nonlocal` or `global`.
  bool is_assigned_by_closure = false;
  /// How many places bind it, a parameter included.
  std::uint32_t binding_count = 0;
};

struct Scope {
  ScopeKind kind = ScopeKind::module;
  const Node* node = nullptr;
  Scope* parent = nullptr;
  /// The nearest scope, itself included, that is not a comprehension.
  Scope* frame = nullptr;
  /// The first `yield`, which makes a function a generator.
  const Node* yield = nullptr;
  /// The variables that it owns.
  std::vector<Variable*> locals;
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

 private:
  class Analysis;

  std::deque<Scope> scopes_;
  std::deque<Variable> variables_;
  std::unordered_map<const Node*, Scope*> by_node_;
};

}  // namespace graft::python
