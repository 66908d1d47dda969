#include "versions.hpp"

#include <cmath>

namespace graft::loops {
namespace {

/// The test takes every integer from before the loop to have at most so many bits, so that its own arithmetic is exact.
constexpr int k_bits_of_symbol = 28;

/// A first block leads to all that are called, so that the order covers the whole module.
Blocks blocks_in_order(Module module) {
  const ControlFlow flow(module);
  Blocks blocks(1);
  for (BasicBlock block : flow.blocks()) {
    for (size_t& next : block.successors) ++next;
    if (block.is_called) blocks[0].successors.push_back(blocks.size());
    blocks.push_back(std::move(block));
  }
  return in_reverse_postorder(std::move(blocks));
}

/// The blocks of one loop, with those of the functions that it calls. The first leads to it, and one is its exit.
class Flattener {
 public:
  Flattener(const Blocks& all, const Loop& root, Node entry) {
    for (const size_t block : root.blocks) own_.insert(all[block].function);
    blocks_.push_back({.steps = {entry}, .successors = {2}, .function = entry.function()});
    blocks_.emplace_back();
    start_of(all[root.header].function, k_none);
    while (!pending_.empty()) {
      const Function next = pending_.back();
      pending_.pop_back();
      split(next);
    }
  }

  Blocks take() { return in_reverse_postorder(std::move(blocks_)); }

 private:
  static constexpr size_t k_exit = 1;

  struct Place {
    size_t first;
    /// The block to which it returns; k_none for the loop's own functions.
    size_t after;
  };

  size_t new_block(Function function) {
    blocks_.push_back({.function = function});
    return blocks_.size() - 1;
  }

  size_t start_of(Function function, size_t after) {
    if (after == k_none && !own_.contains(function)) return k_exit;
    if (!places_.contains(function)) {
      places_[function] = {new_block(function), after};
      pending_.push_back(function);
    }
    if (places_[function].after != after) throw Obstacle{"it calls a function from two places"};
    return places_[function].first;
  }

  void split(Function function) {
    auto [block, after] = places_.at(function);
    for (Node step = function.first(); step; step = step.next()) {
      if (++steps_ > k_most_steps) throw Obstacle{"it is too long"};
      blocks_[block].steps.push_back(step);
      const bool is_call = step.is(ops::call) && is_direct_callee(step.operand(ops::call.callee));
      if (!step.tokens().empty() ||
          (!is_call && (step.is(ops::call) || step.effects().has(effect::io | effect::allocate))))
        refuse_step(step);
      if (step.is(ops::return_)) blocks_[block].successors = {after != k_none ? after : k_exit};
      if (!is_call) continue;
      const size_t next = is_tail(step) ? after : new_block(function);
      for (const Function target : targets_of(step)) {
        const size_t first = start_of(target, next);
        blocks_[block].successors.push_back(first);
      }
      if (is_tail(step)) return;
      block = next;
    }
  }

  Blocks blocks_;
  std::unordered_set<Function> own_;
  std::unordered_map<Function, Place> places_;
  std::vector<Function> pending_;
  size_t steps_ = 0;
};

void check_plain(const Nest& nest) {
  const auto branches_on_steady = [&](const NestBlock& block) {
    return block.condition != k_none && !nest.is_inside(block.condition, 0);
  };
  for (const NestValue& value : nest.values) {
    const bool is_look = value.role == Role::Other && value.block == 0;
    // A branch inside the loop may be all that keeps a load away from an empty cell.
    const bool is_guarded = is_look && !value.node.is(ops::dim) && std::ranges::any_of(nest.blocks, branches_on_steady);
    if (is_guarded || (value.role == Role::Other && !is_look) || value.role == Role::Scratch) refuse_step(value.node);
  }
  for (size_t loop = 0; loop < nest.loops.size(); ++loop) {
    if (!nest.loops[loop].counter || nest.exits(loop).size() != 1) throw Obstacle{"a loop in it does not count"};
  }
  for (const NestBlock& block : nest.blocks) {
    if (std::ranges::count(block.successors, k_hand_over) != 0) throw Obstacle{"it may raise an exception"};
  }
}

}  // namespace

FunctionLoops::FunctionLoops(Module module) : module_(module), blocks_(blocks_in_order(module)) {}

Nest FunctionLoops::nest_of(const Loop& root) const {
  const Node entry = entry_of(root);
  if (!entry || !header_of(root).result().is(ops::call)) throw Obstacle{"it has more than one way in"};
  const Blocks flat = Flattener(blocks_, root, entry).take();
  const Nests nests(module_, flat);
  const std::vector<const Loop*> members = nests.within(nests.loops().at(0));
  if (members.size() > k_most_loops) throw Obstacle{"it is too long"};
  Nest nest = NestBuilder::build(module_, flat, members);
  if (nest.loops[0].label != header_of(root).result()) throw Obstacle{"its test calls a function"};
  check_plain(nest);
  return nest;
}

Node FunctionLoops::entry_of(const Loop& loop) const {
  const Node header = header_of(loop).value();
  Node entry;
  for (const Node user : header.users()) {
    const auto is_home = [&](size_t block) { return blocks_[block].function == user.function(); };
    if (std::ranges::any_of(loop.blocks, is_home)) continue;
    if (entry || !user.is(ops::call) || user.operand(ops::call.callee) != header) return {};
    entry = user;
  }
  return header_of(loop).is_root() ? Node() : entry;
}

bool Draft::attempt(Module module, const std::function<void(Draft&)>& add) {
  Draft draft;
  try {
    add(draft);
    return true;
  } catch (const Obstacle& obstacle) {
    module.log(GRAFT_LOG_DEBUG, "a loop gets no second version, since " + obstacle.reason);
    module.erase(draft.functions_);
    return false;
  }
}

Function Draft::block_like(Function model, std::string_view suffix) {
  const Function block = functions_.emplace_back(function_like(model, suffix));
  block.set_attr("block", model.attr("block"));
  block.set_effects(model.effects() | effect::read | effect::fail);
  return block;
}

Nodes arguments_in(Function block, Node entry) {
  Nodes arguments = entry.operands().drop(ops::call.arguments);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].is_constant()) arguments[i] = block.parameter(i);
  }
  return arguments;
}

Function block_after(Function header) { return targets_of(header.result()).front(); }

Nodes arguments_after(const Builder& builder, Function header, const Nodes& arguments) {
  const Node jump = inline_body(builder, header, arguments);
  const Node callee = jump.operand(ops::call.callee);
  const Node test = callee.operand(ops::switch_.index);
  Nodes passed = jump.operands().drop(ops::call.arguments);
  for (const Node unused : {jump, callee, test}) {
    if (unused.use_count() == 0) unused.erase();
  }
  return passed;
}

// Steady

Term Steady::of(size_t index) const {
  const NestValue& value = nest_.values[index];
  const Node node = value.node;
  if (value.role == Role::Input) {
    const Nodes parameters = nest_.loops[0].label.function().parameters();
    const auto position = static_cast<size_t>(std::ranges::find(parameters, node) - parameters.begin());
    return {builder_, node.is_constant() ? node : arguments_.at(position)};
  }
  if ((value.role != Role::Scalar && value.role != Role::Other) || node.effects().has(effect::fail))
    throw Obstacle{"a value cannot be computed before it"};
  Nodes operands;
  std::vector<uint32_t> key{node.op().id(), node.attrs().id()};
  for (size_t i = 0; i < value.operands.size(); ++i) {
    // The nest sees no difference between a Python number and a NumPy scalar, but the step does.
    Term operand = of(value.operands[i]);
    const Type wanted = node.operand(i).type();
    if (wanted.is_scalar() && operand.type().kind() != wanted.kind())
      operand = operand.apply(ops::to_scalar, {}, {{"python", wanted.is(Kind::Number)}});
    operands.push_back(operand);
    key.push_back(of(value.operands[i]).node().id());
  }
  Node& built = built_[key];
  if (!built) built = builder_.clone(node, operands);
  return {builder_, built};
}

Term Steady::of(const Polynomial& polynomial) const {
  Term sum(builder_, builder_.integer(0));
  for (const auto& [symbols, factor] : polynomial.terms()) {
    Term product = sum.integer(factor);
    for (const size_t symbol : symbols) product = product * of(symbol).number();
    sum = product + sum;
  }
  return sum;
}

Term Steady::turns_of(size_t loop) const {
  const NestCounter counter = nest_.loops[loop].counter.value();
  const Term start = of(counter.start).number(), bound = of(counter.bound).number();
  const int64_t step = std::abs(counter.step);
  return ((counter.step > 0 ? bound - start : start - bound) + (step - 1)).floor_divide(step);
}

// Guard

void Guard::require(const Term& condition) {
  if (condition.known() == 0) throw Obstacle{"the test before it always fails"};
  if (condition.known() != 1) holds_ = holds_.known() ? condition : holds_ & condition;
}

Term Guard::bounded(const Steady& steady, const Polynomial& polynomial) {
  double most = 0;
  for (const auto& [symbols, factor] : polynomial.terms()) {
    most += std::ldexp(std::abs(static_cast<double>(factor)), k_bits_of_symbol * static_cast<int>(symbols.size()));
    for (const size_t symbol : symbols) {
      const Term number = steady.of(symbol);
      if (!small_.insert(number).second) continue;
      require(number.number() < (1 << k_bits_of_symbol));
      require(number.number() > -(1 << k_bits_of_symbol));
    }
  }
  if (most >= 0x1p62) throw Obstacle{"its integers may be large"};
  return steady.of(polynomial);
}

Span Guard::span_of(const Polynomial& polynomial, Bounds& bounds) const {
  const std::optional<Span> span = bounds.over(polynomial, 0);
  if (!span) throw Obstacle{"an integer in it depends on the data"};
  return *span;
}

void Guard::cover(const Steady& steady, Bounds& bounds) {
  const Nest& nest = steady.nest();
  const auto ends_of = [&](const Polynomial& polynomial) {
    const Span span = span_of(polynomial, bounds);
    return std::pair(bounded(steady, span.least), bounded(steady, span.most));
  };
  for (const NestLoop& loop : nest.loops) ends_of(bounds.of(loop.counter.value().value));
  for (const NestValue& value : nest.values) {
    if (value.role == Role::Check && value.node.is(ops::check_overflow)) {
      const auto result = bounds.of(ops::check_overflow.operation(value.node), value.operands[0], value.operands[1]);
      if (!result) refuse_step(value.node);
      ends_of(*result);
    }
    if (!is_on_element(value)) continue;
    const Term tensor = steady.of(value.operands[0]);
    const Vertices indices = indices_of(value);
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      const auto [least, most] = ends_of(bounds.of(indices[axis]));
      require(least >= 0);
      require(most < tensor.dim(static_cast<int64_t>(axis)));
    }
    if (!tensor.type().is_mutable()) continue;
    auto known = std::ranges::find(tensors_, tensor.node(), &std::pair<Node, bool>::first);
    if (known == tensors_.end()) known = tensors_.emplace(known, tensor, false);
    known->second |= value.role == Role::Write;
  }
  for (const size_t symbol : bounds.natural_symbols()) require(steady.of(symbol).number() >= 0);
}

Node Guard::finish() {
  std::vector<Term> memories;
  for (const auto& [tensor, is_written] : tensors_) {
    if (is_written) require(holds_.term(tensor).apply(ops::can_write_each));
    const Term memory = holds_.term(tensor).apply(ops::memory_id);
    for (size_t other = 0; other < memories.size(); ++other) {
      if (is_written || tensors_[other].second) require(memory.apply(ops::not_equal, {memories[other]}));
    }
    memories.push_back(memory);
  }
  return holds_;
}

}  // namespace graft::loops
