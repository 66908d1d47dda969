// Places blocks of any size at offsets in a few chunks, so that values whose lifetimes do not overlap share memory.
// It keeps its records in the gaps themselves, and asks the system for nothing but a note of each chunk.
#pragma once

#include <cstddef>
#include <memory>

namespace graft::host {

struct Block {
  void* data = nullptr;
  size_t size = 0;
};

/// All sizes are multiples of k_granule.
class BlockArena {
 public:
  static constexpr size_t k_granule = 256;

  BlockArena();
  ~BlockArena();

  /// The start of the smallest gap that is large enough, or null.
  void* take(size_t size);
  /// The block joins the gaps beside it.
  void give(Block block);

  void add_chunk(Block chunk);
  /// A chunk of which nothing is in use, or an empty Block.
  Block remove_unused_chunk();

 private:
  struct Gaps;
  std::unique_ptr<Gaps> gaps_;
};

}  // namespace graft::host
