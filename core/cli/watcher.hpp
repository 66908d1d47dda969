// Watches a compilation for the user: the log, progress, timing, IR dumps and the reproducer.
#pragma once

#include "core/cli/arguments.hpp"
#include "core/driver/compiler.hpp"

namespace graft::host {

struct PassMeasurement {
  PassRecord pass;
  size_t functions = 0;
  size_t nodes = 0;
};

size_t count_nodes(Module module);
std::string_view result_name(PassResult result);

/// Adds hooks to `request` and runs `compilation`, which must use it.
void watch_compilation(const Arguments& arguments, const Pipeline& pipeline, CompileRequest& request,
                       const std::function<void()>& compilation);

}  // namespace graft::host
