// Attributes and types. Both are immutable and interned, so == compares their contents.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "handle.hpp"

namespace graft {

class Attr;
class Function;
class Literal;
class Type;

using Dims = std::vector<int64_t>;
using Types = std::vector<Type>;

inline constexpr int64_t k_unknown_dim = GRAFT_UNKNOWN_DIM;
constexpr bool is_fixed(int64_t dim) { return dim >= 0; }
constexpr bool is_symbol(int64_t dim) { return dim < k_unknown_dim; }
/// Whether two dimensions are certain to be equal.
constexpr bool same_dim(int64_t a, int64_t b) { return a == b && a != k_unknown_dim; }

/// A bool, integer, real, string, bytes, type, list or dict. An absent attribute acts as an empty list or dict.
class Attr : public Handle<GraftAttr> {
 public:
  using Handle::Handle;

  const GraftAttrInfo& info() const { return record_in<GraftAttrInfo>(&GraftModule::attrs, "attribute"); }
  /// One of GRAFT_ATTR_*, or 0 if absent.
  uint32_t kind() const { return *this ? info().kind : 0; }

  // Each refuses an attribute of another kind. With a fallback, the attribute may be absent.
  bool boolean() const { return integer() != 0; }
  bool boolean(bool fallback) const { return *this ? boolean() : fallback; }
  int64_t integer() const { return kind() == GRAFT_ATTR_BOOL ? info().integer : as(GRAFT_ATTR_INTEGER).integer; }
  int64_t integer(int64_t fallback) const { return *this ? integer() : fallback; }
  double real() const { return kind() == GRAFT_ATTR_REAL ? info().real : static_cast<double>(integer()); }
  double real(double fallback) const { return *this ? real() : fallback; }
  std::string_view string(std::string_view fallback) const { return *this ? string() : fallback; }
  Type type() const;

  std::string_view string() const {
    const GraftAttrInfo& record = as(GRAFT_ATTR_STRING);
    return {static_cast<const char*>(record.data), record.count};
  }

  std::span<const std::byte> bytes() const {
    const GraftAttrInfo& record = as(GRAFT_ATTR_BYTES);
    return {static_cast<const std::byte*>(record.data), record.count};
  }

  /// An element type is stored as its name.
  DType dtype() const {
    const DType found = find_dtype(string());
    if (found == DType::Invalid) refuse(text("'", string(), "' is not an element type"));
    return found;
  }

  Range<Attr> items() const { return items_of(GRAFT_ATTR_LIST); }

  std::vector<int64_t> integers() const {
    std::vector<int64_t> values;
    for (const Attr item : items()) values.push_back(item.integer());
    return values;
  }

  std::vector<std::pair<std::string_view, Attr>> entries() const {
    std::vector<std::pair<std::string_view, Attr>> pairs;
    const Range<Attr> flat = items_of(GRAFT_ATTR_DICT);
    for (size_t i = 0; i < flat.size(); i += 2) pairs.emplace_back(flat[i].string(), flat[i + 1]);
    return pairs;
  }

  /// A dict's entry, or an absent attribute.
  Attr operator[](std::string_view key) const {
    const Range<Attr> flat = items_of(GRAFT_ATTR_DICT);
    for (size_t i = 0; i < flat.size(); i += 2) {
      if (flat[i].string() == key) return flat[i + 1];
    }
    return {module_, {}};
  }

  /// This dict with an entry set, or removed if the value is absent.
  Attr with(std::string_view key, const Literal& value) const;

 private:
  const GraftAttrInfo& as(uint32_t wanted) const {
    if (kind() != wanted) wrong_kind(wanted);
    return info();
  }

  [[noreturn, gnu::cold, gnu::noinline]] void wrong_kind(uint32_t wanted) const {
    constexpr std::array k_names = {"nothing", "a bool", "an integer", "a real", "a string",
                                    "bytes",   "a type", "a list",     "a dict"};
    refuse(text("expected an attribute that is ", k_names[wanted], ", got ", k_names[kind()]));
  }

  Range<Attr> items_of(uint32_t wanted) const {
    if (!*this) return {};
    const GraftAttrInfo& record = as(wanted);
    return {module_, static_cast<const GraftAttr*>(record.data), record.count};
  }
};

enum class Kind : uint32_t {
  Never = GRAFT_KIND_NEVER,
  None = GRAFT_KIND_NONE,
  Number = GRAFT_KIND_NUMBER,
  Scalar = GRAFT_KIND_SCALAR,
  DType = GRAFT_KIND_DTYPE,
  Token = GRAFT_KIND_TOKEN,
  Any = GRAFT_KIND_ANY,
  Union = GRAFT_KIND_UNION,
  String = GRAFT_KIND_STRING,
  Tensor = GRAFT_KIND_TENSOR,
  Tuple = GRAFT_KIND_TUPLE,
  List = GRAFT_KIND_LIST,
  Ref = GRAFT_KIND_REF,
  Function = GRAFT_KIND_FUNCTION,
  Opaque = GRAFT_KIND_OPAQUE,
};

class Type : public Handle<GraftType> {
 public:
  using Handle::Handle;

  const GraftTypeInfo& info() const { return record_in<GraftTypeInfo>(&GraftModule::types, "type"); }
  Kind kind() const { return static_cast<Kind>(info().kind); }
  bool is(Kind wanted) const { return kind() == wanted; }
  /// A Python number or a NumPy scalar.
  bool is_scalar() const { return is(Kind::Number) || is(Kind::Scalar); }
  bool is_tensor() const { return is(Kind::Tensor); }
  bool is_numeric() const { return is_scalar() || is_tensor(); }
  bool is_mutable() const { return (info().flags & GRAFT_TYPE_MUTABLE) != 0; }
  bool is_pinned() const { return (info().flags & GRAFT_TYPE_PINNED) != 0; }
  bool is_known() const { return (info().flags & GRAFT_TYPE_KNOWN) != 0; }

  DType dtype() const { return static_cast<DType>(info().dtype); }
  /// Numbers and scalars have rank 0.
  size_t rank() const { return dims().size(); }
  std::span<const int64_t> dims() const { return is_tensor() ? std::span(info().dims, info().rank) : NoDims(); }
  Dims shape() const { return {dims().begin(), dims().end()}; }

  /// A negative axis counts from the end.
  int64_t dim(int64_t axis) const {
    const auto count = static_cast<int64_t>(rank());
    if (axis < -count || axis >= count) refuse(graft::text("there is no axis ", axis, " in ", *this));
    return dims()[static_cast<size_t>(axis < 0 ? axis + count : axis)];
  }

  /// Nothing unless all dimensions are fixed and their product fits.
  std::optional<int64_t> element_count() const {
    int64_t count = 1;
    for (const int64_t size : dims()) {
      if (!is_fixed(size) || __builtin_mul_overflow(count, size, &count)) return std::nullopt;
    }
    return count;
  }

  Range<Type> children() const { return {module_, info().children, info().child_count}; }
  Type child(size_t index = 0) const { return children()[index]; }
  /// The members of a union; otherwise the type itself, or nothing for `never`.
  Types alternatives() const { return is(Kind::Union) || is(Kind::Never) ? children().to_vector() : Types{*this}; }
  std::string_view name() const { return Attr(module_, info().name).string(""); }
  Range<Attr> fields() const { return Attr(module_, info().fields).items(); }
  Function function() const;

  /// The known value of a number, scalar, string or tensor; absent otherwise.
  Attr value() const { return {module_, info().value}; }

  /// The known value of a bool or integer scalar.
  std::optional<int64_t> integer() const {
    return is_scalar() && !is_float(dtype()) && value() ? std::optional(value().integer()) : std::nullopt;
  }

  /// An integer read as a dimension: its value if known and not negative, its symbol, or unknown.
  int64_t as_dim() const {
    if (const auto known = integer()) return *known >= 0 ? *known : k_unknown_dim;
    return is_scalar() && info().rank == 1 ? info().dims[0] : k_unknown_dim;
  }

  /// A type that differs from this one as `edit(GraftTypeInfo&)` says.
  template <class Edit>
  Type edited(const Edit& edit) const {
    GraftTypeInfo record = info();
    edit(record);
    return detail::created<Type>(module_, api().type_intern(module_, &record));
  }

  Type with_value(Attr known) const {
    return edited([&](GraftTypeInfo& record) {
      record.value = known.raw();
      if (!is_tensor()) record.rank = 0;
      if (!known) record.flags &= ~uint32_t{GRAFT_TYPE_PINNED};
    });
  }

  /// Forgets the value, or the symbol, of this type but not of its children.
  Type without_value() const { return with_value({}); }

  Type with_dtype(DType element) const {
    return without_value().edited([&](GraftTypeInfo& record) { record.dtype = static_cast<uint32_t>(element); });
  }

  Type with_dims(std::span<const int64_t> sizes) const {
    return edited([&](GraftTypeInfo& record) {
      record.value = {};
      record.dims = sizes.data();
      record.rank = static_cast<uint32_t>(sizes.size());
    });
  }

  Type with_flag(uint32_t flag, bool set = true) const {
    return edited([&](GraftTypeInfo& record) { record.flags = set ? record.flags | flag : record.flags & ~flag; });
  }

  Type with_children(const Types& types) const {
    const auto ids = detail::raw_ids(types);
    return edited([&](GraftTypeInfo& record) {
      record.children = ids.data();
      record.child_count = static_cast<uint32_t>(ids.size());
    });
  }

  /// As in the text form, with long values cut short.
  std::string_view text() const { return detail::created<Attr>(module_, api().type_print(module_, id_)).string(); }

 private:
  using NoDims = std::span<const int64_t>;
};

inline Type Attr::type() const { return {module_, {static_cast<uint32_t>(as(GRAFT_ATTR_TYPE).integer)}}; }

/// A C++ value that becomes an attribute, so that a dict can be written {{"axis", 1}, {"kind", "sum"}}.
class Literal {
 public:
  Literal(Attr attr) : attr_(attr) {}
  Literal(bool value) : kind_(GRAFT_ATTR_BOOL), integer_(value ? 1 : 0) {}
  Literal(std::integral auto value) : kind_(GRAFT_ATTR_INTEGER), integer_(static_cast<int64_t>(value)) {}
  Literal(double value) : kind_(GRAFT_ATTR_REAL), real_(value) {}
  Literal(std::string_view value) : kind_(GRAFT_ATTR_STRING), string_(value) {}
  Literal(const char* value) : Literal(std::string_view(value)) {}
  Literal(const std::string& value) : Literal(std::string_view(value)) {}
  Literal(DType value) : Literal(name_of(value)) {}
  Literal(Type value) : kind_(GRAFT_ATTR_TYPE), integer_(value.id()) {}
  Literal(const std::vector<int64_t>& values) : kind_(GRAFT_ATTR_LIST), integers_(values) {}

  Attr intern(GraftModule* module) const {
    if (kind_ == 0) return {module, attr_.raw()};
    GraftAttrInfo record{sizeof record, kind_, integer_, real_, string_.data(), string_.size()};
    std::vector<GraftAttr> items;
    if (kind_ == GRAFT_ATTR_LIST) {
      for (const int64_t value : integers_) items.push_back(Literal(value).intern(module).raw());
      record.data = items.data();
      record.count = items.size();
    }
    return detail::created<Attr>(module, module->api->attr_intern(module, &record));
  }

 private:
  uint32_t kind_ = 0;
  Attr attr_;
  int64_t integer_ = 0;
  double real_ = 0;
  std::string string_;
  std::vector<int64_t> integers_;
};

/// The entries of a dict to be made. Absent values are left out.
using Entries = std::vector<std::pair<std::string_view, Literal>>;

}  // namespace graft
