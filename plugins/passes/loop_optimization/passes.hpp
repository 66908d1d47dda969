// The passes on loops, in the order in which a pipeline has them.
#pragma once

#include <functional>
#include <graft/loops/schedule.hpp>
#include <graft/plugin.hpp>

namespace graft::loops {

Outcome raise_loops(Module module, Attr options);
Outcome fuse_loops(Module module, Attr options);
Outcome find_independent_loops(Module module, Attr options);
Outcome thread_loops(Module module, Attr options);
Outcome vectorize_loops(Module module, Attr options);
Outcome tile_loops(Module module, Attr options);
Outcome keep_in_registers(Module module, Attr options);
Outcome offload_loops(Module module, Attr options);

/// The cost of all turns of a loop, one at a time.
double total_cost(const Analysis& analysis, size_t loop);
double usual_turns(const Nest& nest, size_t loop);

}  // namespace graft::loops
