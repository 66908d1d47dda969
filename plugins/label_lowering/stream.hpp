// Writes streams.
#pragma once

#include "regions.hpp"

namespace graft::label_lowering {

/// Fills the empty function `stream` with `head` and all that it jumps to. Calls that stay go to `stream_of(target)`.
void write_stream(const Regions& regions, Function head, Function stream,
                  const std::function<Function(Function)>& stream_of);

/// Shortens chains of jumps, and removes jumps to the next line, unused labels and what nothing reaches.
void clean_up(Function stream);

}  // namespace graft::label_lowering
