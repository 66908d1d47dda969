// Interrupts work that passes its time limit. A thread does this so that running code need never read a clock.
#pragma once

#include <chrono>
#include <memory>

#include "core/runtime/context.hpp"

namespace graft::host {

class Watchdog {
 public:
  Watchdog(Context& context, double seconds);
  ~Watchdog();

  /// Watches the work of its scope. `watchdog` may be null.
  class Scope {
   public:
    explicit Scope(Watchdog* watchdog) : watchdog_(watchdog) {
      if (watchdog_ != nullptr) watchdog_->arm();
    }
    ~Scope() {
      if (watchdog_ != nullptr) watchdog_->disarm();
    }

   private:
    Watchdog* watchdog_;
  };

 private:
  class Timer;

  void arm();
  void disarm();
  void abandon_inherited_timer();

  Context& context_;
  std::chrono::steady_clock::duration limit_;
  std::unique_ptr<Timer> timer_;
};

}  // namespace graft::host
