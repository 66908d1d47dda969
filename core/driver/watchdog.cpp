#include "core/driver/watchdog.hpp"

#include <pthread.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace graft::host {
namespace {

/// A number that differs between a process and a child that it forks. Unlike getpid, it takes no system call.
unsigned fork_depth() {
  static std::atomic<unsigned> depth = 0;
  [[maybe_unused]] static const int k_registered = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth.load(std::memory_order_relaxed);
}

}  // namespace

/// The thread, and what it shares with the watched one.
class Watchdog::Timer {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Timer(Context& context) : context_(context), thread_([this] { watch(); }) {}

  ~Timer() {
    {
      const std::lock_guard lock(mutex_);
      quitting_ = true;
    }
    wake_.notify_one();
    thread_.join();
  }

  bool is_inherited() const { return fork_depth_ != fork_depth(); }

  void start(Clock::duration limit) {
    const std::lock_guard lock(mutex_);
    deadline_ = Clock::now() + limit;
    // A thread that sleeps until an earlier deadline will see the new one in time.
    if (idle_) wake_.notify_one();
  }

  void stop() {
    const std::lock_guard lock(mutex_);
    if (!deadline_) context_.clear_interrupt();  // The work may have ended before it noticed.
    deadline_.reset();
  }

 private:
  void watch() {
    std::unique_lock lock(mutex_);
    while (!quitting_) {
      if (deadline_ && Clock::now() >= *deadline_) {
        context_.interrupt("TimeoutError");
        deadline_.reset();
      }
      idle_ = !deadline_;
      if (idle_) {
        wake_.wait(lock);
      } else {
        wake_.wait_until(lock, Clock::time_point(*deadline_));
      }
    }
  }

  Context& context_;
  unsigned fork_depth_ = fork_depth();
  std::mutex mutex_;
  std::condition_variable wake_;
  std::optional<Clock::time_point> deadline_;
  bool idle_ = false;
  bool quitting_ = false;
  std::thread thread_;
};

Watchdog::Watchdog(Context& context, double seconds)
    : context_(context),
      limit_(std::chrono::duration_cast<Timer::Clock::duration>(std::chrono::duration<double>(std::min(seconds, 1e9)))),
      timer_(std::make_unique<Timer>(context)) {}

Watchdog::~Watchdog() { abandon_inherited_timer(); }

void Watchdog::arm() {
  abandon_inherited_timer();
  if (!timer_) timer_ = std::make_unique<Timer>(context_);
  timer_->start(limit_);
}

void Watchdog::disarm() {
  abandon_inherited_timer();
  if (timer_) timer_->stop();
}

/// A forked child has the timer but not its thread, so to use or destroy the timer would be to wait for ever.
void Watchdog::abandon_inherited_timer() {
  if (timer_ && timer_->is_inherited()) static_cast<void>(timer_.release());
}

}  // namespace graft::host
