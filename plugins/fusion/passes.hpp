// The passes of the fusion plugin, and what they share.
#pragma once

#include <graft/plugin.hpp>

namespace graft::fusion {

Outcome fuse(Module module, Attr options);
Outcome hoist(Module module, Attr options);

/// The functions that a call may enter.
inline std::vector<Function> targets_of(Node call) {
  std::vector<Function> targets;
  for (const Type target : call.operand(0).type().alternatives()) {
    if (target.is(Kind::Function)) targets.push_back(target.function());
  }
  return targets;
}

/// Whether copying a tensor of the type costs less than making a view.
inline bool is_tiny(Type type) {
  constexpr int64_t k_most_bytes = 4096;
  return type.is_tensor() && !type.is_mutable() &&
         type.element_count().value_or(INT64_MAX) <= k_most_bytes / static_cast<int64_t>(size_of(type.dtype()));
}

}  // namespace graft::fusion
