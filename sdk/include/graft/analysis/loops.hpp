// Finds the loops in a graph of blocks, and how they nest. induction.hpp says what happens inside one.
#pragma once

#include "control_flow.hpp"

namespace graft {

/// Blocks that all reach each other by jumps.
struct Loop {
  /// Sorted, and with those of its inner loops.
  Vertices blocks;
  /// The block at which it is entered; the first, if there are several.
  size_t header = 0;
  /// Every loop that a front end makes has one way in. IR that is written by hand may have more.
  bool has_one_entry = true;
  /// 1 for an outermost loop.
  size_t depth = 1;
  bool is_innermost = false;

  bool contains(size_t block) const { return std::ranges::binary_search(blocks, block); }
};

/// The jumps among some sorted blocks, by positions in that list, and without the jumps to `header`.
inline Adjacency jumps_within(const Blocks& blocks, const Vertices& members, size_t header) {
  Adjacency jumps(members.size());
  for (size_t member = 0; member < members.size(); ++member) {
    for (const size_t next : blocks[members[member]].successors) {
      const auto found = std::ranges::lower_bound(members, next);
      if (next == header || found == members.end() || *found != next) continue;
      jumps[member].push_back(static_cast<size_t>(found - members.begin()));
    }
  }
  return jumps;
}

/// Outer loops come first. Each level of nesting takes a pass over its blocks, so loops below `deepest` are left out.
inline std::vector<Loop> find_loops(Module module, const Blocks& blocks, size_t deepest = 64) {
  const Adjacency predecessors = reversed(jumps_of(blocks));
  const auto find_header = [&](Loop& loop) {
    const auto is_inside = [&](size_t block) { return loop.contains(block); };
    Vertices entered = loop.blocks;
    std::erase_if(entered, [&](size_t block) {
      return !blocks[block].is_called && std::ranges::all_of(predecessors[block], is_inside);
    });
    loop.has_one_entry = entered.size() == 1;
    loop.header = (entered.empty() ? loop.blocks : entered).front();
  };
  // The loops inside a loop are the cycles that remain without the jumps to its header. All blocks start the search.
  std::vector<Loop> loops{{.blocks = Vertices(blocks.size()), .header = blocks.size(), .depth = 0}};
  std::iota(loops[0].blocks.begin(), loops[0].blocks.end(), size_t{0});
  for (size_t outer = 0; outer < loops.size() && loops[outer].depth < deepest; ++outer) {
    const Adjacency jumps = jumps_within(blocks, loops[outer].blocks, loops[outer].header);
    const size_t found_before = loops.size();
    for (Vertices& members : strong_components(module, jumps)) {
      if (!is_cycle(jumps, members)) continue;
      for (size_t& member : members) member = loops[outer].blocks[member];
      loops.push_back({.blocks = std::move(members), .depth = loops[outer].depth + 1});
      find_header(loops.back());
    }
    loops[outer].is_innermost = loops.size() == found_before;
  }
  loops.erase(loops.begin());
  return loops;
}

}  // namespace graft
