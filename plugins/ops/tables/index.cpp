#include "index.hpp"

namespace graft::tables {

inline int32_t& Index::slot_with(int64_t hash, int64_t content) {
  return slots_[probe(hash, [&](int32_t held) { return held == content; })];
}

void Index::insert(int64_t hash) {
  const Change change{*this};
  if (hashes_.size() == INT32_MAX) raise_error("MemoryError", "a dict or a set has too many keys");
  if (hash == k_hole) raise_error("ValueError", "a hash cannot be -1");
  const int32_t* vacated = nullptr;
  size_t slot = probe(hash, [&](const int32_t& held) {
    if (held == k_vacated) vacated = &held;
    return held == k_empty;
  });
  if (vacated != nullptr) slot = static_cast<size_t>(vacated - slots_.data());
  hashes_.push_back(hash);
  hash_bits_ |= bit_of(hash);
  slots_[slot] = static_cast<int32_t>(hashes_.size() - 1);
  ++used_;
  ++changes_;
  if (vacated == nullptr && is_crowded(++filled_)) resize_for_growth();
}

void Index::resize_for_growth() {
  constexpr size_t k_large = 50000;
  resize(used_ * (used_ > k_large ? 2 : 4));
}

void Index::resize(size_t more_than) {
  size_t count = k_fewest_slots;
  while (count <= more_than) count *= 2;
  if (count == k_fewest_slots && count == slots_.size() && filled_ == used_) return;
  all_full(std::exchange(slots_, Slots(count, k_empty)), [&](int32_t position) {
    slot_with(hashes_[static_cast<size_t>(position)], k_empty) = position;
    return true;
  });
  filled_ = used_;
}

void Index::remove(GraftContext* context, int64_t position, std::span<const GraftValue> lists) {
  const Change change{*this};
  const auto place = static_cast<size_t>(position);
  const auto fits = [&](const GraftValue& list) { return elements_of(list).size() == hashes_.size(); };
  if (place >= hashes_.size() || hashes_[place] == k_hole || !std::ranges::all_of(lists, fits))
    raise_error("RuntimeError", "a dict or a set was changed while a key was compared");
  slot_with(std::exchange(hashes_[place], k_hole), position) = k_vacated;
  has_stale_bits_ = true;
  --used_;
  ++changes_;
  while (!hashes_.empty() && hashes_.back() == k_hole) hashes_.pop_back();
  while (first_ < hashes_.size() && hashes_[first_] == k_hole) ++first_;
  first_ = std::min(first_, hashes_.size());
  for (const GraftValue& list : lists) {
    GraftValue removed = std::exchange(elements_of(list)[place], GraftValue{});
    items_of(list).count = std::ssize(hashes_);
    release(context, removed);
  }
  if (hashes_.size() > 2 * used_ + k_fewest_slots) compact(lists);
}

void Index::compact(std::span<const GraftValue> lists) {
  size_t kept = 0;
  for (size_t position = first_; position < hashes_.size(); ++position) {
    if (hashes_[position] == k_hole) continue;
    slot_with(hashes_[position], static_cast<int64_t>(position)) = static_cast<int32_t>(kept);
    for (const GraftValue& list : lists) elements_of(list)[kept] = elements_of(list)[position];
    hashes_[kept++] = hashes_[position];
  }
  hashes_.resize(kept);
  for (const GraftValue& list : lists) items_of(list).count = std::ssize(hashes_);
  first_ = 0;
}

void Index::expect(size_t count) {
  const Change change{*this};
  hashes_.reserve(hashes_.size() + count);
}

void Index::clear() { assign(Index(is_set_)); }

void Index::assign(const Index& source) {
  const Change change{*this};
  Index copy = source;
  copy.next_chosen_ = next_chosen_;
  copy.changes_ = changes_ + (used_ + source.used_ != 0 ? 1 : 0);
  *this = std::move(copy);
}

void Index::reserve(size_t count) {
  const Change change{*this};
  if (is_crowded(filled_ + count)) resize((used_ + count) * 2);
}

bool Index::adopt(const Index& source) {
  const Change change{*this};
  if (filled_ != 0 || is_crowded(source.used_)) return false;
  const bool keeps_slots = slots_.size() == source.slots_.size() && source.filled_ == source.used_;
  hashes_.reserve(source.used_);
  all_full(source.slots_, [&](const int32_t& position) {
    const int64_t hash = source.hashes_[static_cast<size_t>(position)];
    int32_t& slot =
        keeps_slots ? slots_[static_cast<size_t>(&position - source.slots_.data())] : slot_with(hash, k_empty);
    slot = static_cast<int32_t>(hashes_.size());
    hashes_.push_back(hash);
    return true;
  });
  filled_ = used_ = source.used_;
  hash_bits_ = source.hash_bits_;
  has_stale_bits_ = source.has_stale_bits_;
  return true;
}

void Index::arrange(std::span<const GraftValue> layout) {
  const Change change{*this};
  if (layout.size() <= used_ + k_fewest_slots || hashes_.size() != used_) return;
  const auto number = [](const GraftValue& value) { return value.as.integer; };
  const std::span<const GraftValue> places = layout.subspan(1, layout.size() - 1 - used_);
  if (!std::ranges::equal(layout.last(used_), hashes_, {}, number) || !std::has_single_bit(places.size())) return;
  Slots arranged;
  int32_t next = 0;
  for (const GraftValue& place : places)
    arranged.push_back(number(place) >= 0 ? next++ : number(place) == k_empty ? k_empty : k_vacated);
  const auto empty = static_cast<size_t>(std::ranges::count(arranged, k_empty));
  if (std::cmp_not_equal(next, used_) || empty == 0) return;
  slots_ = std::move(arranged);
  filled_ = slots_.size() - empty;
  next_chosen_ = static_cast<size_t>(number(layout[0]));
}

void Index::tidy() {
  const Change change{*this};
  if (filled_ - used_ > (slots_.size() - 1) / 4) resize_for_growth();
  constexpr size_t k_few_keys = 128;
  if (!has_stale_bits_ || hashes_.size() > k_few_keys) return;
  has_stale_bits_ = false;
  hash_bits_ = 0;
  for (const int64_t hash : hashes_) hash_bits_ |= hash != k_hole ? bit_of(hash) : 0;
}

int64_t Index::step(int64_t cursor, int64_t first_stamp, bool is_backward) const {
  if ((first_stamp & INT32_MAX) != size())
    raise_error("RuntimeError", text(is_set_ ? "Set" : "dictionary", " changed size during iteration"));
  if (first_stamp != stamp)
    raise_error("NotImplementedError", "graft cannot go on with a loop over a dict whose keys it replaced; use list()");
  const int64_t end = is_set_ ? std::ssize(slots_) : std::ssize(hashes_);
  cursor = is_backward ? std::min(cursor, end - 1) : std::max(cursor, is_set_ ? 0 : static_cast<int64_t>(first_));
  for (; cursor >= 0 && cursor < end; cursor += is_backward ? -1 : 1) {
    const auto place = static_cast<size_t>(cursor);
    if (is_set_ ? slots_[place] >= 0 : hashes_[place] != k_hole) return cursor;
  }
  return k_absent;
}

int64_t Index::choose() {
  if (used_ == 0) return k_absent;
  const size_t mask = slots_.size() - 1;
  size_t slot = next_chosen_ & mask;
  while (slots_[slot] < 0) slot = (slot + 1) & mask;
  next_chosen_ = slot + 1;
  return slots_[slot];
}

}  // namespace graft::tables
