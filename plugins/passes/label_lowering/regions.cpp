#include "regions.hpp"

#include <graft/analysis/graph.hpp>
#include <graft/ops.hpp>

namespace graft::label_lowering {
namespace {

std::vector<size_t> component_numbers(Module module, const Adjacency& graph) {
  std::vector<size_t> numbers(graph.size());
  size_t number = 0;
  for (const std::vector<size_t>& component : strong_components(module, graph)) {
    for (const size_t vertex : component) numbers[vertex] = number;
    ++number;
  }
  return numbers;
}

}  // namespace

Regions::Regions(Module module, bool keeps_calls) : keeps_calls_(keeps_calls) {
  const std::vector<Function> functions = module.functions();
  SideTable<Function, size_t> index;
  for (size_t i = 0; i < functions.size(); ++i) index[functions[i]] = i;

  Adjacency tail_calls(functions.size());
  Adjacency links(functions.size());  // both ways, so that components are connected parts
  Nodes returning_calls;
  for (const Function function : functions) {
    for (Node node = function.first(); node; node = node.next()) {
      if (!node.is(ops::call)) continue;
      const std::vector<Function> targets = targets_of(node);
      const size_t anchor = index[is_tail(node) ? function : targets[0]];
      for (const Function target : targets) {
        links[anchor].push_back(index[target]);
        links[index[target]].push_back(anchor);
        if (is_tail(node)) tail_calls[anchor].push_back(index[target]);
      }
      if (!is_tail(node)) returning_calls.push_back(node);
    }
  }

  const std::vector<size_t> regions = component_numbers(module, links);
  const std::vector<size_t> loops = component_numbers(module, tail_calls);
  return_points_.resize(functions.size());
  for (size_t i = 0; i < functions.size(); ++i) {
    region_[functions[i]] = regions[i];
    loop_[functions[i]] = loops[i];
    return_points_[regions[i]] += functions[i].is_root() ? 1 : 0;
  }

  Adjacency between_regions(functions.size());
  for (const Node node : returning_calls) {
    const size_t called = of(targets_of(node)[0]);
    between_regions[of(node.function())].push_back(called);
    ++return_points_[called];
  }
  cycle_ = component_numbers(module, between_regions);
  for (const Node node : returning_calls) {
    for (const Function target : targets_of(node)) called_[target] |= stays_call(node, target) ? 1 : 0;
  }
}

bool Regions::stays_call(Node call, Function target) const {
  if (!keeps_calls_) return false;
  if (!is_tail(call)) return return_points_[of(target)] > 1;
  // Outside a loop, a tail call can deepen the stack only once; a jump would copy the target into each caller.
  return called_[target] != 0 && loop_[target] != loop_[call.function()];
}

bool Regions::is_recursive(Node call) const {
  return !keeps_calls_ && cycle_[of(call.function())] == cycle_[of(targets_of(call)[0])];
}

}  // namespace graft::label_lowering
