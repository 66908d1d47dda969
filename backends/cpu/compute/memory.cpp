// Aligned allocation and the per-thread scratch stack.
#include "memory.hpp"

#include <sys/mman.h>

#include <cstdlib>
#include <new>

namespace graft::cpu {
namespace {

constexpr std::size_t k_alignment = 64;
constexpr std::size_t k_huge_page = std::size_t{2} << 20;
/// Address space only: pages that are never touched cost nothing.
constexpr std::size_t k_scratch_capacity = 8 * k_huge_page;

struct ScratchStack {
  AlignedBytes memory;
  std::size_t used = 0;
};

thread_local ScratchStack scratch_stack;

}  // namespace

AlignedBytes allocate_aligned(std::size_t bytes) {
  const bool huge = bytes >= k_huge_page;
  void* memory = nullptr;
  if (posix_memalign(&memory, huge ? k_huge_page : k_alignment, bytes) != 0) throw std::bad_alloc();
  if (huge) madvise(memory, bytes / k_huge_page * k_huge_page, MADV_HUGEPAGE);
  return AlignedBytes(memory);
}

ScratchBytes::ScratchBytes(std::size_t bytes) {
  if (bytes == 0) return;
  ScratchStack& stack = scratch_stack;
  if (bytes > k_scratch_capacity - stack.used) {
    overflow_ = allocate_aligned(bytes);
    data_ = overflow_.get();
    return;
  }
  if (!stack.memory) stack.memory = allocate_aligned(k_scratch_capacity);
  data_ = static_cast<std::byte*>(stack.memory.get()) + stack.used;
  stacked_ = (bytes + k_alignment - 1) / k_alignment * k_alignment;
  stack.used += stacked_;
}

ScratchBytes::~ScratchBytes() {
  if (stacked_ != 0) scratch_stack.used -= stacked_;
}

}  // namespace graft::cpu
