// Storage whose items never move and are freed together.
#pragma once

#include <graft/c/ir.h>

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
class Table : public GraftTable {
 public:
  Table() : GraftTable{nullptr, 0, sizeof(Record)} { add(); }
  Table(const Table&) = delete;
  Table& operator=(const Table&) = delete;

  ~Table() {
    for (const void* chunk : chunks_) delete[] static_cast<const Record*>(chunk);
  }

  uint32_t add() {
    if (count % GRAFT_TABLE_CHUNK == 0) {
      chunks = &chunks_.emplace_back() - count / GRAFT_TABLE_CHUNK;
      chunks_.back() = new Record[GRAFT_TABLE_CHUNK]();
    }
    return count++;
  }

  uint32_t size() const { return count; }
  bool contains(uint32_t id) const { return id != 0 && id < count; }

  Record& operator[](uint32_t id) const {
    return static_cast<Record*>(chunks_[id / GRAFT_TABLE_CHUNK])[id % GRAFT_TABLE_CHUNK];
  }

 private:
  std::vector<void*> chunks_;
};

}  // namespace graft::host
