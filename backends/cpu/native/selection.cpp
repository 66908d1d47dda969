#include "selection.hpp"

#include <graft/analysis/loops.hpp>
#include <graft/ops.hpp>

#include <numeric>
#include <queue>

namespace graft::native {
namespace {

constexpr size_t k_cost_of_fused_node = 20;
constexpr size_t k_cost_of_fused_member = 2;
constexpr size_t k_unreachable = SIZE_MAX;

/// For each vertex, the least sum of weights on a path to it from a start, both ends included.
std::vector<size_t> distances(const Adjacency& graph, const std::vector<size_t>& weights,
                              const std::vector<size_t>& starts) {
  std::vector<size_t> best(graph.size(), k_unreachable);
  using Entry = std::pair<size_t, size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  for (const size_t start : starts) queue.emplace(weights[start], start);
  while (!queue.empty()) {
    const auto [distance, vertex] = queue.top();
    queue.pop();
    if (distance >= best[vertex]) continue;
    best[vertex] = distance;
    for (const size_t next : graph[vertex]) queue.emplace(distance + weights[next], next);
  }
  return best;
}

std::vector<size_t> numbers_below(size_t count) {
  std::vector<size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), size_t{0});
  return numbers;
}

}  // namespace

size_t cost_of(Node step) {
  if (step.is(ops::slot)) return 0;
  if (!step.is(ops::fused)) return 1;
  return k_cost_of_fused_node + k_cost_of_fused_member * step.operand(0).type().function().body().size();
}

size_t cost_of(const BasicBlock& block) {
  return std::accumulate(block.steps.begin(), block.steps.end(), size_t{0},
                         [](size_t sum, Node step) { return sum + cost_of(step); });
}

Selector::Selector(Module module, const Blocks& blocks, size_t most_cost) : blocks_(blocks), most_cost_(most_cost) {
  for (const BasicBlock& block : blocks) costs_.push_back(cost_of(block));
  for (Loop& loop : find_loops(module, blocks)) loops_.emplace(loop.blocks.front(), std::move(loop.blocks));
}

size_t Selector::cost_of_all(const std::vector<size_t>& members) const {
  return std::accumulate(members.begin(), members.end(), size_t{0},
                         [&](size_t sum, size_t block) { return sum + costs_[block]; });
}

std::vector<size_t> Selector::cheapest_paths(const std::vector<size_t>& members,
                                             const std::vector<size_t>& ends) const {
  const Adjacency edges = jumps_within(blocks_, members, members[0]);
  std::vector<size_t> weights;
  for (const size_t block : members) weights.push_back(costs_[block]);
  const std::vector<size_t> before = distances(edges, weights, {0});
  const std::vector<size_t> after = distances(reversed(edges), weights, ends);
  const auto path_through = [&](size_t member) { return before[member] + after[member] - weights[member]; };
  std::vector<size_t> order = numbers_below(members.size());
  std::erase_if(order,
                [&](size_t member) { return before[member] == k_unreachable || after[member] == k_unreachable; });
  std::ranges::stable_sort(order, {}, path_through);
  std::vector<size_t> chosen;
  size_t cost = 0;
  for (const size_t member : order) {
    if (path_through(member) > most_cost_ || (cost += weights[member]) > most_cost_) break;
    chosen.push_back(members[member]);
  }
  return chosen.empty() ? followers(members[0]) : chosen;
}

std::vector<size_t> Selector::followers(size_t entry) const {
  std::vector<size_t> chosen{entry};
  std::unordered_map<size_t, size_t> edges_from_chosen;
  size_t cost = costs_[entry];
  for (size_t i = 0; i < chosen.size(); ++i) {
    for (const size_t next : blocks_[chosen[i]].successors) {
      const bool has_other_ways_in = ++edges_from_chosen[next] < blocks_[next].predecessor_count;
      if (has_other_ways_in || next == entry || !blocks_[next].hot || cost + costs_[next] > most_cost_) continue;
      cost += costs_[next];
      chosen.push_back(next);
    }
  }
  return chosen;
}

std::vector<size_t> Selector::for_head() const {
  std::vector<size_t> returns = numbers_below(blocks_.size());
  std::erase_if(returns, [&](size_t block) {
    return blocks_[block].steps.empty() || !blocks_[block].steps.back().is(ops::return_);
  });
  return cheapest_paths(numbers_below(blocks_.size()), returns);
}

std::vector<size_t> Selector::from(size_t entry) const {
  const auto found = loops_.find(entry);
  if (found == loops_.end()) return followers(entry);
  const std::vector<size_t>& loop = found->second;
  if (cost_of_all(loop) <= most_cost_) return loop;
  std::vector<size_t> latches = numbers_below(loop.size());
  std::erase_if(latches,
                [&](size_t member) { return std::ranges::count(blocks_[loop[member]].successors, entry) == 0; });
  return cheapest_paths(loop, latches);
}

}  // namespace graft::native
