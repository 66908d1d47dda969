// The first two stages of making a Nest: the order of its blocks, and the source of each slot's value.
//
// Before `lower-labels`, the parameters of functions stand for slots, which a call assigns as it jumps to its targets.
// A call that comes back is a slot too, which a `return` assigns as it jumps to the step after that call.
#pragma once

#include <map>
#include <unordered_set>

#include "../analysis/loops.hpp"
#include "nest.hpp"

namespace graft::loops {

/// The step `label_set` at the top of a loop of a stream.
inline Node label_of(const Blocks& blocks, const Loop& loop) {
  const Nodes& steps = blocks[loop.header].steps;
  const Node before = steps.empty() ? Node() : steps.front().previous();
  return before && before.is(ops::label_set) ? before : Node();
}

/// Gives a nest its blocks and loops, but no values.
class Layout {
 public:
  /// `loops` is the root, and then the loops inside it.
  Layout(Module module, Nest& nest, const Blocks& stream, const std::vector<const Loop*>& loops)
      : nest_(nest), stream_(stream), loops_(loops), has_labels_(module.has_property("labels")) {
    add_loop(*loops.front(), k_none);
    for (size_t block = 0; block < nest_.blocks.size(); ++block) connect(block);
    for (size_t loop = 0; loop < nest_.loops.size(); ++loop) mark_unconditional(loop);
  }

  /// The steps of the stream that a block of the nest stands for.
  std::span<const Node> steps_of(size_t block) const {
    return sources_[block] == k_none ? std::span<const Node>() : stream_[sources_[block]].steps;
  }

  /// The steps of the block from which the root is entered; none if there are several such blocks.
  std::span<const Node> steps_before() const {
    if (stream_[loops_.front()->header].is_called) return {};
    const BasicBlock* found = nullptr;
    for (size_t block = 0; block < stream_.size(); ++block) {
      if (std::ranges::count(stream_[block].successors, loops_.front()->header) == 0 || loops_.front()->contains(block))
        continue;
      if (std::exchange(found, &stream_[block]) != nullptr) return {};
    }
    return found != nullptr ? found->steps : std::span<const Node>();
  }

  bool is_jump(Node step) const { return !has_labels_ && step.is(ops::call, ops::return_); }

  /// For a `return` inside the nest.
  Node call_ended_by(Node step) const {
    const auto ends_so = [&](const BasicBlock& block) { return !block.steps.empty() && block.steps.back() == step; };
    return stream_[std::ranges::find_if(stream_, ends_so)->successors.at(0)].steps.at(0).previous();
  }

  bool has_labels() const { return has_labels_; }

 private:
  void add_block(size_t loop, size_t source) {
    if (source != k_none) places_[source] = nest_.blocks.size();
    nest_.blocks.push_back({.loop = loop});
    sources_.push_back(source);
  }

  /// The depth is that of the nest, which the caller bounds.
  void add_loop(const Loop& loop, size_t parent) {
    const Node label = has_labels_ ? label_of(stream_, loop) : stream_[loop.header].steps.back();
    if (!loop.has_one_entry || !label) throw Obstacle{"it has more than one way in"};
    add_block(parent, k_none);
    const size_t index = nest_.loops.size();
    nest_.loops.push_back({.parent = parent, .header = nest_.blocks.size(), .label = label});
    for (const size_t member : loop.blocks) {
      if (places_.contains(member)) continue;
      const auto inner = std::ranges::find(loops_, member, &Loop::header);
      member != loop.header&& inner != loops_.end() ? add_loop(**inner, index) : add_block(index, member);
    }
    nest_.loops[index].latch = nest_.blocks.size();
    add_block(index, k_none);
  }

  /// Whether all paths from a block outside the root soon end in a failure.
  bool only_fails(size_t first) const {
    constexpr size_t k_most_blocks = 32;
    Vertices seen{first};
    for (size_t i = 0; i < seen.size() && seen.size() <= k_most_blocks; ++i) {
      const BasicBlock& block = stream_[seen[i]];
      if (block.successors.empty() && (block.steps.empty() || block.steps.back().is(ops::return_))) return false;
      for (const size_t next : block.successors) {
        if (std::ranges::count(seen, next) == 0) seen.push_back(next);
      }
    }
    return seen.size() <= k_most_blocks;
  }

  size_t target_of(size_t from, size_t next) const {
    if (!loops_.front()->contains(next)) {
      if (from == nest_.loops[0].header) return k_finish;
      if (only_fails(next)) return k_hand_over;
      throw Obstacle{text("it may end early", on_line(steps_of(from).back()))};
    }
    const size_t to = places_.at(next);
    const NestLoop& loop = nest_.loops[nest_.blocks[to].loop];
    if (to != loop.header) return to;
    return loop.contains(from) ? loop.latch : loop.preheader();
  }

  void connect(size_t block) {
    Vertices& successors = nest_.blocks[block].successors;
    const size_t loop = nest_.blocks[block].loop;
    if (sources_[block] == k_none) {
      successors = {loop != k_none && nest_.loops[loop].latch == block ? nest_.loops[loop].header : block + 1};
    } else {
      for (const size_t next : stream_[sources_[block]].successors) successors.push_back(target_of(block, next));
    }
    for (const size_t next : successors) {
      if (next >= nest_.blocks.size()) continue;
      Vertices& predecessors = nest_.blocks[next].predecessors;
      if (std::ranges::count(predecessors, block) == 0) predecessors.push_back(block);
    }
  }

  /// A block is unconditional if no edge within its loop leaps over it.
  void mark_unconditional(size_t index) {
    const NestLoop& loop = nest_.loops[index];
    size_t farthest = loop.header;
    for (size_t block = loop.header; block <= loop.latch; ++block) {
      if (nest_.blocks[block].loop == index) nest_.blocks[block].is_unconditional = farthest <= block;
      for (const size_t next : nest_.blocks[block].successors) {
        if (loop.contains(next)) farthest = std::max(farthest, next);
      }
    }
  }

  Nest& nest_;
  const Blocks& stream_;
  const std::vector<const Loop*>& loops_;
  bool has_labels_;
  Vertices sources_;
  std::unordered_map<size_t, size_t> places_;
};

/// Where each operand gets its value from, seen through slots and shares. Each block starts with a merge for every
/// slot. Those that have only one source are then replaced by it (Braun and others, 2013).
class Sources {
 public:
  struct Source {
    /// A step, something from before the nest, or the slot of a merge.
    Node node;
    /// Of a merge.
    size_t block = k_none;
    Vertices operands;
    bool is_used = false;
  };

  Sources(const Nest& nest, const Layout& layout) : layout_(layout), before_(layout.steps_before()) {
    const Nodes slots = assigned_slots(nest, layout);
    std::vector<Held> at_end(nest.blocks.size());
    for (const Node step : before_) {
      for (const auto& [parameter, value] : passed_by(step)) {
        if (value.is_constant()) at_end[0][parameter] = held_by(value, {});
      }
      if (!step.is(ops::assign)) continue;
      at_end[0].erase(step.operand(ops::assign.slot));
      const Node value = step.operand(ops::assign.value);
      if (lasts_until_nest(value)) at_end[0][step.operand(ops::assign.slot)] = held_by(value, {});
    }
    for (size_t block = 0; block < nest.blocks.size(); ++block) {
      const Vertices& predecessors = nest.blocks[block].predecessors;
      if (predecessors.size() == 1) at_end[block] = at_end[predecessors[0]];
      for (const Node slot : predecessors.size() > 1 ? slots : Nodes()) at_end[block][slot] = add({slot, block});
      for (const Node step : layout.steps_of(block)) follow(step, at_end[block]);
    }
    for (const size_t merge : merges_) {
      for (const size_t from : nest.blocks[all_[merge].block].predecessors) {
        const size_t operand = held_by(all_[merge].node, at_end[from]);
        all_[merge].operands.push_back(operand);
      }
    }
    drop_needless_merges();
    mark_used(nest.loops[0]);
  }

  const Source& operator[](size_t source) const { return all_[resolve(source)]; }
  const Vertices& operands_of(Node step) const { return operands_.at(step); }

  /// Whether the step only passes values on, or jumps.
  bool is_plumbing(Node step) const { return !operands_.contains(step) || step.is(ops::slot, ops::label_goto); }

  /// Whether the step picks among the successors of its block, by its one operand.
  bool is_branch(Node step) const { return step.is(ops::label_switch) || layout_.is_jump(step); }

  bool is_just_before(Node step) const { return std::ranges::count(before_, step) != 0; }

  /// Whether what a step just before the nest has read from a node is still there when the nest starts.
  bool lasts_until_nest(Node node) const {
    return std::ranges::none_of(before_, [&](Node step) { return step.is(ops::assign) && step.operand(0) == node; });
  }

  size_t resolve(size_t source) const {
    while (replacements_[source] != source) source = replacements_[source];
    return source;
  }

  /// The merges of a block that are needed.
  Vertices merges_at(size_t block) const {
    Vertices found = merges_;
    std::erase_if(found, [&](size_t merge) { return all_[merge].block != block || !all_[merge].is_used; });
    return found;
  }

 private:
  using Held = std::unordered_map<Node, size_t>;

  bool picks_jump(Node step) const {
    return step.is(ops::switch_) && step.use_count() == 1 && layout_.is_jump(step.users().front()) &&
           step.users().front().operand(0) == step;
  }

  /// The parameters that a jump assigns, each with its value.
  std::vector<std::pair<Node, Node>> passed_by(Node step) const {
    if (layout_.is_jump(step) && step.is(ops::return_)) return {{layout_.call_ended_by(step), step.operand(0)}};
    std::vector<std::pair<Node, Node>> passed;
    for (const Function target : layout_.is_jump(step) ? targets_of(step) : std::vector<Function>())
      std::ranges::copy(bindings_of(step, target), std::back_inserter(passed));
    return passed;
  }

  Nodes assigned_slots(const Nest& nest, const Layout& layout) {
    Nodes slots;
    std::unordered_set<Node> seen;
    const auto add_slot = [&](Node slot) {
      if (seen.insert(slot).second) slots.push_back(slot);
    };
    for (size_t block = 0; block < nest.blocks.size(); ++block) {
      for (const Node step : layout.steps_of(block)) {
        inside_.insert(step);
        if (step.is(ops::assign)) add_slot(step.operand(ops::assign.slot));
        for (const auto& passed : passed_by(step)) add_slot(passed.first);
      }
    }
    return slots;
  }

  size_t add(Source source) {
    if (source.block != k_none) merges_.push_back(all_.size());
    replacements_.push_back(all_.size());
    all_.push_back(std::move(source));
    return all_.size() - 1;
  }

  size_t held_by(Node node, const Held& held) {
    if (const auto found = held.find(node); found != held.end()) return found->second;
    if (!plain_.contains(node)) plain_[node] = add({node});
    return plain_[node];
  }

  void follow(Node step, Held& held) {
    if (step.is(ops::release) || picks_jump(step)) return;
    if (layout_.is_jump(step)) {
      const Held before = held;
      for (const auto& [parameter, value] : passed_by(step)) held[parameter] = held_by(value, before);
      if (const Node callee = step.operand(0); step.is(ops::call) && callee.is(ops::switch_))
        operands_[step] = {held_by(callee.operand(ops::switch_.index), before)};
      return;
    }
    if (step.is(ops::assign, ops::share)) {
      const size_t source = held_by(step.operands().back(), held);
      (step.is(ops::share) ? plain_[step] : held[step.operand(ops::assign.slot)]) = source;
      return;
    }
    Vertices& operands = operands_[step];
    for (const Node operand : step.operands()) operands.push_back(held_by(operand, held));
  }

  void drop_needless_merges() {
    for (size_t before = 0; std::exchange(before, merges_.size()) != merges_.size();) {
      std::erase_if(merges_, [&](size_t merge) {
        size_t only = merge;
        for (const size_t operand : all_[merge].operands) {
          const size_t source = resolve(operand);
          if (source != merge && only != merge && source != only) return false;
          if (source != merge) only = source;
        }
        return (replacements_[merge] = only) != merge;
      });
    }
  }

  void mark_used(const NestLoop& root) {
    Vertices work;
    for (const auto& entry : operands_) work.insert(work.end(), entry.second.begin(), entry.second.end());
    const auto is_outside = [&](Node user) { return !inside_.contains(user); };
    for (const size_t merge : merges_) {
      const Source& source = all_[merge];
      const bool may_outlast = layout_.has_labels()
                                   ? std::ranges::any_of(source.node.users(), is_outside)
                                   : source.node.is_parameter() && source.node.function() == root.label.function();
      if (source.block == root.header && may_outlast) work.push_back(merge);
    }
    while (!work.empty()) {
      Source& source = all_[resolve(work.back())];
      work.pop_back();
      if (!std::exchange(source.is_used, true)) work.insert(work.end(), source.operands.begin(), source.operands.end());
    }
  }

  const Layout& layout_;
  std::span<const Node> before_;
  std::vector<Source> all_;
  Vertices replacements_;
  Vertices merges_;
  Held plain_;
  std::unordered_map<Node, Vertices> operands_;
  std::unordered_set<Node> inside_;
};

}  // namespace graft::loops
