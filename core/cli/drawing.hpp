// Draws a function's graph as SVG, for the report.
#pragma once

#include <graft/ir.hpp>

namespace graft::host {

/// Text that stays text in HTML and SVG, also inside an attribute.
std::string escape_markup(std::string_view words);

/// Values flow downwards. State tokens have the CSS classes "memory" and "io", as do their edges.
std::string draw_function(Function function);

}  // namespace graft::host
