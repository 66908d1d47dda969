// The control flow of a typed module as a graph of basic blocks, in either of the IR's two forms.
//
// Until the module has the property `labels`, each function is one block and a tail call is a jump. From then on a
// function is a *stream*: each label starts a block, and the jumps are steps.
#pragma once

#include <unordered_map>

#include "../calls.hpp"
#include "graph.hpp"

namespace graft {

struct BasicBlock {
  /// Without the label. In a stream they end in a jump, a return or a failure, or else the block falls through.
  Nodes steps;
  /// In the order of the jump's targets.
  Vertices successors;
  size_t predecessor_count = 0;
  /// In a loop or a recursion, or called from one. All other blocks are cold: no path takes them round and round.
  bool hot = false;
  /// Whether it is also entered by a call that returns, or by the application.
  bool is_called = false;
  Function function;
};

using Blocks = std::vector<BasicBlock>;

inline Adjacency jumps_of(const Blocks& blocks) {
  Adjacency jumps;
  for (const BasicBlock& block : blocks) jumps.push_back(block.successors);
  return jumps;
}

namespace detail {

inline bool ends_block(Node step) {
  return step.is(ops::label_goto, ops::label_switch, ops::return_) ||
         (step.type().is(Kind::Never) && (step.is(ops::call) || step.effects().has(effect::fail)));
}

inline std::vector<int64_t> labels_after(Node step) {
  if (step.is(ops::label_goto)) return {ops::label_goto.label(step)};
  return step.is(ops::label_switch) ? ops::label_switch.labels(step).integers() : std::vector<int64_t>();
}

inline Blocks split_stream(Function stream) {
  Blocks blocks{{.function = stream}};
  std::unordered_map<int64_t, size_t> labelled;
  bool ended = false;
  for (Node step = stream.first(); step; step = step.next()) {
    const bool is_label = step.is(ops::label_set);
    if (is_label || ended) {
      if (!ended) blocks.back().successors = {blocks.size()};
      blocks.push_back({.function = stream});
    }
    if (is_label) {
      labelled[ops::label_set.label(step)] = blocks.size() - 1;
    } else {
      blocks.back().steps.push_back(step);
    }
    ended = ends_block(step);
  }
  for (BasicBlock& block : blocks) {
    if (block.steps.empty()) continue;
    for (const int64_t label : labels_after(block.steps.back())) block.successors.push_back(labelled.at(label));
  }
  return blocks;
}

}  // namespace detail

/// The blocks that the first reaches, in reverse postorder.
inline Blocks in_reverse_postorder(Blocks blocks) {
  const Vertices order = reverse_postorder(jumps_of(blocks));
  Vertices places(blocks.size());
  for (size_t i = 0; i < order.size(); ++i) places[order[i]] = i;
  Blocks ordered;
  for (const size_t block : order) {
    for (size_t& next : blocks[block].successors) next = places[next];
    ordered.push_back(std::move(blocks[block]));
  }
  return ordered;
}

/// The steps and the jumps of one stream, without the facts that need the whole module.
inline Blocks blocks_of_stream(Function stream) { return in_reverse_postorder(detail::split_stream(stream)); }

/// It describes the module as it was when the analysis was made.
class ControlFlow {
 public:
  explicit ControlFlow(Module module) : has_streams_(module.has_property("labels")) {
    for (const Function function : module.functions()) {
      const size_t first = blocks_.size();
      has_streams_ ? add_stream(function) : blocks_.push_back({.steps = function.body(), .function = function});
      blocks_[first].is_called = function.is_root();
      spans_[function] = {first, blocks_.size()};
    }
    const Adjacency calls = connect_calls();
    for (const BasicBlock& block : blocks_) {
      for (const size_t next : block.successors) ++blocks_[next].predecessor_count;
    }
    mark_hot_blocks(module, calls);
  }

  /// Of all functions. Those of a stream are in reverse postorder, without any that cannot be reached.
  const Blocks& blocks() const { return blocks_; }
  const BasicBlock& first_block(Function function) const { return blocks_[spans_[function].first]; }
  /// Whether it can be entered again, by any calls, before it has returned.
  bool is_recursive(Function function) const { return on_cycle_[spans_[function].first]; }

  /// A copy of the blocks of one stream, numbered from 0.
  Blocks blocks_of(Function stream) const {
    const auto [first, end] = spans_[stream];
    Blocks own(blocks_.data() + first, blocks_.data() + end);
    for (BasicBlock& block : own) {
      for (size_t& next : block.successors) next -= first;
    }
    return own;
  }

 private:
  void add_stream(Function stream) {
    const size_t first = blocks_.size();
    for (BasicBlock& block : blocks_of_stream(stream)) {
      for (size_t& next : block.successors) next += first;
      blocks_.push_back(std::move(block));
    }
  }

  /// Adds the tail calls as jumps, and returns the calls that come back.
  Adjacency connect_calls() {
    Adjacency calls(blocks_.size());
    for (size_t from = 0; from < blocks_.size(); ++from) {
      for (const Node step : blocks_[from].steps) {
        if (!step.is(ops::call)) continue;
        const bool jumps = !has_streams_ && step == step.function().result();
        for (const Function target : targets_of(step)) {
          (jumps ? blocks_[from].successors : calls[from]).push_back(spans_[target].first);
          blocks_[spans_[target].first].is_called |= !jumps;
        }
      }
    }
    return calls;
  }

  void mark_hot_blocks(Module module, const Adjacency& calls) {
    Adjacency edges = jumps_of(blocks_);
    for (size_t from = 0; from < edges.size(); ++from) std::ranges::copy(calls[from], std::back_inserter(edges[from]));
    on_cycle_ = on_cycles(module, edges);
    std::vector<bool> is_called_often(blocks_.size());
    for (size_t from = 0; from < edges.size(); ++from) {
      for (const size_t callee : calls[from]) is_called_often[callee] = is_called_often[callee] || on_cycle_[from];
    }
    spread(edges, is_called_often);
    for (size_t block = 0; block < blocks_.size(); ++block)
      blocks_[block].hot = on_cycle_[block] || is_called_often[block];
  }

  bool has_streams_;
  Blocks blocks_;
  SideTable<Function, std::pair<size_t, size_t>> spans_;
  std::vector<bool> on_cycle_;
};

}  // namespace graft
