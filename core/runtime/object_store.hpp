// The memory of a heap's objects, and the way to list them.
//
// A small object is a piece of a *slab*, which holds objects of one size, so making one only takes it from a list. Any
// other object is on a ring, by its first two host words. Slabs are seldom given back, so under a memory limit there
// are none.
#pragma once

#include <graft/object_supply.hpp>

#include <bit>

#include "core/runtime/pool.hpp"

namespace graft::host {

/// The last host word of an object; see ObjectSupply::tag.
struct Tag {
  uint64_t kind : 8;
  /// While a search for cycles has not yet found a way to it.
  uint64_t is_suspect : 1;
  /// On the ring: a search has seen it.
  uint64_t is_old : 1;
  uint64_t : 6;
  uint64_t size : 48;
};

inline Tag tag_of(const GraftObject* object) { return std::bit_cast<Tag>(object->host[2]); }
inline void set_tag(GraftObject* object, Tag tag) { object->host[2] = std::bit_cast<void*>(tag); }

class ObjectStore {
 public:
  /// Which objects a walk visits. *Recent* ones are the new ones on the ring, and those in slabs that are watched.
  enum class Extent : uint8_t { All, Recent };

  ObjectStore(Pool& pool, bool has_slabs);
  /// All objects must have been freed.
  ~ObjectStore();
  ObjectStore(const ObjectStore&) = delete;
  ObjectStore& operator=(const ObjectStore&) = delete;

  /// With one reference. What follows the GraftObject is not initialized.
  [[gnu::always_inline]] GraftObject* allocate(uint32_t kind, size_t size) {
    size = (size + k_granule - 1) / k_granule * k_granule;
    GraftObject* made = nullptr;
    if (size <= largest_in_slab_) {
      GraftObject*& first = supply_.free[size / k_granule];
      made = first != nullptr ? first : add_slab(size);
      first = static_cast<GraftObject*>(made->host[0]);
    } else {
      made = add_to_ring(size);
    }
    made->references = 1;
    made->host[2] = std::bit_cast<void*>(ObjectSupply::tag(kind, size));
    note_taken(size);
    return made;
  }

  [[gnu::always_inline]] void free(GraftObject* object) {
    const size_t size = tag_of(object).size;
    note_freed(size);
    if (size > largest_in_slab_) return remove_from_ring(object);
    object->host[0] = std::exchange(supply_.free[size / k_granule], object);
    object->host[2] = nullptr;
  }

  /// `visit` may free the object that it gets. On the ring, the newest comes first.
  template <class Visit>
  void for_each(Extent extent, const Visit& visit) {
    for (size_t slab = first_slab(extent); slab < slabs_.size(); ++slab) for_each_in(slabs_[slab], visit);
    for_each_on_ring(extent, visit);
  }

  /// Ends a search. `is_garbage` gets each object that the search has seen. Afterwards none of them is recent, unless
  /// its slab holds garbage: the program will fill that slab again.
  template <class IsGarbage>
  void sift(Extent extent, const IsGarbage& is_garbage) {
    size_t watched = slabs_.size();
    for (size_t slab = slabs_.size(), first = first_slab(extent); slab-- > first;) {
      bool has_garbage = false;
      for_each_in(slabs_[slab], [&](GraftObject* object) { has_garbage |= is_garbage(object); });
      if (has_garbage) std::swap(slabs_[slab], slabs_[--watched]);
    }
    first_watched_ = watched;
    for_each_on_ring(extent, [&](GraftObject* object) {
      is_garbage(object);
      Tag tag = tag_of(object);
      tag.is_old = 1;
      set_tag(object, tag);
    });
  }

  // The bytes of the objects, and of the elements of tensors and lists, which the heap adds.

  void note_taken(size_t bytes) { supply_.bytes_until_search -= static_cast<int64_t>(bytes); }
  void note_freed(size_t bytes) { supply_.bytes_until_search += static_cast<int64_t>(bytes); }
  size_t bytes_in_use() const { return static_cast<size_t>(search_at_ - supply_.bytes_until_search); }
  size_t bytes_in_slabs() const { return slabs_.size() * k_slab_size; }
  bool is_search_due() const { return supply_.bytes_until_search < 0; }
  /// The next one is due when so many more bytes are in use.
  void put_off_search(size_t bytes) {
    search_at_ = static_cast<int64_t>(bytes_in_use() + bytes);
    supply_.bytes_until_search = static_cast<int64_t>(bytes);
  }

  ObjectSupply& supply() { return supply_; }

 private:
  static constexpr size_t k_granule = ObjectSupply::k_granule;
  static constexpr size_t k_slab_size = size_t{8} << 10;

  struct Slab {
    std::byte* data;
    size_t object_size;

    size_t count() const { return k_slab_size / object_size; }
    GraftObject* at(size_t position) const { return reinterpret_cast<GraftObject*>(data + position * object_size); }
  };

  size_t first_slab(Extent extent) const { return extent == Extent::All ? 0 : first_watched_; }

  template <class Visit>
  static void for_each_in(Slab slab, const Visit& visit) {
    for (size_t position = 0, count = slab.count(); position < count; ++position) {
      if (slab.at(position)->host[2] != nullptr) visit(slab.at(position));
    }
  }

  template <class Visit>
  void for_each_on_ring(Extent extent, const Visit& visit) {
    for (auto* object = static_cast<GraftObject*>(ring_.host[1]); object != &ring_;) {
      if (extent == Extent::Recent && tag_of(object).is_old != 0) return;
      visit(std::exchange(object, static_cast<GraftObject*>(object->host[1])));
    }
  }

  /// Returns the first of its objects, which are all free.
  GraftObject* add_slab(size_t object_size);
  void offer_free_objects(Slab slab);
  void give_back_empty_slabs();
  GraftObject* add_to_ring(size_t size);
  void remove_from_ring(GraftObject* object);

  ObjectSupply supply_;
  size_t largest_in_slab_;
  Pool& pool_;
  std::vector<Slab> slabs_;  // those that are watched come last
  size_t first_watched_ = 0;
  size_t slabs_until_tidying_ = 0;
  GraftObject ring_{};
  int64_t search_at_ = 0;
};

}  // namespace graft::host
