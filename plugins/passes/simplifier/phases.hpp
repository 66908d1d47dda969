// The phases of the simplifier. Each says whether it changed anything.
#pragma once

#include <graft/calls.hpp>
#include <graft/plugin.hpp>

namespace graft::simplifier {

struct BodyChanges {
  bool any = false;
  /// A function that is still called has become small enough to inline.
  bool more_to_inline = false;
};

/// Inlines, folds, merges equal nodes and removes dead ones, in each function that a root reaches.
BodyChanges simplify_bodies(Module module, size_t inline_limit);

/// Removes the nodes whose value nothing uses and whose effects nobody could see.
bool erase_dead_nodes(Function function);

/// Passes the items of small tuples in place of the tuples.
bool split_tuple_parameters(const std::vector<SignatureGroup>& groups);

/// Removes parameters that are only passed on to other such parameters.
bool erase_dead_parameters(Module module, const std::vector<SignatureGroup>& groups);

}  // namespace graft::simplifier
