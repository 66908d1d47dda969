// Storage whose items never move and are freed together.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

namespace graft::host {

/// Arrays of trivial items.
class Arena {
 public:
  template <class T>
  T* allocate(size_t count) {
    static_assert(alignof(T) <= k_alignment && std::is_trivially_destructible_v<T>);
    const size_t size = (count * sizeof(T) + k_alignment - 1) / k_alignment * k_alignment;
    if (size > left_) {
      left_ = std::max(size, k_chunk_size);
      next_ = chunks_.emplace_back(std::make_unique_for_overwrite<std::byte[]>(left_)).get();
    }
    left_ -= size;
    return reinterpret_cast<T*>(std::exchange(next_, next_ + size));
  }

  template <class T>
  T* copy(const T* items, size_t count) {
    return count == 0 ? nullptr : std::copy_n(items, count, allocate<T>(count)) - count;
  }

 private:
  static constexpr size_t k_alignment = 8;
  static constexpr size_t k_chunk_size = size_t{1} << 16;

  std::vector<std::unique_ptr<std::byte[]>> chunks_;
  std::byte* next_ = nullptr;
  size_t left_ = 0;
};

/// Records by id. Id 0 is a blank record that stands for "none".
template <class Record>
class Table {
 public:
  Table() { add(); }

  uint32_t add() {
    if (size_ % k_chunk_size == 0) chunks_.push_back(std::make_unique<Record[]>(k_chunk_size));
    return size_++;
  }

  uint32_t size() const { return size_; }
  bool contains(uint32_t id) const { return id != 0 && id < size_; }
  Record& operator[](uint32_t id) const { return chunks_[id / k_chunk_size][id % k_chunk_size]; }

 private:
  static constexpr uint32_t k_chunk_size = 256;

  std::vector<std::unique_ptr<Record[]>> chunks_;
  uint32_t size_ = 0;
};

}  // namespace graft::host
