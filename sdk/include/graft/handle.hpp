// What all handles share: a module, an id, and ranges of them.
#pragma once

#include <functional>
#include <iterator>
#include <vector>

#include "error.hpp"

namespace graft {

class Module;

/// Cheap to copy and compare. A default handle is "none" and tests false.
template <class Id>
class Handle {
 public:
  using Raw = Id;

  Handle() = default;
  Handle(GraftModule* module, Id id) : module_(module), id_(id) {}

  explicit operator bool() const { return id_.id != 0; }
  bool operator==(const Handle& other) const { return id_.id == other.id_.id; }
  uint32_t id() const { return id_.id; }
  Id raw() const { return id_; }
  GraftModule* raw_module() const { return module_; }
  Module module() const;

 protected:
  const GraftApi& api() const {
    if (module_ == nullptr) wrong_id("handle");
    return *module_->api;
  }

  /// Null for a wrong id.
  template <class Record>
  const Record* find_in(const GraftTable* GraftModule::* member) const {
    if (module_ == nullptr || id_.id - 1 >= (module_->*member)->count - 1) return nullptr;
    const GraftTable& table = *(module_->*member);
    const auto* chunk = static_cast<const char*>(table.chunks[id_.id / GRAFT_TABLE_CHUNK]);
    return reinterpret_cast<const Record*>(chunk + size_t{id_.id % GRAFT_TABLE_CHUNK} * table.stride);
  }

  template <class Record>
  const Record& record_in(const GraftTable* GraftModule::* member, const char* what) const {
    const auto* record = find_in<Record>(member);
    if (record == nullptr) wrong_id(what);
    return *record;
  }

  [[noreturn, gnu::cold, gnu::noinline]] void wrong_id(const char* what) const {
    throw Error(ErrorKind::Contract, {}, text(what, ' ', id_.id, " does not exist or was erased"));
  }

  template <class Record>
  const Record& checked(const Record* record) const {
    if (record == nullptr) detail::throw_last_error(module_);
    return *record;
  }

  void check(GraftStatus status) const { detail::check(module_, status); }

  GraftModule* module_ = nullptr;
  Id id_{};
};

/// Handles over an array of ids that the host owns. Copy it to a vector before editing its owner.
template <class Item>
class Range {
 public:
  using Raw = typename Item::Raw;

  struct Iterator {
    using iterator_category = std::forward_iterator_tag;
    using value_type = Item;
    using difference_type = std::ptrdiff_t;
    using pointer = void;
    using reference = Item;

    GraftModule* module = nullptr;
    const Raw* at = nullptr;

    Item operator*() const { return {module, *at}; }
    Iterator& operator++() { return ++at, *this; }
    Iterator operator++(int) { return {module, at++}; }
    bool operator==(const Iterator& other) const { return at == other.at; }
  };

  Range() = default;
  Range(GraftModule* module, const Raw* ids, size_t count) : module_(module), ids_(ids), count_(count) {}

  Iterator begin() const { return {module_, ids_}; }
  Iterator end() const { return {module_, ids_ + count_}; }
  size_t size() const { return count_; }
  bool empty() const { return count_ == 0; }
  Item front() const { return (*this)[0]; }
  Item back() const { return (*this)[count_ - 1]; }
  Range drop(size_t count) const { return count < count_ ? Range(module_, ids_ + count, count_ - count) : Range(); }
  Range take(size_t count) const { return {module_, ids_, count < count_ ? count : count_}; }
  std::vector<Item> to_vector() const {
    std::vector<Item> items(count_);
    for (size_t i = 0; i < count_; ++i) items[i] = {module_, ids_[i]};
    return items;
  }
  operator std::vector<Item>() const { return to_vector(); }

  Item operator[](size_t index) const {
    if (index >= count_) too_few(index + 1, count_);
    return {module_, ids_[index]};
  }

 private:
  [[noreturn, gnu::cold, gnu::noinline]] static void too_few(size_t wanted, size_t count) {
    refuse(text("expected at least ", wanted, " operands or items, but there are ", count));
  }
  GraftModule* module_ = nullptr;
  const Raw* ids_ = nullptr;
  size_t count_ = 0;
};

/// A side table keyed by handle. It grows by pages, so entries never move and ids of erased nodes cost little.
template <class Key, class Entry>
class SideTable {
 public:
  Entry& operator[](Key key) {
    const size_t page = key.id() / k_page_size;
    if (page >= pages_.size() || pages_[page].empty()) add_page(page);
    return pages_[page][key.id() % k_page_size];
  }

  const Entry& operator[](Key key) const {
    const size_t page = key.id() / k_page_size;
    return page < pages_.size() && !pages_[page].empty() ? pages_[page][key.id() % k_page_size] : absent_;
  }

 private:
  static constexpr size_t k_page_size = 256;

  [[gnu::noinline]] void add_page(size_t page) {
    if (page >= pages_.size()) pages_.resize(page + page / 2 + 1);
    pages_[page].resize(k_page_size);
  }

  std::vector<std::vector<Entry>> pages_;
  Entry absent_{};
};

namespace detail {
/// The ids of handles as an array, which is on the stack if there are few.
template <class Item>
class RawIds {
 public:
  explicit RawIds(const std::vector<Item>& items) : count_(items.size()) {
    if (count_ > few_.size()) many_.resize(count_);
    auto* out = many_.empty() ? few_.data() : many_.data();
    for (const Item& item : items) *out++ = item.raw();
  }

  const typename Item::Raw* data() const { return many_.empty() ? few_.data() : many_.data(); }
  size_t size() const { return count_; }

 private:
  size_t count_;
  std::array<typename Item::Raw, 8> few_{};
  std::vector<typename Item::Raw> many_;
};

template <class Item>
RawIds<Item> raw_ids(const std::vector<Item>& items) {
  return RawIds<Item>(items);
}

template <class Item>
Item created(GraftModule* module, typename Item::Raw id) {
  if (id.id == 0) throw_last_error(module);
  return {module, id};
}
}  // namespace detail

}  // namespace graft

template <class Item>
  requires std::is_base_of_v<graft::Handle<typename Item::Raw>, Item>
struct std::hash<Item> {
  size_t operator()(const Item& item) const noexcept { return item.id(); }
};
