// The immutable parts of a module: attributes, types and locations. Equal ones share an id.
#pragma once

#include <graft/c/ir.h>

#include <string_view>

#include "core/ir/arena.hpp"

namespace graft::host {

/// Types and attributes are walked by recursion, so they are bounded.
inline constexpr uint32_t k_max_nesting = 100;
inline constexpr uint32_t k_max_type_size = 200'000;

/// A wrong id or record is a broken contract; a type past the limits is refused.
class Interner {
 public:
  Interner() = default;
  ~Interner();
  Interner(const Interner&) = delete;
  Interner& operator=(const Interner&) = delete;

  GraftAttr intern(GraftAttrInfo attr);
  GraftType intern(GraftTypeInfo type);
  GraftLocation intern(const GraftLocationInfo& location);
  GraftAttr intern(std::string_view string);

  const GraftAttrInfo& get(GraftAttr id) const { return attrs_.at(id.id, "attribute"); }
  const GraftTypeInfo& get(GraftType id) const { return types_.at(id.id, "type"); }
  const GraftLocationInfo& get(GraftLocation id) const { return locations_.at(id.id, "location"); }
  const GraftTable& attr_table() const { return attrs_.records; }
  const GraftTable& type_table() const { return types_.records; }
  std::string_view string(GraftAttr id) const;
  /// Checks an id that may be absent.
  void expect(GraftAttr id, uint32_t kind) const;

  /// The ids of byte attributes that are large and still held.
  const std::vector<GraftAttr>& large_blobs() const { return large_blobs_; }
  void drop_blobs(const std::vector<GraftAttr>& unused);

 private:
  template <class Info>
  struct Measured : Info {
    uint32_t depth = 1;
    uint32_t weight = 1;
  };

  /// A table with an open-addressing index on its contents.
  template <class Record>
  struct Set {
    const Record& at(uint32_t id, const char* what) const {
      if (!records.contains(id)) wrong_id(what, id);
      return records[id];
    }

    template <class Equal, class Make>
    uint32_t find_or_add(uint64_t hash, const Equal& equal, const Make& make);

    Table<Record> records;
    std::vector<std::pair<uint32_t, uint32_t>> index{256};  // a hash and an id
  };

  [[noreturn]] static void wrong_id(const char* what, uint32_t id);
  Measured<GraftAttrInfo> store(const GraftAttrInfo& attr);
  Measured<GraftTypeInfo> store(const GraftTypeInfo& type);
  void validate(const GraftTypeInfo& type) const;
  void validate_value(const GraftTypeInfo& type) const;
  std::vector<GraftAttr> sorted_entries(const GraftAttrInfo& dict) const;
  std::vector<GraftType> sorted_members(const GraftTypeInfo& type) const;

  Arena arena_;
  Set<Measured<GraftAttrInfo>> attrs_;
  Set<Measured<GraftTypeInfo>> types_;
  Set<GraftLocationInfo> locations_;
  std::vector<GraftAttr> large_blobs_;
};

}  // namespace graft::host
