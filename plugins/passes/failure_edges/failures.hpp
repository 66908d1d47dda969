// What the parts of the plugin failure_edges share.
#pragma once

#include <graft/ops.hpp>
#include <graft/ops/failures.hpp>
#include <graft/plugin.hpp>

namespace graft::failures {

inline Type failure_type(Module module) { return module.opaque_type("failure"); }

/// What follows a space in the name of an error is only for people to read.
inline std::string_view bare_name(std::string_view error) { return error.substr(0, error.find(' ')); }

/// Whether the error says that graft cannot go on where Python would. A handler that caught it would give a result that
/// Python does not give.
inline bool is_limit_of_graft(std::string_view name, std::string_view message) {
  return name == "NotImplementedError" || name == "SystemError" || name == "RecursionError" || name == "MemoryError" ||
         (name == "OverflowError" && (message.find("64-bit") != message.npos || message.ends_with("64 bits"))) ||
         (name == "ValueError" &&
          (message.starts_with("a width or precision is over") || message.starts_with("an array has at most"))) ||
         (name == "TypeError" && message.starts_with("graft cannot "));
}

/// See the operation of this name.
std::string in_pythons_words(std::string_view message, std::string_view origins);

/// Where a failure goes.
struct Edge {
  /// The block that handles it, and its arguments. Without a block, the function returns the failure.
  Function handler;
  Nodes arguments;
};

/// Makes the node's function branch on whether the node fails. What follows the node moves to a new function, and so
/// does the node, unless it is replaced. `callee` is the version of a call's callee that returns its failure.
/// Without `may_test`, no cheap test shows that the node will succeed. Returns the new functions.
std::vector<Function> add_edge(Node node, const Edge& edge, Node callee, bool may_test);

Outcome lower_failures(Module module, Attr options);

}  // namespace graft::failures
