// Says how each loop should run: on threads, in vectors, in tiles. The backend that generates code follows that.
// Those passes work on streams, and do nothing before `lower-labels`. The first two rewrite loops, and come before it.
//
//     %8 = label_set{label = 1}() : none
//   becomes
//     %8 = label_set{label = 1}() : none notes {independent = true, threads = true, vectors = 2}
#include "passes.hpp"

GRAFT_PLUGIN("loop_optimization", "1.0.0", plugin) {
  namespace loops = graft::loops;
  using graft::OptionType;
  plugin.add_pass(
      {.name = "raise-loops",
       .help = "Turns the loops that multiply matrices into `matmul`.",
       .needs = "typed !owned",
       .flags = GRAFT_PASS_OPTIONAL,
       .options =
           {graft::Option{"least_work", OptionType::Integer, "16384", "Nests with fewer turns stay loops."}.within(0),
            {"gradients", OptionType::Bool, "false", "Turns the loops under `grad` into array operations instead."}}},
      loops::raise_loops);
  plugin.add_pass({.name = "fuse-loops",
                   .help = "Joins loops that follow each other and walk the same rows of an array.",
                   .needs = "ordered first-order !owned",
                   .flags = GRAFT_PASS_OPTIONAL},
                  loops::fuse_loops);
  plugin.add_pass({.name = "find-independent-loops",
                   .help = "Notes for each loop that its turns are independent, or why they are not.",
                   .needs = "typed",
                   .flags = GRAFT_PASS_OPTIONAL},
                  loops::find_independent_loops);
  plugin.add_pass({.name = "thread-loops",
                   .help = "Lets threads share the turns of independent loops that may have enough work.",
                   .needs = "typed",
                   .flags = GRAFT_PASS_OPTIONAL},
                  loops::thread_loops);
  plugin.add_pass({.name = "vectorize-loops",
                   .help = "Picks the independent loops, inner or outer, whose turns run in the lanes of vectors.",
                   .needs = "typed",
                   .flags = GRAFT_PASS_OPTIONAL},
                  loops::vectorize_loops);
  plugin.add_pass({.name = "tile-loops",
                   .help = "Interchanges and tiles loops whose inner loop walks down the columns of an array.",
                   .needs = "typed",
                   .flags = GRAFT_PASS_OPTIONAL},
                  loops::tile_loops);
  plugin.add_pass({.name = "keep-in-registers",
                   .help = "Keeps the elements that an inner loop uses on every turn in registers.",
                   .needs = "typed",
                   .flags = GRAFT_PASS_OPTIONAL},
                  loops::keep_in_registers);
  plugin.add_pass({.name = "offload-loops",
                   .help = "Offers the loops whose turns are independent to the first backend, a device.",
                   .needs = "typed",
                   .flags = GRAFT_PASS_OPTIONAL},
                  loops::offload_loops);
}
