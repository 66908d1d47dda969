// Aligned memory for packed weights, and per-thread scratch memory for the inside of one task.
#pragma once

#include <cstddef>
#include <graft/weight_memory.hpp>

#include "basics.hpp"

namespace graft::cpu {

/// Uninitialized bytes that start on a cache line.
using AlignedBytes = WeightMemory;

/// Throws std::bad_alloc. Large blocks ask for huge pages. For what lasts as long as a program, see `allocate_weights`.
AlignedBytes allocate_aligned(std::size_t bytes);

/// Uninitialized memory from the calling thread's own stack of scratch, which stays warm in its cache from one task to
/// the next. A request that does not fit there goes to the heap. Use it only as a local variable.
class ScratchBytes {
 public:
  explicit ScratchBytes(std::size_t bytes);
  ScratchBytes(const ScratchBytes&) = delete;
  ScratchBytes& operator=(const ScratchBytes&) = delete;
  ~ScratchBytes();

  void* data() const { return data_; }

 private:
  void* data_ = nullptr;
  std::size_t stacked_ = 0;
  AlignedBytes overflow_;
};

template <typename T>
class Scratch {
 public:
  explicit Scratch(Index count) : bytes_(static_cast<std::size_t>(count) * sizeof(T)) {}

  T* data() const { return static_cast<T*>(bytes_.data()); }
  T& operator[](Index index) const { return data()[index]; }

 private:
  ScratchBytes bytes_;
};

}  // namespace graft::cpu
