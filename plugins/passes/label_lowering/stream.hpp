// Writes streams.
#pragma once

#include "layout.hpp"

namespace graft::label_lowering {

using Label = int64_t;

/// What the streams of a module share. Each stream overwrites the entries of its own functions.
struct Workspace {
  const Regions& regions;
  /// The stream that starts with a function.
  SideTable<Function, Function> streams;
  /// How many streams hold the function. With one, its steps are moved and not copied.
  SideTable<Function, uint32_t> holders;
  SideTable<Node, Node> sources;
  SideTable<Node, GraftNode> values;
  SideTable<Function, Label> entry_labels;
};

/// Fills the stream of the function that the pieces start with.
void write_stream(Workspace& workspace, const std::vector<Piece>& pieces);

/// Shortens chains of jumps, and removes jumps to the next line, unused labels and what nothing reaches. Labels are
/// below `label_count`.
void clean_up(Function stream, Label label_count);

}  // namespace graft::label_lowering
