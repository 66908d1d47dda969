#include "core/runtime/pool.hpp"

#include <graft/error.hpp>

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace graft::host {

namespace {

/// The system lends more than it has, and kills the process that takes it at its word.
size_t most_of_the_machine() {
  static const size_t k_bytes =
      static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) / 4 * 3 * static_cast<size_t>(getpagesize());
  return k_bytes;
}

}  // namespace

void* Pool::allocate_fresh(size_t index) {
  // Sizes that keep changing leave blocks behind that nothing asks for again.
  constexpr size_t k_slack = size_t{16} << 20;
  const size_t size = size_of_class(index);
  const auto past_limit = [&] { return options_.memory_limit != 0 && held_ + size > options_.memory_limit; };
  if (past_limit() || held_ + size > most_of_the_machine() || cached_ > 2 * peak_in_use_ + k_slack) trim();
  if (past_limit()) {
    throw Error(ErrorKind::Interrupted, "MemoryError",
                text("the memory limit of ", options_.memory_limit, " bytes is reached"));
  }
  void* data = nullptr;
  if (held_ + size <= most_of_the_machine())
    data = options_.allocate ? options_.allocate(size) : std::aligned_alloc(k_alignment, size);
  if (data == nullptr) raise_error("MemoryError", text("cannot allocate ", size, " bytes"));
  held_ += size;
  peak_in_use_ = std::max(peak_in_use_, held_ - cached_);
  return data;
}

void Pool::give_back(void* data, size_t size) {
  options_.free ? options_.free(data, size) : std::free(data);
  held_ -= size;
}

void Pool::trim() {
  for (size_t index = 0; index < k_classes; ++index) {
    while (Free* block = free_[index]) {
      free_[index] = block->next;
      give_back(block, size_of_class(index));
    }
  }
  cached_ = 0;
}

}  // namespace graft::host
