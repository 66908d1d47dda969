// Limits on a compilation, as a hook that passes poll.
#pragma once

#include <cstddef>
#include <functional>

namespace graft::host {

struct CompileLimits {
  double seconds = 0;  ///< 0 for none.
  /// On the growth of the whole process, since plugins allocate on their own. 0 for none.
  size_t bytes = 0;
  std::function<bool()> is_cancelled;
};

/// Throws an Error once a limit, counted from now, is passed.
std::function<void()> make_poll(CompileLimits limits);

}  // namespace graft::host
