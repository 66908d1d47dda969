// The function table that every module hands to plugins.
#pragma once

#include <graft/c/ir.h>

namespace graft::host {

const GraftApi& api_table();

}  // namespace graft::host
