// The one thread pool of the cpu backend.
//
// The calling thread always takes part, and never waits for a worker that has not begun. So a call makes progress
// when the workers are asleep, descheduled or serving another application thread, and calls may nest.
#pragma once

#include "basics.hpp"

namespace graft::cpu {

/// The machine's CPUs. How many of them the process may use is in the bound that each launch brings.
int available_threads();

/// How many threads `work` deserves when each needs `work_per_thread` to pay for itself. A `bound` of 0 is no bound.
int threads_for(int bound, Index work, Index work_per_thread);

/// Runs `task(0)` to `task(count - 1)` on at most `threads` threads, and rethrows the first exception of a task.
/// Thread t starts with the t-th share of the tasks, so that like calls in a row find their data in its cache.
void parallel_for(int threads, Index count, FunctionRef<void(Index)> task);

/// While it lives, its thread calls `poll` before each task. Long work is cancelled by throwing from there.
class PollScope {
 public:
  explicit PollScope(FunctionRef<void()> poll);
  PollScope(const PollScope&) = delete;
  PollScope& operator=(const PollScope&) = delete;
  ~PollScope();

 private:
  FunctionRef<void()> poll_;
  const FunctionRef<void()>* outer_;
};

/// Lets a long task be cancelled in its midst, on any thread.
void poll_within_task();

/// Covers [0, count) with calls of `body(begin, end)`, where each `begin` is a multiple of `step`.
void parallel_ranges(int threads, Index count, Index step, FunctionRef<void(Index, Index)> body);

}  // namespace graft::cpu
