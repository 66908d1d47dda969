// A hash index: from the hash of a key to the key's position in a list.
//
// A program can see in which slots CPython keeps the keys of a set, because that is the order of a loop over it. So the
// slots here are probed, reused and resized by the same rules. Dicts use them too, and loop over the positions instead.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <graft/launch.hpp>
#include <graft/table_outline.hpp>

namespace graft::tables {

/// An index must not be moved once it is in use, since its outline points into it.
class Index : private TableOutline {
 public:
  static constexpr int64_t k_absent = -1;

  explicit Index(bool as_set) : is_set_(as_set) { update_outline(); }

  int64_t size() const { return static_cast<int64_t>(used_); }

  /// The first position with this hash that `accepts`.
  template <class Accepts>
  [[gnu::always_inline]] int64_t find(int64_t hash, const Accepts& accepts) const {
    return slots_[probe(hash, [&](int32_t position) {
      return position == k_empty ||
             (position >= 0 && hashes_[static_cast<size_t>(position)] == hash && accepts(position));
    })];
  }

  /// The key must be new. It gets the next position.
  void insert(int64_t hash);
  /// The lists hold the keys and the values. They get a hole at the position, and are compacted now and then.
  void remove(GraftContext* context, int64_t position, std::span<const GraftValue> lists);
  /// Makes room for the hashes of so many more keys, which no program can notice.
  void expect(size_t count);
  void clear();
  void reserve(size_t count);
  bool adopt(const Index& source);
  void assign(const Index& source);
  void tidy();
  /// See table_arrange.
  void arrange(std::span<const GraftValue> layout);

  int64_t current_stamp() const { return stamp; }
  bool may_have(int64_t hash) const { return (hash_bits_ & bit_of(hash)) != 0; }
  /// False only if some key is certain to be missing there.
  bool may_lie_within(const Index& other) const { return (certain_bits & ~other.possible_bits) == 0; }
  int64_t step(int64_t cursor, int64_t first_stamp, bool is_backward) const;
  int64_t position_at(int64_t cursor) const { return is_set_ ? slots_.at(static_cast<size_t>(cursor)) : cursor; }
  int64_t choose();
  int64_t hash_at(int64_t position) const { return hashes_[static_cast<size_t>(position)]; }
  int64_t checked_hash_at(int64_t position) const { return hashes_.at(static_cast<size_t>(position)); }

  /// Whether `holds` for each position with a key, which it gets in the order of a loop if that is wanted.
  template <class Holds>
  bool all_positions(bool is_ordered, const Holds& holds) const {
    if (is_set_ && is_ordered) return all_full(slots_, holds);
    for (size_t position = first_; position < hashes_.size(); ++position) {
      if (hashes_[position] != k_hole && !holds(static_cast<int64_t>(position))) return false;
    }
    return true;
  }

 private:
  using Slots = boost::container::small_vector<int32_t, k_fewest_slots>;

  /// What a slot holds in place of a position. A search goes on past a vacated one.
  static constexpr int32_t k_empty = k_empty_slot, k_vacated = k_vacated_slot;

  /// Updates the outline at the end of a change, even of one that runs out of memory.
  struct Change {
    Index& index;
    ~Change() { index.update_outline(); }
  };

  /// A loop over a set goes on as in CPython as long as the size is the same, so its stamp has no count of changes.
  void update_outline() {
    static_cast<TableOutline&>(*this) = {slots_.data(),
                                         std::ssize(slots_) - 1,
                                         hashes_.data(),
                                         std::ssize(hashes_),
                                         size() | (is_set_ ? 0 : int64_t{changes_} << 31U),
                                         is_set_ ? 1 : 0,
                                         has_stale_bits_ ? 0 : hash_bits_,
                                         hash_bits_,
                                         next_chosen_};
  }

  static uint64_t bit_of(int64_t hash) { return uint64_t{1} << (static_cast<uint64_t>(hash) % 64); }

  /// The first slot on the way of the hash whose content `stops` the search. The way tries a run of neighbours, and
  /// then jumps by the higher bits of the hash.
  template <class Stops>
  [[gnu::always_inline]] size_t probe(int64_t hash, const Stops& stops) const {
    constexpr size_t k_neighbours = 9, k_bits_per_jump = 5;
    const size_t mask = slots_.size() - 1;
    auto rest = static_cast<size_t>(hash);
    for (size_t start = rest & mask;; start = (start * 5 + 1 + rest) & mask) {
      const size_t last = start + k_neighbours <= mask ? start + k_neighbours : start;
      for (size_t slot = start; slot <= last; ++slot) {
        if (stops(slots_[slot])) return slot;
      }
      rest >>= k_bits_per_jump;
    }
  }

  /// A bit for each slot that is full. The product moves the lowest bit of each byte into the highest byte.
  static uint64_t mask_of_eight(const int32_t* first) {
    static_assert(k_fewest_slots % 8 == 0);
    std::array<uint8_t, 8> is_full{};
    for (size_t slot = 0; slot < is_full.size(); ++slot) is_full[slot] = first[slot] >= 0 ? 1 : 0;
    return (std::bit_cast<uint64_t>(is_full) * 0x0102040810204080) >> 56U;
  }

  /// Which slots are full is hard to predict, so it first makes a mask of several without a branch.
  template <class Holds>
  static bool all_full(const Slots& table, const Holds& holds) {
    constexpr size_t k_group = 64;
    for (size_t start = 0; start < table.size(); start += k_group) {
      uint64_t full = 0;
      for (size_t slot = start; slot < std::min(table.size(), start + k_group); slot += 8)
        full |= mask_of_eight(&table[slot]) << (slot - start);
      for (; full != 0; full &= full - 1) {
        if (!holds(table[start + static_cast<size_t>(std::countr_zero(full))])) return false;
      }
    }
    return true;
  }

  int32_t& slot_with(int64_t hash, int64_t content);
  bool is_crowded(size_t filled) const { return filled * 5 >= (slots_.size() - 1) * 3; }
  void resize(size_t more_than);
  void resize_for_growth();
  void compact(std::span<const GraftValue> lists);

  bool is_set_;
  Slots slots_ = Slots(k_fewest_slots, k_empty);
  boost::container::small_vector<int64_t, k_fewest_slots> hashes_;  // by position
  size_t used_ = 0;
  size_t filled_ = 0;       // the slots that are not empty
  size_t first_ = 0;        // all positions before it are holes
  size_t next_chosen_ = 0;  // the slot at which `choose` goes on
  /// A bit for each hash, by its remainder. Those of removed keys stay, and are stale.
  uint64_t hash_bits_ = 0;
  uint32_t changes_ = 0;
  bool has_stale_bits_ = false;
};

}  // namespace graft::tables
