// The order of one stream's pieces, and which of its parameters need a slot.
#pragma once

#include <unordered_map>

#include "regions.hpp"

namespace graft::label_lowering {

/// A stretch of one function: from its start or from a call's return, up to a call that jumps or to its end.
struct Piece {
  /// The call that returns here; none at the start of a function.
  Node after;
  Node first;
  /// A call or the terminator.
  Node last;
  /// Of the call, in the order of its switch.
  std::vector<Function> targets;
  /// The call is not a tail call.
  bool returns = false;

  Function function() const { return last.function(); }
};

/// Reverse postorder from the head, so whatever a piece uses is defined in an earlier one.
std::vector<Piece> order_pieces(const Regions& regions, Function head);

/// Sets the source of each parameter in the stream: the one value that it is only ever a copy of, or else itself. The
/// head gets `arguments` from outside.
void find_sources(const Regions& regions, const std::vector<Piece>& pieces, const Nodes& arguments,
                  SideTable<Node, Node>& sources);

}  // namespace graft::label_lowering
