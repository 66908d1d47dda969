// A JSON Schema for pipeline files, for editors.
#pragma once

#include "core/ir/registry.hpp"

namespace graft::host {

/// It knows the options of the registry's passes and backends, and lets those of other plugins through.
std::string pipeline_schema(const Registry& registry);

}  // namespace graft::host
