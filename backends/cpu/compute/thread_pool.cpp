// Workers spin briefly for the next job and then sleep. A job has a gate: a worker enters while it is open, and the
// caller closes it once no task is left and waits only for those inside.
#include "thread_pool.hpp"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <exception>
#include <memory>
#include <span>
#include <system_error>
#include <thread>
#include <vector>

namespace graft::cpu {
namespace {

constexpr int k_cache_line = 64;
/// Longer than the serial stretches between the kernels of one call, and short enough to leave an idle machine idle.
constexpr auto k_spin_time = std::chrono::microseconds(1000);
constexpr int k_spins_between_yields = 256;
constexpr auto k_affinity_interval = std::chrono::milliseconds(10);
/// More ranges than threads, so that a thread that falls behind is relieved.
constexpr Index k_ranges_per_thread = 4;

thread_local const FunctionRef<void()>* current_poll = nullptr;

void run_task(FunctionRef<void(Index)> task, Index index) {
  poll_within_task();
  task(index);
}

void relax() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#endif
}

/// Spins a little; if that did not help, offers the CPU to whoever we may be waiting for.
template <typename Condition>
bool spin_until(Condition condition) {
  for (int spin = 0; spin < k_spins_between_yields; ++spin) {
    if (condition()) return true;
    relax();
  }
  std::this_thread::yield();
  return false;
}

/// The CPUs that the workers may run on. A new thread inherits those of its maker, who may be pinned to one, so these
/// are those of the main thread and of every caller so far.
class WorkerAffinity {
 public:
  /// Asking the system for each job would slow the short ones, so that is done only while CPUs are lacking.
  void update(std::span<std::thread> workers, bool has_new_worker) {
    const auto now = std::chrono::steady_clock::now();
    if (!has_new_worker && count_ > std::ssize(workers) && now < next_update_) return;
    next_update_ = now + k_affinity_interval;
    const cpu_set_t before = cpus_;
    for (const pid_t thread : {0, getpid()}) {
      if (cpu_set_t more; sched_getaffinity(thread, sizeof more, &more) == 0) CPU_OR(&cpus_, &cpus_, &more);
    }
    if (!has_new_worker && CPU_EQUAL(&before, &cpus_)) return;
    count_ = CPU_COUNT(&cpus_);
    for (std::thread& worker : workers) pthread_setaffinity_np(worker.native_handle(), sizeof cpus_, &cpus_);
  }

 private:
  cpu_set_t cpus_{};
  int count_ = 0;
  std::chrono::steady_clock::time_point next_update_;
};

class ThreadPool {
 public:
  ThreadPool() : shares_(available_threads()) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  ~ThreadPool() {
    stopping_ = true;
    for (int thread = 1; thread <= static_cast<int>(workers_.size()); ++thread) wake(thread);
    for (std::thread& worker : workers_) worker.join();
  }

  /// False if the pool is in use; then nothing has run.
  bool try_run(int threads, Index count, FunctionRef<void(Index)> task) {
    if (busy_.exchange(true, std::memory_order_acquire)) return false;
    const size_t old_workers = workers_.size();
    threads_ = start_workers(std::min(threads, available_threads()));
    affinity_.update(workers_, workers_.size() != old_workers);
    task_ = &task;
    for (int thread = 0; thread < threads_; ++thread) {
      shares_[thread].next.store(count * thread / threads_, std::memory_order_relaxed);
      shares_[thread].end = count * (thread + 1) / threads_;
    }
    gate_.fetch_or(k_open, std::memory_order_release);
    for (int thread = 1; thread < threads_; ++thread) wake(thread);
    work(0);
    gate_.fetch_and(~k_open, std::memory_order_acq_rel);
    while (!spin_until([&] { return gate_.load(std::memory_order_acquire) == 0; })) {
      if (!failed_.load(std::memory_order_relaxed)) attempt(poll_within_task);
    }
    const std::exception_ptr failure = std::exchange(failure_, nullptr);
    failed_.store(false, std::memory_order_relaxed);
    busy_.store(false, std::memory_order_release);
    if (failure) std::rethrow_exception(failure);
    return true;
  }

 private:
  /// The gate's other bits count the workers inside.
  static constexpr unsigned k_open = 1U << 31;

  struct alignas(k_cache_line) Share {
    std::atomic<Index> next;
    Index end;
    std::atomic<unsigned> calls;
    std::atomic<bool> asleep;
  };

  /// Returns how many threads there are to use, which is fewer than asked for when the system refuses more.
  int start_workers(int threads) noexcept {
    try {
      for (int thread = static_cast<int>(workers_.size()) + 1; thread < threads; ++thread) {
        workers_.emplace_back([this, thread] { serve(thread); });
      }
      return threads;
    } catch (const std::exception&) {
      return static_cast<int>(workers_.size()) + 1;
    }
  }

  void wake(int thread) {
    Share& share = shares_[thread];
    ++share.calls;
    if (share.asleep) share.calls.notify_one();
  }

  static void await_call(Share& share, unsigned seen) {
    const auto deadline = std::chrono::steady_clock::now() + k_spin_time;
    do {
      if (spin_until([&] { return share.calls.load(std::memory_order_relaxed) != seen; })) return;
    } while (std::chrono::steady_clock::now() < deadline);
    share.asleep = true;
    share.calls.wait(seen);
    share.asleep = false;
  }

  bool enter() {
    unsigned gate = gate_.load(std::memory_order_relaxed);
    while ((gate & k_open) != 0) {
      if (gate_.compare_exchange_weak(gate, gate + 1, std::memory_order_acquire)) return true;
    }
    return false;
  }

  void serve(int thread) {
    // A new thread inherits its maker's rounding mode, flush-to-zero and traps.
    std::fesetenv(FE_DFL_ENV);
    // Only the caller may poll for real. A worker gives up its task once the job has failed.
    const auto give_up = [this] {
      if (failed_.load(std::memory_order_relaxed)) throw std::exception();
    };
    const PollScope scope(give_up);
    for (unsigned seen = 0;;) {
      await_call(shares_[thread], seen);
      seen = shares_[thread].calls;
      if (stopping_) return;
      if (!enter()) continue;
      // A late worker may have entered a later job, which has no place for it.
      if (thread < threads_) work(thread);
      gate_.fetch_sub(1, std::memory_order_release);
    }
  }

  void work(int thread) {
    attempt([&] {
      for (int turn = 0; turn < threads_; ++turn) {
        Share& share = shares_[(thread + turn) % threads_];
        while (share.next.load(std::memory_order_relaxed) < share.end) {
          const Index index = share.next.fetch_add(1, std::memory_order_relaxed);
          if (index < share.end) run_task(*task_, index);
        }
      }
    });
  }

  /// An exception fails the job, and no further task starts.
  template <typename Action>
  void attempt(const Action& action) noexcept {
    try {
      action();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
      for (int other = 0; other < threads_; ++other) shares_[other].next = shares_[other].end;
    }
  }

  alignas(k_cache_line) std::atomic<unsigned> gate_ = 0;
  int threads_ = 0;
  const FunctionRef<void(Index)>* task_ = nullptr;
  std::vector<Share> shares_;
  std::atomic<bool> stopping_ = false;

  alignas(k_cache_line) std::atomic<bool> busy_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
  std::vector<std::thread> workers_;
  WorkerAffinity affinity_;
};

/// Makes the pool on first use. A forked child has its parent's pool but not the workers, so it leaves that one alone
/// and makes another.
class PoolOwner {
 public:
  PoolOwner() {
    pthread_atfork(nullptr, nullptr, [] { pool = nullptr; });
  }
  PoolOwner(const PoolOwner&) = delete;
  PoolOwner& operator=(const PoolOwner&) = delete;
  ~PoolOwner() { delete pool.exchange(nullptr); }

  ThreadPool& get() {
    ThreadPool* present = pool.load(std::memory_order_acquire);
    if (present != nullptr) return *present;
    auto made = std::make_unique<ThreadPool>();
    return pool.compare_exchange_strong(present, made.get()) ? *made.release() : *present;
  }

 private:
  static inline std::atomic<ThreadPool*> pool = nullptr;
};

PoolOwner pool_owner;

}  // namespace

PollScope::PollScope(FunctionRef<void()> poll) : poll_(poll), outer_(std::exchange(current_poll, &poll_)) {}
PollScope::~PollScope() { current_poll = outer_; }

void poll_within_task() {
  if (current_poll != nullptr) (*current_poll)();
}

int available_threads() {
  static const int count = static_cast<int>(std::max(sysconf(_SC_NPROCESSORS_CONF), 1L));
  return count;
}

int threads_for(int bound, Index work, Index work_per_thread) {
  if (bound == 1 || work < 2 * work_per_thread) return 1;
  const int limit = bound > 0 ? std::min(bound, available_threads()) : available_threads();
  return static_cast<int>(std::min<Index>(limit, work / work_per_thread));
}

void parallel_for(int threads, Index count, FunctionRef<void(Index)> task) {
  if (threads > 1 && count > 1 &&
      pool_owner.get().try_run(static_cast<int>(std::min<Index>(threads, count)), count, task))
    return;
  for (Index index = 0; index < count; ++index) run_task(task, index);
}

void parallel_ranges(int threads, Index count, Index step, FunctionRef<void(Index, Index)> body) {
  if (count <= 0) return;
  if (threads <= 1) return body(0, count);
  const Index steps = divide_up(count, step);
  const Index ranges = std::min(steps, threads * k_ranges_per_thread);
  parallel_for(threads, ranges, [&](Index range) {
    body(steps * range / ranges * step, std::min(count, steps * (range + 1) / ranges * step));
  });
}

}  // namespace graft::cpu
