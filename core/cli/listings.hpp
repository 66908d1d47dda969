// Tables about a compiled program.
#pragma once

#include "core/cli/console.hpp"
#include "core/runtime/instance.hpp"

namespace graft::host {

/// The time of an instance's calls so far, per kernel and per source line.
std::string profile_listing(Instance& instance);

/// A row for each node that a backend runs: its types, and what kernel selection noted on it.
std::string placement_listing(Module module);

}  // namespace graft::host
