#include "core/runtime/block_arena.hpp"

#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>
#include <map>

namespace graft::host {

namespace intrusive = boost::intrusive;

using AddressHook = intrusive::set_base_hook<intrusive::tag<struct ByAddress>>;
using SizeHook = intrusive::set_base_hook<intrusive::tag<struct BySize>>;

/// Lies at the start of the free memory that it describes.
struct Gap : AddressHook, SizeHook, intrusive::list_base_hook<> {
  explicit Gap(size_t bytes) : size(bytes) {}

  std::byte* start() const { return reinterpret_cast<std::byte*>(const_cast<Gap*>(this)); }
  bool is_whole_chunk() const { return intrusive::list_base_hook<>::is_linked(); }

  size_t size;
};

static_assert(sizeof(Gap) <= BlockArena::k_granule);

struct AddressOfGap {
  using type = std::byte*;
  type operator()(const Gap& gap) const { return gap.start(); }
};

struct SizeOfGap {
  using type = size_t;
  type operator()(const Gap& gap) const { return gap.size; }
};

struct BlockArena::Gaps {
  void insert(std::byte* start, size_t size) {
    Gap& gap = *new (start) Gap(size);
    by_address.insert(gap);
    // Of equal gaps the newest comes first, as it is the likeliest to be in the cache.
    by_size.insert_before(by_size.lower_bound(size), gap);
    if (const auto chunk = chunks.find(start); chunk != chunks.end() && chunk->second == size) whole.push_back(gap);
  }

  /// Returns its size.
  size_t erase(Gap& gap) {
    by_address.erase(by_address.iterator_to(gap));
    by_size.erase(by_size.iterator_to(gap));
    if (gap.is_whole_chunk()) whole.erase(whole.iterator_to(gap));
    return gap.size;
  }

  /// Chunks may happen to touch, but no gap spans two.
  bool joins(const std::byte* end, std::byte* start) const { return end == start && !chunks.contains(start); }

  std::map<std::byte*, size_t> chunks;
  intrusive::set<Gap, intrusive::base_hook<AddressHook>, intrusive::key_of_value<AddressOfGap>> by_address;
  intrusive::multiset<Gap, intrusive::base_hook<SizeHook>, intrusive::key_of_value<SizeOfGap>> by_size;
  intrusive::list<Gap> whole;
};

BlockArena::BlockArena() : gaps_(std::make_unique<Gaps>()) {}
BlockArena::~BlockArena() = default;

void* BlockArena::take(size_t size) {
  const auto fit = gaps_->by_size.lower_bound(size);
  if (fit == gaps_->by_size.end()) return nullptr;
  std::byte* start = fit->start();
  if (const size_t rest = gaps_->erase(*fit) - size; rest != 0) gaps_->insert(start + size, rest);
  return start;
}

void BlockArena::give(Block block) {
  auto* start = static_cast<std::byte*>(block.data);
  size_t size = block.size;
  const auto after = gaps_->by_address.lower_bound(start);
  Gap* before = after == gaps_->by_address.begin() ? nullptr : &*std::prev(after);
  if (after != gaps_->by_address.end() && gaps_->joins(start + size, after->start())) size += gaps_->erase(*after);
  if (before != nullptr && gaps_->joins(before->start() + before->size, start)) {
    start = before->start();
    size += gaps_->erase(*before);
  }
  gaps_->insert(start, size);
}

void BlockArena::add_chunk(Block chunk) {
  gaps_->chunks.emplace(static_cast<std::byte*>(chunk.data), chunk.size);
  gaps_->insert(static_cast<std::byte*>(chunk.data), chunk.size);
}

Block BlockArena::remove_unused_chunk() {
  if (gaps_->whole.empty()) return {};
  Gap& gap = gaps_->whole.front();
  gaps_->chunks.erase(gap.start());
  return {gap.start(), gaps_->erase(gap)};
}

}  // namespace graft::host
