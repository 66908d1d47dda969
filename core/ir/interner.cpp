#include "core/ir/interner.hpp"

#include <bit>
#include <span>
#include <tuple>

#include "core/ir/sized.hpp"

namespace graft::host {
namespace {

constexpr std::align_val_t k_blob_alignment{64};
constexpr size_t k_large_blob = size_t{1} << 16;

template <class... Words>
uint64_t mix(uint64_t hash, Words... words) {
  ((hash = (std::rotl(hash, 23) ^ static_cast<uint64_t>(words)) * 0x9e3779b97f4a7c15ULL), ...);
  return hash;
}

/// Samples large data, so that interning weights takes no time.
uint64_t hash_bytes(const void* data, size_t size) {
  constexpr size_t k_sample = 512;
  const std::string_view all(static_cast<const char*>(data), size);
  const std::hash<std::string_view> hash;
  if (size < k_large_blob) return hash(all);
  return mix(size, hash(all.substr(0, k_sample)), hash(all.substr(size - k_sample)));
}

bool same_bytes(const void* a, const void* b, size_t size) {
  return size == 0 || a == b || std::memcmp(a, b, size) == 0;
}
bool has_items(const GraftAttrInfo& attr) { return attr.kind == GRAFT_ATTR_LIST || attr.kind == GRAFT_ATTR_DICT; }
size_t byte_size(const GraftAttrInfo& attr) { return attr.count * (has_items(attr) ? sizeof(GraftAttr) : 1); }

std::span<const GraftAttr> item_ids(const GraftAttrInfo& attr) {
  return {static_cast<const GraftAttr*>(attr.data), attr.count};
}

/// Clears the fields that the kind does not use.
GraftAttrInfo normalized(const GraftAttrInfo& attr) {
  GraftAttrInfo result{sizeof result, attr.kind};
  switch (attr.kind) {
    case GRAFT_ATTR_BOOL: result.integer = attr.integer != 0 ? 1 : 0; return result;
    case GRAFT_ATTR_INTEGER:
    case GRAFT_ATTR_TYPE: result.integer = attr.integer; return result;
    case GRAFT_ATTR_REAL: result.real = attr.real; return result;
    case GRAFT_ATTR_BYTES:
      result.release = attr.release;
      result.owner = attr.owner;
      [[fallthrough]];
    case GRAFT_ATTR_STRING:
    case GRAFT_ATTR_LIST:
    case GRAFT_ATTR_DICT:
      if (attr.data == nullptr && attr.count != 0) broken_contract("an attribute has a count but no data");
      result.data = attr.data;
      result.count = attr.count;
      return result;
    default: broken_contract(text("there is no attribute kind ", attr.kind));
  }
}

auto header_of(const GraftTypeInfo& type) {
  return std::tuple(type.kind, type.dtype, type.flags & ~uint32_t{GRAFT_TYPE_DERIVED}, type.name.id, type.fields.id,
                    type.value.id, type.function.id, type.rank, type.child_count);
}

bool is_one_of(uint32_t kind, std::initializer_list<uint32_t> kinds) {
  return std::find(kinds.begin(), kinds.end(), kind) != kinds.end();
}

}  // namespace

template <class Record>
template <class Equal, class Make>
uint32_t Interner::Set<Record>::find_or_add(uint64_t hash, const Equal& equal, const Make& make) {
  const auto short_hash = static_cast<uint32_t>(hash >> 32);
  const auto probe = [](auto& slots, uint32_t wanted, const auto& matches) -> auto& {
    size_t at = wanted & (slots.size() - 1);
    while (slots[at].second != 0 && !(slots[at].first == wanted && matches(slots[at].second))) {
      at = (at + 1) & (slots.size() - 1);
    }
    return slots[at];
  };
  auto& slot = probe(index, short_hash, [&](uint32_t id) { return equal(records[id]); });
  if (slot.second != 0) return slot.second;
  const Record record = make();
  const uint32_t id = records.add();
  records[id] = record;
  slot = {short_hash, id};
  if (size_t{id} * 2 > index.size()) {
    decltype(index) larger(index.size() * 2);
    for (const auto& entry : index) {
      if (entry.second != 0) probe(larger, entry.first, [](uint32_t) { return false; }) = entry;
    }
    index = std::move(larger);
  }
  return id;
}

Interner::~Interner() {
  for (uint32_t id = 1; id < attrs_.records.size(); ++id) {
    const GraftAttrInfo& attr = attrs_.records[id];
    if (attr.release != nullptr) attr.release(attr.owner);
  }
}

void Interner::wrong_id(const char* what, uint32_t id) { broken_contract(text("there is no ", what, " with id ", id)); }

void Interner::expect(GraftAttr id, uint32_t kind) const {
  if (id.id != 0 && get(id).kind != kind) broken_contract(text("attribute ", id.id, " is of the wrong kind"));
}

std::string_view Interner::string(GraftAttr id) const {
  expect(id, GRAFT_ATTR_STRING);
  return id.id == 0 ? std::string_view() : std::string_view(static_cast<const char*>(get(id).data), get(id).count);
}

// Attributes

GraftAttr Interner::intern(std::string_view string) {
  return intern(GraftAttrInfo{sizeof(GraftAttrInfo), GRAFT_ATTR_STRING, 0, 0, string.data(), string.size()});
}

GraftAttr Interner::intern(GraftAttrInfo attr) {
  attr = normalized(attr);
  std::vector<GraftAttr> entries;
  if (attr.kind == GRAFT_ATTR_DICT) {
    entries = sorted_entries(attr);
    attr.data = entries.data();
  }
  const auto bits = std::bit_cast<uint64_t>(attr.real);
  const uint64_t hash =
      mix(attr.count == 0 ? 0 : hash_bytes(attr.data, byte_size(attr)), attr.kind, attr.integer, bits);
  const auto equal = [&](const GraftAttrInfo& other) {
    return other.kind == attr.kind && other.integer == attr.integer && std::bit_cast<uint64_t>(other.real) == bits &&
           other.count == attr.count && same_bytes(other.data, attr.data, byte_size(attr));
  };
  const uint32_t next = attrs_.records.size();
  const GraftAttr id{attrs_.find_or_add(hash, equal, [&] { return store(attr); })};
  if (id.id != next && attr.release != nullptr) attr.release(attr.owner);
  if (id.id == next && attr.kind == GRAFT_ATTR_BYTES && attr.count >= k_large_blob) large_blobs_.push_back(id);
  return id;
}

std::vector<GraftAttr> Interner::sorted_entries(const GraftAttrInfo& dict) const {
  if (dict.count % 2 != 0) broken_contract("a dict has a key without a value");
  std::vector<std::pair<GraftAttr, GraftAttr>> pairs;
  for (size_t i = 0; i < dict.count; i += 2) pairs.emplace_back(item_ids(dict)[i], item_ids(dict)[i + 1]);
  std::sort(pairs.begin(), pairs.end(), [&](auto a, auto b) { return string(a.first) < string(b.first); });
  std::vector<GraftAttr> flat;
  for (const auto& [key, value] : pairs) {
    expect(key, GRAFT_ATTR_STRING);
    if (!flat.empty() && flat[flat.size() - 2].id == key.id) refuse(text("the key '", string(key), "' appears twice"));
    flat.insert(flat.end(), {key, value});
  }
  return flat;
}

Interner::Measured<GraftAttrInfo> Interner::store(const GraftAttrInfo& attr) {
  Measured<GraftAttrInfo> record{attr};
  if (attr.kind == GRAFT_ATTR_TYPE) get(GraftType{static_cast<uint32_t>(attr.integer)});
  if (has_items(attr)) {
    for (const GraftAttr item : item_ids(attr)) {
      record.depth = std::max(record.depth, attrs_.at(item.id, "attribute").depth + 1);
    }
    if (record.depth > k_max_nesting) refuse(text("an attribute is nested more than ", k_max_nesting, " deep"));
    record.data = arena_.copy(item_ids(attr).data(), attr.count);
  } else if (attr.kind == GRAFT_ATTR_STRING) {
    char* characters = arena_.allocate<char>(attr.count + 1);
    *std::copy_n(static_cast<const char*>(attr.data), attr.count, characters) = '\0';
    record.data = characters;
  } else if (attr.kind == GRAFT_ATTR_BYTES && attr.release == nullptr) {
    record.owner = ::operator new(attr.count, k_blob_alignment);
    record.release = [](void* owner) { ::operator delete(owner, k_blob_alignment); };
    if (attr.count != 0) std::memcpy(record.owner, attr.data, attr.count);
    record.data = record.owner;
  }
  return record;
}

void Interner::drop_blobs(const std::vector<GraftAttr>& unused) {
  for (const GraftAttr id : unused) {
    GraftAttrInfo& blob = attrs_.records[id.id];
    blob.release(blob.owner);
    blob = {sizeof blob, GRAFT_ATTR_BOOL, -1};  // Equal to nothing that can be interned.
  }
  std::erase_if(large_blobs_, [&](GraftAttr id) { return get(id).kind != GRAFT_ATTR_BYTES; });
}

// Types

GraftType Interner::intern(GraftTypeInfo type) {
  if ((type.rank != 0 && type.dims == nullptr) || (type.child_count != 0 && type.children == nullptr)) {
    broken_contract("a type has a count but no data");
  }
  std::vector<GraftType> members;
  if (type.kind == GRAFT_KIND_UNION) {
    members = sorted_members(type);
    type.children = members.data();
  }
  uint64_t hash = std::apply([](auto... words) { return mix(0, words...); }, header_of(type));
  for (const int64_t dim : std::span(type.dims, type.rank)) hash = mix(hash, dim);
  for (const GraftType child : std::span(type.children, type.child_count)) hash = mix(hash, child.id);
  const auto equal = [&](const GraftTypeInfo& other) {
    return header_of(other) == header_of(type) && same_bytes(other.dims, type.dims, type.rank * sizeof(int64_t)) &&
           same_bytes(other.children, type.children, type.child_count * sizeof(GraftType));
  };
  return {types_.find_or_add(hash, equal, [&] { return store(type); })};
}

/// The order depends on what the members look like from outside, so it survives printing and parsing.
std::vector<GraftType> Interner::sorted_members(const GraftTypeInfo& type) const {
  const auto outside = [&](GraftType id) {
    const GraftTypeInfo& member = get(id);
    if (is_one_of(member.kind, {GRAFT_KIND_UNION, GRAFT_KIND_NEVER, GRAFT_KIND_ANY})) {
      refuse("a union cannot hold a union, `never` or `any`");
    }
    std::vector<std::string_view> names{string(member.name)};
    if (member.fields.id != 0) {
      for (const GraftAttr field : item_ids(get(member.fields))) names.push_back(string(field));
    }
    return std::tuple(member.kind, member.dtype, member.kind == GRAFT_KIND_TENSOR ? member.rank : 0, member.function.id,
                      member.child_count, names);
  };
  std::vector<std::pair<decltype(outside({})), uint32_t>> keyed;
  for (const GraftType member : std::span(type.children, type.child_count))
    keyed.emplace_back(outside(member), member.id);
  std::sort(keyed.begin(), keyed.end());
  std::vector<GraftType> members;
  for (size_t i = 0; i < keyed.size(); ++i) {
    if (i > 0 && keyed[i].first == keyed[i - 1].first) refuse("two members of a union look alike from outside");
    members.push_back({keyed[i].second});
  }
  return members;
}

void Interner::validate(const GraftTypeInfo& type) const {
  const auto require = [](bool holds, const char* rule) {
    if (!holds) refuse(text("invalid type: ", rule));
  };
  const bool scalar = is_one_of(type.kind, {GRAFT_KIND_NUMBER, GRAFT_KIND_SCALAR});
  const bool tensor = type.kind == GRAFT_KIND_TENSOR;
  require(type.kind <= GRAFT_KIND_OPAQUE, "unknown kind");
  require(scalar || tensor || type.kind == GRAFT_KIND_DTYPE ? size_of(static_cast<DType>(type.dtype)) != 0
                                                            : type.dtype == 0,
          "wrong element type");
  require(type.kind != GRAFT_KIND_NUMBER || is_one_of(type.dtype, {GRAFT_BOOL, GRAFT_I64, GRAFT_F64}),
          "a plain number is a bool, an i64 or an f64");
  if (type.rank > GRAFT_MAX_RANK)
    refuse(text("a tensor has ", type.rank, " dimensions; the limit is ", GRAFT_MAX_RANK));
  require(tensor || type.rank == 0 || (scalar && type.rank == 1 && type.dims[0] < GRAFT_UNKNOWN_DIM),
          "only a tensor has dimensions");
  for (const int64_t dim : std::span(type.dims, type.rank)) {
    const auto symbol = static_cast<uint64_t>(-1 - dim);
    require(dim >= GRAFT_UNKNOWN_DIM || (symbol < attrs_.records.size() &&
                                         get(GraftAttr{static_cast<uint32_t>(symbol)}).kind == GRAFT_ATTR_STRING),
            "a dimension is negative");
  }
  if (is_one_of(type.kind, {GRAFT_KIND_LIST, GRAFT_KIND_REF})) {
    require(type.child_count == 1, "a list or reference has one child");
  } else if (type.kind == GRAFT_KIND_UNION) {
    require(type.child_count >= 2, "a union has at least two members");
  } else {
    require(type.child_count == 0 || is_one_of(type.kind, {GRAFT_KIND_TUPLE, GRAFT_KIND_FUNCTION}),
            "unexpected children");
  }
  require((type.kind == GRAFT_KIND_FUNCTION) == (type.function.id != 0), "a function type names a function");
  expect(type.name, GRAFT_ATTR_STRING);
  expect(type.fields, GRAFT_ATTR_LIST);
  if (type.fields.id != 0) {
    require(get(type.fields).count == type.child_count, "a record has one field for each item");
    for (const GraftAttr field : item_ids(get(type.fields))) expect(field, GRAFT_ATTR_STRING);
  }
  if (type.value.id != 0) validate_value(type);
}

void Interner::validate_value(const GraftTypeInfo& type) const {
  const GraftAttrInfo& value = get(type.value);
  const auto dtype = static_cast<DType>(type.dtype);
  bool fits = type.kind == GRAFT_KIND_STRING && value.kind == GRAFT_ATTR_STRING;
  if (is_one_of(type.kind, {GRAFT_KIND_NUMBER, GRAFT_KIND_SCALAR})) {
    const uint32_t wanted = is_float(dtype)     ? GRAFT_ATTR_REAL
                            : is_integer(dtype) ? GRAFT_ATTR_INTEGER
                                                : GRAFT_ATTR_BOOL;
    fits = value.kind == wanted && type.rank == 0;
  } else if (type.kind == GRAFT_KIND_TENSOR) {
    size_t size = size_of(dtype);
    fits = value.kind == GRAFT_ATTR_BYTES && (type.flags & GRAFT_TYPE_MUTABLE) == 0;
    for (const int64_t dim : std::span(type.dims, type.rank)) {
      fits = fits && dim >= 0 && !__builtin_mul_overflow(size, dim, &size);
    }
    fits = fits && size == value.count;
  }
  if (!fits) refuse("invalid type: its known value does not fit it");
}

Interner::Measured<GraftTypeInfo> Interner::store(const GraftTypeInfo& type) {
  validate(type);
  Measured<GraftTypeInfo> record{type};
  bool known = type.value.id != 0 || is_one_of(type.kind, {GRAFT_KIND_NONE, GRAFT_KIND_DTYPE});
  if (is_one_of(type.kind, {GRAFT_KIND_TUPLE, GRAFT_KIND_FUNCTION})) known = (type.flags & GRAFT_TYPE_MUTABLE) == 0;
  for (const GraftType id : std::span(type.children, type.child_count)) {
    const auto& child = types_.at(id.id, "type");
    known = known && (child.flags & GRAFT_TYPE_KNOWN) != 0;
    record.depth = std::max(record.depth, child.depth + 1);
    record.weight += child.weight;
    if (record.depth > k_max_nesting || record.weight > k_max_type_size) {
      refuse(text("the type of this value keeps growing: it is nested more than ", k_max_nesting,
                  " deep or has more than ", k_max_type_size, " parts"),
             "keep such data in a list instead of wrapping a tuple, closure or object in another again and again");
    }
  }
  record.flags = (type.flags & ~uint32_t{GRAFT_TYPE_DERIVED}) | (known ? GRAFT_TYPE_KNOWN : 0);
  record.dims = arena_.copy(type.dims, type.rank);
  record.children = arena_.copy(type.children, type.child_count);
  return record;
}

// Locations

GraftLocation Interner::intern(const GraftLocationInfo& location) {
  const auto key = [](const GraftLocationInfo& l) { return std::tuple(l.file.id, l.line, l.column, l.label.id); };
  expect(location.file, GRAFT_ATTR_STRING);
  expect(location.label, GRAFT_ATTR_STRING);
  const uint64_t hash = std::apply([](auto... words) { return mix(0, words...); }, key(location));
  return {locations_.find_or_add(
      hash, [&](const GraftLocationInfo& other) { return key(other) == key(location); }, [&] { return location; })};
}

}  // namespace graft::host
