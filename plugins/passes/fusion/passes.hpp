// The passes of the fusion plugin, and what they share.
#pragma once

#include <graft/calls.hpp>
#include <graft/plugin.hpp>

namespace graft::fusion {

Outcome fuse(Module module, Attr options);
Outcome hoist(Module module, Attr options);

/// Whether copying a tensor of the type costs less than making a view.
inline bool is_tiny(Type type) {
  constexpr int64_t k_most_bytes = 4096;
  return type.is_tensor() && !type.is_mutable() &&
         type.element_count().value_or(INT64_MAX) <= k_most_bytes / static_cast<int64_t>(size_of(type.dtype()));
}

}  // namespace graft::fusion
