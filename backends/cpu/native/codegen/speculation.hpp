// LLVM turns a short branch into selects, which cannot be mispredicted, but not once an overflow check leads out of it.
// So such a branch first runs both sides without their checks, and is taken only if one of them might overflow.
#pragma once

#include "../survey.hpp"
#include "values.hpp"

namespace graft::native {

struct ShortBranch {
  /// The steps for false and for true, without their jumps.
  std::array<Nodes, 2> sides;
  /// The block at which they meet.
  size_t join = 0;
};

/// The two-way branch that ends the block, if its sides are short, on scalars alone, and have a check.
std::optional<ShortBranch> find_short_branch(const Blocks& blocks, const BasicBlock& block);

/// Returns the slots that the branch assigns, with their new values.
std::vector<std::pair<Node, Value>> speculate(const ShortBranch& branch, Ssa condition,
                                              const std::function<Value(Node)>& value_of, Block on_overflow);

}  // namespace graft::native
