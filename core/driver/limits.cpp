// Watches the time and the memory that a compilation takes.
#include "core/driver/limits.hpp"

#include <unistd.h>

#include <chrono>
#include <graft/error.hpp>

#include "core/io/file.hpp"

namespace graft::host {
namespace {

constexpr auto k_memory_interval = std::chrono::milliseconds(1);

size_t resident_bytes() {
  const std::string fields(FileContents("/proc/self/statm").bytes());
  return std::stoull(fields.substr(fields.find(' '))) * static_cast<size_t>(sysconf(_SC_PAGESIZE));
}

[[noreturn]] void stop(const char* name, const char* message) { throw Error(ErrorKind::Interrupted, name, message); }

}  // namespace

std::function<void()> make_poll(CompileLimits limits) {
  if (limits.seconds <= 0 && limits.bytes == 0 && !limits.is_cancelled) return [] {};
  const auto start = std::chrono::steady_clock::now();
  const size_t resident = limits.bytes != 0 ? resident_bytes() : 0;
  return [limits = std::move(limits), start, resident, next_look = start]() mutable {
    if (limits.is_cancelled && limits.is_cancelled()) stop("KeyboardInterrupt", "the compilation was cancelled");
    const auto now = std::chrono::steady_clock::now();
    if (limits.seconds > 0 && std::chrono::duration<double>(now - start).count() > limits.seconds) {
      stop("TimeoutError", "the compilation passed its time limit");
    }
    if (limits.bytes == 0 || now < next_look) return;
    if (std::max(resident_bytes(), resident) - resident > limits.bytes)
      stop("MemoryError", "the compilation passed its memory limit");
    next_look = now + k_memory_interval;
  };
}

}  // namespace graft::host
