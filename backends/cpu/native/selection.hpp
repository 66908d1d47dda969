// Chooses the blocks of a long routine that are compiled together.
#pragma once

#include "survey.hpp"

namespace graft::native {

/// An estimate of LLVM's work, in units of one plain step, which takes about 0.1 ms.
size_t cost_of(Node step);
size_t cost_of(const BasicBlock& block);

/// Each choice costs at most `most_cost`, or is one block. It is a list of positions among the routine's blocks.
class Selector {
 public:
  Selector(Module module, const Blocks& blocks, size_t most_cost);

  /// For a routine that is called many times: its shortest ways from the start to a return.
  std::vector<size_t> for_head() const;

  /// For the header of a loop, the whole loop, or else its shortest turns; so a long branch that is seldom taken does
  /// not slow the others. For any other block, the blocks that only it leads to.
  std::vector<size_t> from(size_t entry) const;

 private:
  size_t cost_of_all(const std::vector<size_t>& members) const;
  /// The members that lie on the cheapest paths from the first member to one of the ends.
  std::vector<size_t> cheapest_paths(const std::vector<size_t>& members, const std::vector<size_t>& ends) const;
  std::vector<size_t> followers(size_t entry) const;

  const Blocks& blocks_;
  size_t most_cost_;
  std::vector<size_t> costs_;
  /// The blocks of each loop in order, by its header, which is the first.
  std::unordered_map<size_t, std::vector<size_t>> loops_;
};

}  // namespace graft::native
