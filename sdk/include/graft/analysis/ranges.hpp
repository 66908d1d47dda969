// Finds the least and the greatest value that each 64-bit integer of a typed module can have.
//
//   %1 = remainder(%0, 8)     0 to 7
//   %2 = add(%1, 1)           1 to 8, so a check of this sum for overflow is not needed
//
// It follows values through slots and parameters. It does not learn from the conditions of branches.
#pragma once

#include <deque>

#include "../calls.hpp"
#include "../ops/tensor.hpp"

namespace graft {

/// Whether it is a scalar of 64 signed bits.
inline bool is_word(Type type) { return type.is_scalar() && type.dtype() == DType::I64; }

/// The operation of a step; for a check for overflow, the one that it checks.
inline std::string_view arithmetic_of(Node step) {
  return step.is(ops::check_overflow) ? ops::check_overflow.operation(step) : step.op().name();
}

/// Whether the step runs only after a check that it does not overflow.
inline bool is_checked_for_overflow(Node step) {
  const auto guards = [&](Node check) {
    if (!check || !check.is(ops::check_overflow) || arithmetic_of(check) != step.op().name()) return false;
    // A step takes the result of its check, or else the constant that the check returns.
    return (step.operand(0) == check || step.operand(0) == check.operand(0)) && step.operand(1) == check.operand(1);
  };
  Node previous = step.previous();
  while (previous && previous.is_token()) previous = previous.previous();
  return step.operands().size() == 2 && (guards(previous) || guards(step.operand(0)));
}

/// Both ends belong to it. They are wide enough for any sum or product of two words.
struct Interval {
  __extension__ using Wide = __int128;

  Wide least = INT64_MIN;
  Wide most = INT64_MAX;

  bool operator==(const Interval&) const = default;
  bool fits() const { return least >= INT64_MIN && most <= INT64_MAX; }
  bool is_natural() const { return least >= 0; }

  /// The exact results of `add`, `subtract` or `multiply` on intervals that fit; nothing for any other operation.
  static std::optional<Interval> of(std::string_view operation, Interval a, Interval b) {
    if (operation == ops::add) return Interval{a.least + b.least, a.most + b.most};
    if (operation == ops::subtract) return Interval{a.least - b.most, a.most - b.least};
    if (operation != ops::multiply) return std::nullopt;
    const auto [least, most] = std::minmax({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
    return Interval{least, most};
  }
};

/// It describes the module as it was when the analysis was made, and takes linear time.
class Ranges {
 public:
  explicit Ranges(Module module) {
    for (const SignatureGroup& group : signature_groups(module)) connect_parameters(group);
    for (const Function function : module.functions()) {
      for (const Node step : function.body()) {
        if (step.is(ops::assign)) connect(step.operand(ops::assign.value), step.operand(ops::assign.slot));
        if (is_word(step.type()) && !step.is(ops::slot)) evaluate(step);
      }
    }
    for (; !changed_.empty(); changed_.pop_front()) {
      const Node node = changed_.front();
      for (const Node variable : receivers_[node]) include(variable, *find(node));
      for (const Node user : node.users()) {
        if (is_word(user.type())) evaluate(user);
      }
    }
  }

  /// Any word, for a node of another type and in code that never runs.
  Interval of(Node node) const { return find(node).value_or(Fact()).interval; }

  /// For a `check_overflow`.
  bool always_passes(Node check) const {
    const auto exact = Interval::of(arithmetic_of(check), of(check.operand(0)), of(check.operand(1)));
    return exact && exact->fits();
  }

 private:
  /// A *count* starts small and grows by one at a time. No program runs the centuries that it needs to pass this.
  static constexpr int64_t k_largest_count = int64_t{1} << 62;
  /// An interval that keeps growing jumps to its widest form, so that the analysis of a loop ends.
  static constexpr uint8_t k_exact_changes = 2;

  struct Fact {
    Interval interval;
    bool is_count = false;
    uint8_t changes = 0;
  };

  /// Nothing as long as no value is known to reach the node.
  std::optional<Fact> find(Node node) const {
    if (!is_word(node.type())) return Fact();
    const std::optional<int64_t> known = node.is_constant() ? node.type().integer() : std::nullopt;
    if (known) return Fact{{*known, *known}, *known >= 0 && *known <= INT32_MAX};
    return node.is_constant() ? Fact() : facts_[node];
  }

  void connect(Node value, Node variable) {
    if (!is_word(variable.type()) || value.type().is(Kind::Never)) return;
    if (value.is_constant() || !is_word(value.type())) return include(variable, *find(value));
    receivers_[value].push_back(variable);
  }

  void connect_parameters(const SignatureGroup& group) {
    for (const Function function : group.is_open ? group.functions : std::vector<Function>()) {
      for (const Node parameter : function.parameters()) include(parameter, Fact());
    }
    for (const Node call : group.is_open ? Nodes() : group.calls) {
      for (const Function target : targets_of(call)) {
        for (const auto& [parameter, argument] : bindings_of(call, target)) connect(argument, parameter);
      }
    }
  }

  void include(Node node, const Fact& more) {
    if (!is_word(node.type())) return;
    const Fact old = facts_[node].value_or(Fact{more.interval, more.is_count});
    Fact both{{std::min(old.interval.least, more.interval.least), std::max(old.interval.most, more.interval.most)},
              old.is_count && more.is_count,
              static_cast<uint8_t>(old.changes + 1)};
    if (facts_[node] && both.interval == old.interval && both.is_count == old.is_count) return;
    if (both.changes > k_exact_changes) {
      if (both.interval.least < old.interval.least) both.interval.least = both.interval.is_natural() ? 0 : INT64_MIN;
      if (both.interval.most > old.interval.most) both.interval.most = both.is_count ? k_largest_count : INT64_MAX;
    }
    facts_[node] = both;
    changed_.push_back(node);
  }

  void evaluate(Node step) {
    if (step.is(ops::dim, ops::list_length)) return include(step, {{0, INT64_MAX}});
    const bool copies = step.op().has(GRAFT_OP_CHECK) || step.is(ops::to_scalar, ops::cast);
    if (!copies && !(step.op().has(GRAFT_OP_ELEMENTWISE) && step.inputs().size() == 2)) return include(step, Fact());
    const std::optional<Fact> a = find(step.operand(0));
    const std::optional<Fact> b = copies ? a : find(step.operand(1));
    if (!a || !b) return;
    if (copies) return include(step, *a);
    if (step.is(ops::add) && a->is_count && b->interval == Interval{1, 1}) {
      const auto next = [](Interval::Wide end) { return std::min<Interval::Wide>(end + 1, k_largest_count); };
      return include(step, {{next(a->interval.least), next(a->interval.most)}, true});
    }
    include(step, {combine(step, a->interval, b->interval)});
  }

  static Interval combine(Node step, Interval a, Interval b) {
    if (const std::optional<Interval> exact = Interval::of(step.op().name(), a, b)) {
      // A result that does not fit wraps round, unless its check has failed first.
      if (!exact->fits() && !is_checked_for_overflow(step)) return {};
      const auto clamp = [](Interval::Wide end) { return std::clamp<Interval::Wide>(end, INT64_MIN, INT64_MAX); };
      return {clamp(exact->least), clamp(exact->most)};
    }
    if (step.is(ops::minimum)) return {std::min(a.least, b.least), std::min(a.most, b.most)};
    if (step.is(ops::maximum)) return {std::max(a.least, b.least), std::max(a.most, b.most)};
    // Division by 0 gives 0.
    if (step.is(ops::remainder) && b.is_natural()) return {0, std::max<Interval::Wide>(b.most - 1, 0)};
    if (step.is(ops::floor_divide) && a.is_natural() && b.is_natural()) return {0, a.most};
    if (step.is(ops::bit_and) && (a.is_natural() || b.is_natural())) return {0, (b.is_natural() ? b : a).most};
    return {};
  }

  SideTable<Node, std::optional<Fact>> facts_;
  /// The slots and parameters that each value is given to.
  SideTable<Node, Nodes> receivers_;
  std::deque<Node> changed_;
};

}  // namespace graft
