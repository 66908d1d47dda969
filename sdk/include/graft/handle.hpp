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
    if (module_ == nullptr) throw Error(ErrorKind::Contract, {}, "use of an empty handle");
    return *module_->api;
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
  std::vector<Item> to_vector() const { return {begin(), end()}; }
  operator std::vector<Item>() const { return to_vector(); }

  Item operator[](size_t index) const {
    if (index >= count_) refuse(text("expected at least ", index + 1, " operands or items, but there are ", count_));
    return {module_, ids_[index]};
  }

 private:
  GraftModule* module_ = nullptr;
  const Raw* ids_ = nullptr;
  size_t count_ = 0;
};

/// A dense side table keyed by handle. It grows on demand, which moves its entries.
template <class Key, class Entry>
class SideTable {
 public:
  Entry& operator[](Key key) {
    if (key.id() >= entries_.size()) entries_.resize(size_t{key.id()} + key.id() / 4 + 16);
    return entries_[key.id()];
  }

  const Entry& operator[](Key key) const { return key.id() < entries_.size() ? entries_[key.id()] : absent_; }

 private:
  std::vector<Entry> entries_;
  Entry absent_{};
};

namespace detail {
template <class Item>
std::vector<typename Item::Raw> raw_ids(const std::vector<Item>& items) {
  std::vector<typename Item::Raw> ids(items.size());
  for (size_t i = 0; i < items.size(); ++i) ids[i] = items[i].raw();
  return ids;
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
