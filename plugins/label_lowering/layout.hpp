// The order of one stream's pieces, and which of its parameters need a slot.
#pragma once

#include <unordered_map>

#include "regions.hpp"

namespace graft::label_lowering {

/// A stretch of one function: from its start or from a call's return, up to a call that jumps or to its end.
struct Piece {
  Node first;
  /// A call or the terminator.
  Node last;
};

struct Layout {
  /// Reverse postorder from the head, so whatever a piece uses is defined in an earlier one.
  std::vector<Piece> pieces;
  /// For each parameter that is only ever a copy of one value, that value. The head's parameters count as copies of
  /// the arguments given to `lay_out`.
  std::unordered_map<Node, Node> sources;
};

Layout lay_out(const Regions& regions, Function head, const Nodes& arguments);

}  // namespace graft::label_lowering
