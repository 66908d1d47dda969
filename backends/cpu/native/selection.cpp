#include "selection.hpp"

#include <numeric>
#include <queue>

namespace graft::native {
namespace {

constexpr size_t k_cost_of_fused_node = 20;
constexpr size_t k_cost_of_fused_member = 2;
/// Each level takes a pass over its blocks. Loops nested deeper than this are compiled in pieces.
constexpr size_t k_deepest_nest = 24;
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

Adjacency reversed(const Adjacency& graph) {
  Adjacency result(graph.size());
  for (size_t vertex = 0; vertex < graph.size(); ++vertex) {
    for (const size_t next : graph[vertex]) result[next].push_back(vertex);
  }
  return result;
}

std::vector<size_t> numbers_below(size_t count) {
  std::vector<size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), size_t{0});
  return numbers;
}

}  // namespace

size_t cost_of(Node step) {
  if (step.is("slot")) return 0;
  if (!step.is("fused")) return 1;
  return k_cost_of_fused_node + k_cost_of_fused_member * step.operand(0).type().function().body().size();
}

size_t cost_of(const BasicBlock& block) {
  return std::accumulate(block.steps.begin(), block.steps.end(), size_t{0},
                         [](size_t sum, Node step) { return sum + cost_of(step); });
}

Selector::Selector(const Blocks& blocks, size_t most_cost) : blocks_(blocks), most_cost_(most_cost) {
  for (const BasicBlock& block : blocks) costs_.push_back(cost_of(block));
  find_loops();
}

Adjacency Selector::edges_within(const std::vector<size_t>& members) const {
  Adjacency edges(members.size());
  for (size_t member = 0; member < members.size(); ++member) {
    for (const size_t next : blocks_[members[member]].successors) {
      const auto found = std::lower_bound(members.begin() + 1, members.end(), next);
      if (found != members.end() && *found == next)
        edges[member].push_back(static_cast<size_t>(found - members.begin()));
    }
  }
  return edges;
}

size_t Selector::cost_of_all(const std::vector<size_t>& members) const {
  return std::accumulate(members.begin(), members.end(), size_t{0},
                         [&](size_t sum, size_t block) { return sum + costs_[block]; });
}

/// The loops inside a loop are the cycles that remain without the edges to its header.
void Selector::find_loops() {
  std::vector<std::vector<size_t>> level{numbers_below(blocks_.size())};
  for (size_t depth = 0; depth < k_deepest_nest && !level.empty(); ++depth) {
    for (const std::vector<size_t>& outer : std::exchange(level, {})) {
      const Adjacency edges = edges_within(outer);
      for (std::vector<size_t> loop : strong_components(edges)) {
        if (!is_cycle(edges, loop)) continue;
        for (size_t& member : loop) member = outer[member];
        std::sort(loop.begin(), loop.end());
        if (cost_of_all(loop) > most_cost_) level.push_back(loop);
        loops_.emplace(loop.front(), loop);
      }
    }
  }
}

std::vector<size_t> Selector::cheapest_paths(const std::vector<size_t>& members,
                                             const std::vector<size_t>& ends) const {
  const Adjacency edges = edges_within(members);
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
  std::erase_if(
      returns, [&](size_t block) { return blocks_[block].steps.empty() || !blocks_[block].steps.back().is("return"); });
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
