// How values change from one turn of a loop to the next: not at all, by counting, or in step with the counter.
//
// A *variable* carries a value into the next turn. It is a parameter of the header, or in a stream a slot.
#pragma once

#include <unordered_set>

#include "loops.hpp"
#include "ranges.hpp"

namespace graft {

/// The variable of a loop that goes on while `variable < bound`, or `variable > bound` if it counts down.
struct Counter {
  Node variable;
  /// The comparison in the header.
  Node test;
  int64_t step = 0;
  /// How often the test passes, if the start and the bound are known. A `break` may end the loop sooner.
  std::optional<uint64_t> turns;

  Node bound() const { return test.operand(1); }
};

/// One loop, which must have one entry. Before `labels` it reads the functions as they are now, so that a pass may edit
/// one loop after another.
class LoopBody {
 public:
  LoopBody(Module module, const Blocks& blocks, const Loop& loop)
      : blocks_(blocks), loop_(loop), is_stream_(module.has_property("labels")) {
    for (const size_t block : loop.blocks) {
      const Nodes own = is_stream_ ? blocks[block].steps : blocks[block].function.body();
      steps_.insert(steps_.end(), own.begin(), own.end());
      if (!is_stream_) functions_.push_back(blocks[block].function);
    }
    members_.insert(functions_.begin(), functions_.end());
    for (const Node step : steps_) {
      changing_.insert(step);
      if (step.is(ops::assign)) changing_.insert(step.operand(ops::assign.slot));
    }
    if (!is_stream_) trace_parameters();
  }

  const Nodes& steps() const { return steps_; }

  // These describe a loop of functions.

  const std::vector<Function>& functions() const { return functions_; }
  Function header() const { return blocks_[loop_.header].function; }
  bool contains(Function function) const { return members_.contains(function); }

  /// The calls from outside. There are none if the loop is reached in any other way too, as through a function value.
  Nodes entries() const {
    Nodes calls;
    for (const Function function : functions_) {
      if (function.is_root()) return {};
      for (const Node user : function.value().users()) {
        const Node call = call_through(user, function.value());
        if (!call || !is_direct_callee(call.operand(0))) return {};
        if (contains(call.function()) ? call != call.function().result() : function != header()) return {};
        if (!contains(call.function()) && std::ranges::count(calls, call) == 0) calls.push_back(call);
      }
    }
    return calls;
  }

  /// For a parameter that only passes a value on, that value: a constant, a step or a parameter of the header.
  Node origin(Node node) const {
    const auto found = origins_.find(node);
    return found != origins_.end() ? found->second : node;
  }

  // These describe any loop.

  /// Whether it is the same on every turn without being computed in the loop.
  bool is_invariant(Node node) const { return !changing_.contains(origin(node)); }

  std::optional<Counter> counter() const {
    const Node test = exit_test();
    if (!test || !test.is(ops::less, ops::greater) || !is_word(test.operand(0).type())) return std::nullopt;
    Counter found{test.operand(0), test};
    for (const Node next : next_values(found.variable)) {
      const int64_t step = increment(next, found.variable);
      if (step == 0 || (found.step != 0 && step != found.step)) return std::nullopt;
      found.step = step;
    }
    if (test.is(ops::less) ? found.step <= 0 : found.step >= 0) return std::nullopt;
    found.turns = count_turns(found);
    return found;
  }

 private:
  using Wide = Interval::Wide;

  /// Takes each parameter for a copy of its first argument, until another argument shows that it is not.
  void trace_parameters() {
    for (const Node parameter : header().parameters()) origins_.emplace(parameter, parameter);
    std::unordered_set<Function> reached{header()};
    for (std::vector<Function> work{header()}; !work.empty();) {
      const Node jump = work.back().result();
      work.pop_back();
      for (const Function target : targets_of(jump)) {
        if (!contains(target) || target == header()) continue;
        bool changed = reached.insert(target).second;
        for (const auto& [parameter, argument] : bindings_of(jump, target)) {
          const Node given = origin(argument);
          Node& known = origins_.try_emplace(parameter, given).first->second;
          if (known != given && std::exchange(known, parameter) != parameter) changed = true;
        }
        if (changed) work.push_back(target);
      }
    }
    for (const Function function : functions_) {
      for (const Node parameter : function.parameters()) {
        if (function != header() && origin(parameter) == parameter) changing_.insert(parameter);
      }
      if (std::ranges::count(targets_of(function.result()), header()) == 0) continue;
      for (const auto& [parameter, argument] : bindings_of(function.result(), header())) {
        if (origin(argument) != parameter) changing_.insert(parameter);
        next_values_[parameter].push_back(origin(argument));
      }
    }
    for (const Function function : functions_) {
      for (const Node token : function.parameters()) {
        if (token.is_token()) changing_.insert(token);
      }
    }
  }

  /// The condition in the header, if the loop ends when it is false.
  Node exit_test() const {
    const BasicBlock& block = blocks_[loop_.header];
    if (block.successors.size() != 2 || loop_.contains(block.successors[0])) return {};
    const Node branch = is_stream_ ? block.steps.back() : header().result().operand(ops::call.callee);
    if (!branch.is(ops::label_switch, ops::switch_)) return {};
    const Node test = branch.operand(0);
    return !is_stream_ || std::ranges::count(block.steps, test) != 0 ? test : Node();
  }

  /// What the variable gets on each way back to the header. None if a stream sets it anywhere but at a turn's end.
  Nodes next_values(Node variable) const {
    if (!is_stream_) return next_values_.contains(variable) ? next_values_.at(variable) : Nodes();
    Nodes values;
    for (const size_t member : loop_.blocks) {
      const BasicBlock& block = blocks_[member];
      const size_t before = values.size();
      for (const Node step : block.steps) {
        if (values.size() > before && !step.is(ops::assign, ops::label_goto)) return {};
        if (step.is(ops::assign) && step.operand(ops::assign.slot) == variable) {
          values.push_back(step.operand(ops::assign.value));
        }
      }
      const bool returns = std::ranges::count(block.successors, loop_.header) != 0;
      if (values.size() - before != (returns ? 1 : 0) || (returns && block.successors.size() != 1)) return {};
    }
    return values;
  }

  /// The constant that a step of the loop adds to the variable, or 0.
  int64_t increment(Node sum, Node variable) const {
    if (!sum.is(ops::add, ops::subtract) || is_invariant(sum)) return 0;
    const Node first = sum.operand(0).is(ops::check_overflow) ? sum.operand(0).operand(0) : sum.operand(0);
    const int64_t amount = origin(first) == variable ? sum.operand(1).type().integer().value_or(0) : 0;
    if (amount == INT64_MIN) return 0;
    return sum.is(ops::add) ? amount : -amount;
  }

  std::optional<uint64_t> count_turns(const Counter& counter) const {
    const Nodes calls = entries();
    if (calls.size() != 1) return std::nullopt;
    const auto at_first = [&](Node node) {
      for (const auto& [parameter, argument] : bindings_of(calls[0], header())) {
        if (parameter == node) return argument.type().integer();
      }
      return node.type().integer();
    };
    const std::optional<int64_t> start = at_first(counter.variable);
    const std::optional<int64_t> bound = at_first(counter.bound());
    if (!start || !bound || !is_invariant(counter.bound())) return std::nullopt;
    const Wide distance = counter.step > 0 ? Wide{*bound} - *start : Wide{*start} - *bound;
    const Wide turns = std::max<Wide>((distance + std::abs(counter.step) - 1) / std::abs(counter.step), 0);
    // A counter that wraps round never meets its bound.
    const Wide last = *start + turns * counter.step;
    return Interval{last, last}.fits() ? std::optional(static_cast<uint64_t>(turns)) : std::nullopt;
  }

  const Blocks& blocks_;
  const Loop& loop_;
  bool is_stream_;
  Nodes steps_;
  std::vector<Function> functions_;
  std::unordered_set<Function> members_;
  std::unordered_set<Node> changing_;
  std::unordered_map<Node, Node> origins_;
  std::unordered_map<Node, Nodes> next_values_;
};

/// The integers of a loop that equal `a * counter + b`, where a and b are the same on every turn. Such an index takes
/// its extremes on the first and the last turn.
class LinearValues {
 public:
  LinearValues(const LoopBody& body, const Counter& counter) : body_(body), degrees_{{counter.variable, 1}} {
    for (const Node step : body.steps()) {
      const std::optional<int> found = is_word(step.type()) ? degree_of_step(step) : std::nullopt;
      if (!found) continue;
      degrees_[step] = *found;
      steps_.push_back(step);
    }
  }

  /// 0 if the value is the same on every turn, 1 if it moves with the counter, and nothing if it is not linear.
  std::optional<int> degree(Node node) const {
    if (const auto found = degrees_.find(body_.origin(node)); found != degrees_.end()) return found->second;
    return is_word(node.type()) && body_.is_invariant(node) ? std::optional(0) : std::nullopt;
  }

  /// The steps that have a degree, in order.
  const Nodes& steps() const { return steps_; }

 private:
  std::optional<int> degree_of_step(Node step) const {
    if (step.is(ops::to_scalar, ops::cast)) return degree(step.operand(0));
    if (step.is(ops::dim)) {
      const Node x = step.operand(ops::dim.x);
      const bool is_plain = step.effects().empty() && step.operand(ops::dim.axis).type().integer() >= 0;
      return is_plain && x.type().is_tensor() && body_.is_invariant(x) ? std::optional(0) : std::nullopt;
    }
    const std::string_view operation = arithmetic_of(step);
    if (operation != ops::add && operation != ops::subtract && operation != ops::multiply) return std::nullopt;
    const std::optional<int> a = degree(step.operand(0));
    const std::optional<int> b = degree(step.operand(1));
    if (!a || !b || (operation == ops::multiply && *a + *b > 1)) return std::nullopt;
    return step.is(ops::check_overflow) ? *a : std::max(*a, *b);
  }

  const LoopBody& body_;
  std::unordered_map<Node, int> degrees_;
  Nodes steps_;
};

}  // namespace graft
