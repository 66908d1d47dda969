// What is known about one label stream ahead of generating its code. Finding this here costs far less compile time
// than the passes of LLVM that would find a part of it.
#pragma once

#include <unordered_set>

#include "../survey.hpp"

namespace graft::native {

/// Whether `check`, which has run before `step`, is its check for overflow.
bool guards(Node check, Node step);

struct IntegerFacts {
  /// The integer scalars that start small and grow by one at a time, with their checks for overflow. No program runs
  /// the centuries that one would need to wrap.
  std::unordered_set<Node> counts;
  /// The integer scalars that are never negative, such as most loop counters.
  std::unordered_set<Node> naturals;
};

IntegerFacts find_integer_facts(Function stream);

/// An innermost loop that takes no snapshot. Once the arrays that it writes have none, no elements move while it runs.
struct QuietLoop {
  /// In order, so the first is the header.
  std::vector<size_t> blocks;
  /// The tensors that are the same on every turn and whose elements stay in place.
  Nodes steady;
  /// Those of them that it may write.
  std::unordered_set<Node> written;
};

std::vector<QuietLoop> find_quiet_loops(const Blocks& blocks);

/// Whether the step works on its operands' elements in place, with little else to do.
bool touches_elements(Node step);

}  // namespace graft::native
