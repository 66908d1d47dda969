// Room for the parsers' recursion, on threads of an application that have little.
#pragma once

#include <functional>

namespace graft::host {

/// Runs `work` here if this thread's stack is large, and else on another thread, for which it waits.
void with_deep_stack(const std::function<void()>& work);

}  // namespace graft::host
