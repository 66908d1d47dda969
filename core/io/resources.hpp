// How much of the machine the process may use. A container sets its share with Linux's control groups (cgroups), and
// the system calls that describe the machine do not show that.
#pragma once

#include <cstdint>
#include <string>

namespace graft::host {

struct GroupLimits {
  static constexpr uint64_t k_none = UINT64_MAX;

  uint64_t memory_bytes = k_none;
  uint64_t cpus = k_none;  ///< The quota of CPU time, rounded up to whole CPUs.
};

/// The tightest limits of the process's control groups, of version 1 or 2, and of their ancestors. `root` is put before
/// every path, so that a test can supply /proc and /sys.
GroupLimits read_group_limits(const std::string& root = {});

/// The machine's memory, or the control group's limit if that is less.
uint64_t usable_memory();

/// The CPUs that the main thread or the calling one may run on, but no more than the control group's quota.
uint32_t usable_cpus();

}  // namespace graft::host
