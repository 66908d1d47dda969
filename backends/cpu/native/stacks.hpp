// Stacks for generated code that needs more than the application's thread can spare.
#pragma once

#include <list>
#include <mutex>

#include "compute/basics.hpp"
#include "image.hpp"

namespace graft::native {

/// Any number of threads may use it. A short call leaves its stack for the next, and so makes no system call.
class Stacks {
 public:
  using Work = cpu::FunctionRef<void(const std::byte* floor)>;

  /// The work has `depth` bytes above the floor, and `reserve` below it. It must not throw.
  void run(size_t depth, size_t reserve, Work work);

 private:
  std::mutex mutex_;
  std::list<Mapping> idle_;
};

}  // namespace graft::native
