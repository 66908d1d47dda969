// Memory for weights, which are written once and then read from end to end in every call.
//
// That reading is about a fifth faster from large pages, but most weights are smaller than one. So they lie behind each
// other in a region of large pages. Each has whole small pages to itself, which go back to the system when it is freed.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <new>

namespace graft {

struct FreeWeights {
  /// 0 for memory from the C library.
  size_t mapped = 0;

  void operator()(void* memory) const { mapped != 0 ? void(munmap(memory, mapped)) : std::free(memory); }
};

/// Uninitialized bytes that start on a cache line.
using WeightMemory = std::unique_ptr<void, FreeWeights>;

namespace detail {

class WeightRegion {
 public:
  WeightRegion() = default;
  WeightRegion(const WeightRegion&) = delete;
  WeightRegion& operator=(const WeightRegion&) = delete;
  ~WeightRegion() { drop_rest(); }

  /// Null if the C library should serve the request.
  WeightMemory take(size_t size) {
    const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const std::scoped_lock lock(mutex_);
    // A small model would not fill its one large page.
    if ((asked_ += size) < 2 * k_large_page) return nullptr;
    size = (size + page - 1) / page * page;
    if (size > left_ && !reserve(std::max(size, k_region))) return nullptr;
    left_ -= size;
    next_ += size;
    return {next_ - size, FreeWeights{size}};
  }

 private:
  static constexpr size_t k_large_page = size_t{2} << 20;
  static constexpr size_t k_region = 32 * k_large_page;

  bool reserve(size_t size) {
    drop_rest();
    void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return false;
    madvise(start, size, MADV_HUGEPAGE);
    next_ = static_cast<char*>(start);
    left_ = size;
    return true;
  }

  void drop_rest() {
    if (left_ != 0) munmap(next_, left_);
    left_ = 0;
  }

  std::mutex mutex_;
  size_t asked_ = 0;
  char* next_ = nullptr;
  size_t left_ = 0;
};

}  // namespace detail

/// Throws std::bad_alloc.
inline WeightMemory allocate_weights(size_t size) {
  constexpr size_t k_least_mapped = size_t{64} << 10;
  constexpr size_t k_most_mapped = size_t{1} << 46;
  constexpr size_t k_cache_line = 64;
  static detail::WeightRegion region;
  if (size >= k_least_mapped && size <= k_most_mapped) {
    if (WeightMemory mapped = region.take(size)) return mapped;
  }
  void* memory = nullptr;
  if (posix_memalign(&memory, k_cache_line, std::max<size_t>(size, 1)) != 0) throw std::bad_alloc();
  return WeightMemory(memory);
}

}  // namespace graft
