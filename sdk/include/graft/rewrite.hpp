// Rules that show both their sides, and the driver that applies them.
//
//   const Variable x("x");
//   return rewrite(module, {{ops::power(x, 2), ops::multiply(x, x)}});
//
// A rule never changes a type or an effect. So `multiply(x, 1) -> x` leaves a product alone that adds an axis, or that
// may fail.
#pragma once

#include "c/interfaces.h"
#include "pattern.hpp"
#include "plugin.hpp"

namespace graft {

/// The right side of a rule: a pattern, or a function that builds the node. The function may decline with `Node()`.
class Replacement {
 public:
  Replacement(Pattern pattern) : pattern_(std::move(pattern)) {}
  Replacement(Variable variable) : Replacement(Pattern(variable)) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Replacement(Number number) : Replacement(Pattern(number)) {}
  template <class Build>
    requires std::is_invocable_r_v<Node, Build, const Builder&, const Match&> && (!std::is_same_v<Build, Replacement>)
  Replacement(Build build) : build_(std::move(build)) {}

  Node operator()(const Builder& builder, const Match& match) const {
    return pattern_ ? pattern_->build(builder, match) : build_(builder, match);
  }

  /// Whether it is a pattern that has no place for the attributes of a matched node.
  bool loses_attributes(const Match& match) const {
    const auto is_lost = [&](Node matched) { return matched.attrs() && !pattern_->uses(matched.op()); };
    return pattern_ && std::ranges::any_of(match.applications(), is_lost);
  }

 private:
  std::optional<Pattern> pattern_;
  std::function<Node(const Builder&, const Match&)> build_;
};

struct Rule {
  Pattern from;
  Replacement to;
  /// A further condition, if any. A rule that has one also answers for the attributes that its right side drops.
  std::function<bool(const Match&)> when = {};

  /// Makes the node's replacement in front of it, if the rule applies. It does not replace the node.
  Node apply(Node node) const {
    if (!node.effects().empty()) return {};
    const std::optional<Match> match = from.match(node, when);
    if (!match || (!when && to.loses_attributes(*match))) return {};
    const Node previous = node.previous();
    const Node made = to(Builder::before(node), *match);
    bool fits = made && made != node && made.type().without_value() == node.type().without_value();
    for (Node added = node.previous(); added != previous; added = added.previous()) fits &= added.effects().empty();
    if (fits) return made;
    while (node.previous() != previous) node.previous().erase();
    return {};
  }
};

using Rules = std::vector<Rule>;

/// Stops rules that undo each other, or that grow a function without end.
class RewriteBudget {
 public:
  /// Each node that the module has had so far pays for some rewrites.
  explicit RewriteBudget(Module module) : left_(k_rewrites_per_node * module.raw()->nodes->count) {}

  void spend(Node rewritten) {
    if (left_-- > 0) return;
    broken_contract(text("the rewrite rules for '", rewritten.op().name(), "' never finish; do two undo each other?"));
  }

 private:
  static constexpr int64_t k_rewrites_per_node = 64;
  int64_t left_;
};

/// Applies the rules until none applies, also to the nodes that they make. The first rule that fits a node wins.
inline bool rewrite(Function function, const Rules& rules) {
  bool changed = false;
  RewriteBudget budget(function.module());
  // Operands come before their users, so one sweep that goes back to each replacement's first node reaches them all.
  for (Node node = function.first(); node != function.terminator();) {
    const Node previous = node.previous();
    Node made;
    for (auto rule = rules.begin(); !made && rule != rules.end(); ++rule) made = rule->apply(node);
    if (!made) {
      node = node.next();
      continue;
    }
    budget.spend(node);
    node.replace(made);
    node = previous ? previous.next() : function.first();
    changed = true;
  }
  return changed;
}

inline Outcome rewrite(Module module, const Rules& rules) {
  bool changed = false;
  for (const Function function : module.functions()) changed |= rewrite(function, rules);
  return changed_if(changed);
}

/// Has the pass `simplify` apply the rules too, wherever a pipeline runs it.
inline void add_simplifications(const Plugin& plugin, const Rules& rules) {
  const auto simplify = [](const void* data, GraftModule* module, GraftNode node, GraftNode* replacement) {
    return detail::guard(module, [&] { *replacement = static_cast<const Rule*>(data)->apply({module, node}).raw(); });
  };
  for (const Rule& rule : plugin.keep(rules)) {
    const std::optional<OpName> op = rule.from.op();
    if (!op) broken_contract("the left side of a simplification must be an operation");
    plugin.add_interface(*op, GRAFT_SIMPLIFICATION, GraftSimplification{sizeof(GraftSimplification), &rule, simplify});
  }
}

}  // namespace graft
