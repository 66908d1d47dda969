// Finds the steps of a loop through which one turn may affect another by way of memory.
//
//   for i in range(1, n):
//       a[i] = a[i - 1] + b[i]      the read of `a` depends on the write, at a distance of one turn
//
// Values that the loop's variables carry, such as a running sum, are not its concern.
#pragma once

#include <map>

#include "../flow.hpp"
#include "induction.hpp"

namespace graft {

struct Dependence {
  Node write;
  /// A read, or a write. It may be `write` itself, on another turn.
  Node other;
  /// How many turns after `write` the other step reaches the same element; negative if before. Nothing if unknown.
  std::optional<int64_t> distance;
};

/// For an innermost loop. It compares each write with each other access, so its time is quadratic in their number.
class Dependences {
 public:
  Dependences(const LoopBody& body, const Counter& counter, const Ranges& ranges, Flow& flow)
      : body_(body), counter_(counter), ranges_(ranges), flow_(flow) {
    Nodes accesses;
    for (const Node step : body.steps()) {
      if (const std::optional<Sum> sum = sum_of_step(step)) sums_.emplace(step, *sum);
      const bool jumps = step.is(ops::call) && body.contains(step.function()) && step == step.function().result();
      if (!jumps && step.effects().has(effect::read | effect::write)) accesses.push_back(step);
    }
    for (size_t i = 0; i < accesses.size(); ++i) {
      for (size_t j = 0; writes(accesses[i]) && j < accesses.size(); ++j) {
        if (j >= i || !writes(accesses[j])) compare(accesses[i], accesses[j]);
      }
    }
  }

  /// If there are none, the turns touch memory independently of each other.
  const std::vector<Dependence>& all() const { return found_; }

 private:
  /// The factor of each term, by its node's id. A term is the counter, a value from outside, or with the id 0 the
  /// number 1.
  using Sum = std::map<uint32_t, int64_t>;

  static bool writes(Node step) { return step.effects().has(effect::write); }
  static bool is_element_access(Node step) { return step.is(ops::read_element, ops::write_element); }

  static Range<Node> indices_of(Node access) {
    return access.inputs().drop(access.is(ops::read_element) ? ops::read_element.indices : ops::write_element.indices);
  }

  /// a + factor * b, unless a factor overflows.
  static std::optional<Sum> combine(Sum a, int64_t factor, const Sum& b) {
    for (const auto& [term, own] : b) {
      const Interval::Wide total = a[term] + Interval::Wide{factor} * own;
      if (total < -INT64_MAX || total > INT64_MAX) return std::nullopt;
      a[term] = static_cast<int64_t>(total);
    }
    std::erase_if(a, [](const auto& entry) { return entry.second == 0; });
    return a;
  }

  std::optional<Sum> sum_of(Node node) const {
    node = body_.origin(node);
    if (!is_word(node.type())) return std::nullopt;
    if (const auto known = node.type().integer()) return combine({}, *known, {{0, 1}});
    if (node == counter_.variable || body_.is_invariant(node)) return Sum{{node.id(), 1}};
    return sums_.contains(node) ? std::optional(sums_.at(node)) : std::nullopt;
  }

  std::optional<Sum> sum_of_step(Node step) const {
    if (!is_word(step.type())) return std::nullopt;
    if (step.op().has(GRAFT_OP_CHECK) || step.is(ops::to_scalar)) return sum_of(step.operand(0));
    if (!step.is(ops::add, ops::subtract, ops::multiply)) return std::nullopt;
    const bool may_wrap = !is_checked_for_overflow(step) && ranges_.of(step) == Interval();
    const std::optional<Sum> a = sum_of(step.operand(0));
    const std::optional<Sum> b = sum_of(step.operand(1));
    if (may_wrap || !a || !b) return std::nullopt;
    if (!step.is(ops::multiply)) return combine(*a, step.is(ops::add) ? 1 : -1, *b);
    if (const auto factor = step.operand(0).type().integer()) return combine({}, *factor, *b);
    if (const auto factor = step.operand(1).type().integer()) return combine({}, *factor, *a);
    return std::nullopt;
  }

  /// A call or a structural step may reach any memory, and any other step only that of its operands.
  bool may_share_memory(Node a, Node b) const {
    const auto is_plain = [](Node step) {
      const auto is_numeric = [](Node input) { return input.type().is_numeric(); };
      return step.is(ops::load) ||
             (!step.op().has(GRAFT_OP_STRUCTURAL) && std::ranges::all_of(Nodes(step.inputs()), is_numeric));
    };
    if (!is_plain(a) || !is_plain(b)) return true;
    for (const Node x : a.inputs()) {
      for (const Node y : b.inputs()) {
        if (!x.type().is_scalar() && flow_.of(x) == flow_.of(y)) return true;
      }
    }
    return false;
  }

  void compare(Node write, Node other) {
    if (!may_share_memory(write, other)) return;
    Dependence dependence{write, other};
    const bool in_one_tensor = is_element_access(write) && is_element_access(other) &&
                               body_.is_invariant(write.operand(0)) &&
                               body_.origin(write.operand(0)) == body_.origin(other.operand(0));
    const size_t axes = in_one_tensor ? std::min(indices_of(write).size(), indices_of(other).size()) : 0;
    for (size_t axis = 0; axis < axes; ++axis) {
      if (!may_meet(indices_of(write)[axis], indices_of(other)[axis], dependence.distance)) return;
    }
    if (dependence.distance != 0) found_.push_back(dependence);
  }

  /// Whether two indices can be equal on any two turns. Where that takes a certain distance, it must be the one that
  /// other axes have set.
  bool may_meet(Node first, Node second, std::optional<int64_t>& distance) const {
    // A negative index counts from the end, so it may meet any other.
    if (!ranges_.of(first).is_natural() || !ranges_.of(second).is_natural()) return true;
    std::optional<Sum> a = sum_of(first);
    const std::optional<Sum> b = sum_of(second);
    std::optional<Sum> difference = a && b ? combine(*a, -1, *b) : std::nullopt;
    if (!a || !difference) return true;
    const int64_t gap = (*difference)[0];
    if (difference->size() > 1) return true;
    const Interval::Wide move_per_turn = Interval::Wide{(*a)[counter_.variable.id()]} * counter_.step;
    if (move_per_turn == 0) return gap == 0;
    const auto turns = static_cast<int64_t>(gap / move_per_turn);
    if (gap % move_per_turn != 0 || distance.value_or(turns) != turns) return false;
    distance = turns;
    return true;
  }

  const LoopBody& body_;
  const Counter& counter_;
  const Ranges& ranges_;
  Flow& flow_;
  std::unordered_map<Node, Sum> sums_;
  std::vector<Dependence> found_;
};

}  // namespace graft
