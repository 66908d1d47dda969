// What native code reads of a table's index, without a kernel. The data of the opaque value starts with it.
// This is no part of the plugin interface: it may change with each release.
#pragma once

#include <cstdint>

namespace graft {

struct TableOutline {
  /// What a slot holds if no key has ever been in it. The second says that its key was removed.
  static constexpr int32_t k_empty_slot = -1, k_vacated_slot = -2;
  /// The name of the opaque type.
  static constexpr const char* k_type = "table index";
  /// The hash at a position whose key was removed.
  static constexpr int64_t k_hole = -1;
  /// The number of slots is a multiple of this.
  static constexpr int k_fewest_slots = 8;
  /// An int that is not negative and is below this is its own hash.
  static constexpr int64_t k_own_hashes = int64_t{1} << 60;

  /// Each holds a position. The search for a hash starts at `hash & last_slot`.
  const int32_t* slots = nullptr;
  int64_t last_slot = 0;
  /// By position.
  const int64_t* hashes = nullptr;
  int64_t position_count = 0;
  /// What `table_stamp` gives. Its lowest 31 bits are the number of keys.
  int64_t stamp = 0;
  /// The cursor of a set is a slot, and that of a dict is a position.
  int64_t is_set = 0;
  /// A bit for the remainder of each hash by 64. The first may lack bits, and the second may have too many.
  uint64_t certain_bits = 0;
  uint64_t possible_bits = 0;
  /// The slot at which `pop` of a set goes on.
  uint64_t next_chosen = 0;
};

}  // namespace graft
