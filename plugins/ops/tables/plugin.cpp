// The hash tables behind Python's dicts and sets. graft/ops/tables.hpp says how a table is made up.
#include <graft/backend.hpp>
#include <graft/ops/tables.hpp>
#include <graft/records.hpp>
#include <graft/short_kernel.hpp>
#include <numeric>
#include <optional>

#include "index.hpp"
#include "plain_values.hpp"

namespace graft::tables {
namespace {

constexpr const char* k_index = TableOutline::k_type;

/// What an operand or a result is. `Items` may also be a list that is never changed.
enum class Role : uint8_t { Index, List, Items, Container, Int, Bool, Value, None };

bool fits(Role role, Type type) {
  if (type.is(Kind::Union)) {
    return std::ranges::all_of(type.alternatives(), [&](Type member) { return fits(role, member); });
  }
  switch (role) {
    case Role::Index: return type.is(Kind::Opaque) && type.name() == k_index;
    case Role::List: return type.is(Kind::List);
    case Role::Items: return type.is(Kind::List) || is_record(type, records::fixed_list);
    case Role::Container: return type.is(Kind::List) || type.is(Kind::Ref) || type.is_tensor();
    case Role::Int:
    case Role::Bool: return type.is_numeric() && type.rank() == 0 && !is_float(type.dtype());
    default: return true;
  }
}

Type type_of(Module module, Role role) {
  switch (role) {
    case Role::Index: return module.opaque_type(k_index);
    case Role::List: return module.list_type(module.int_type());
    case Role::Int: return module.int_type();
    case Role::Bool: return module.bool_type();
    default: return module.none_type();
  }
}

Index& index_of(const Launch& launch, size_t input = 0) {
  return *static_cast<Index*>(opaque_of(launch.input(input)).data);
}

[[gnu::always_inline]] inline int64_t find_plain(const Launch& launch, int64_t hash) {
  const std::span<const GraftValue> keys = elements_of(launch.input(1));
  return index_of(launch).find(hash, [&](int32_t position) {
    const auto place = static_cast<size_t>(position);
    return place < keys.size() && are_equal(keys[place], launch.input(2));
  });
}

int64_t add_plain(const Launch& launch) {
  const int64_t hash = hash_of(launch.input(2));
  const int64_t position = find_plain(launch, hash);
  if (position == Index::k_absent) index_of(launch).insert(hash);
  return position;
}

int64_t next_candidate(const Launch& launch) {
  const int64_t previous = word_of(launch, 2);
  bool is_past = previous == Index::k_absent;
  return index_of(launch).find(
      word_of(launch, 1), [&](int32_t position) { return std::exchange(is_past, is_past || position == previous); });
}

/// Inputs 0 and 1 are one table, and 2 and 3 another.
[[gnu::always_inline]] inline bool is_in_other(const Launch& launch, int64_t position) {
  if (!index_of(launch, 2).may_have(index_of(launch).hash_at(position))) return false;
  const std::span<const GraftValue> keys = elements_of(launch.input(1)), others = elements_of(launch.input(3));
  const auto place = static_cast<size_t>(position);
  return place < keys.size() && index_of(launch, 2).find(
                                    index_of(launch).hash_at(position),
                                    [&](int32_t other) {
                                      return static_cast<size_t>(other) < others.size() &&
                                             are_equal(others[static_cast<size_t>(other)], keys[place]);
                                    }) != Index::k_absent;
}

bool is_within(const Launch& launch) {
  const Index& index = index_of(launch);
  return index.size() <= index_of(launch, 2).size() && index.may_lie_within(index_of(launch, 2)) &&
         index.all_positions(false, [&](int64_t position) { return is_in_other(launch, position); });
}

bool is_small_word(const GraftValue& key) { return is_whole(key) && static_cast<uint64_t>(key.as.integer) < 64; }

/// A bit for each key, if all are ints from 0 to 63. A search then takes no branch that is hard to predict.
std::optional<uint64_t> bits_of_small_words(std::span<const GraftValue> keys) {
  uint64_t bits = 0;
  for (const GraftValue& key : keys) {
    if (!is_small_word(key)) return std::nullopt;
    bits |= uint64_t{1} << key.as.integer;
  }
  return bits;
}

GraftValue select_positions(const Launch& launch) {
  const bool wanted = word_of(launch, 4) != 0;
  const GraftValue positions = launch.new_list(static_cast<size_t>(index_of(launch).size()));
  int64_t count = 0;
  GraftValue* const found = items_of(positions).items;
  const std::span<const GraftValue> keys = elements_of(launch.input(1));
  const std::optional<uint64_t> others = bits_of_small_words(elements_of(launch.input(3)));
  index_of(launch).all_positions(true, [&](int64_t position) {
    const auto place = static_cast<size_t>(position);
    const bool is_there = others && place < keys.size() && is_small_word(keys[place])
                              ? (*others >> keys[place].as.integer & 1U) != 0
                              : is_in_other(launch, position);
    found[count] = int_value(position);
    count += is_there == wanted ? 1 : 0;
    return true;
  });
  items_of(positions).count = count;
  return positions;
}

int64_t find_extreme(const Launch& launch) {
  const std::span<const GraftValue> keys = elements_of(launch.input(1));
  // Flipping all bits reverses the order.
  const int64_t flip = word_of(launch, 2) != 0 ? -1 : 0;
  int64_t best = Index::k_absent, least = INT64_MAX;
  const bool are_words = index_of(launch).all_positions(false, [&](int64_t position) {
    const auto place = static_cast<size_t>(position);
    if (place >= keys.size() || !is_whole(keys[place])) return false;
    const int64_t rank = keys[place].as.integer ^ flip;
    best = rank <= least ? position : best;
    least = std::min(least, rank);
    return true;
  });
  return are_words ? best : Index::k_absent;
}

void enter_positions(const Launch& launch) {
  const Index& source = index_of(launch, 1);
  index_of(launch).expect(elements_of(launch.input(2)).size());
  for (const GraftValue& position : elements_of(launch.input(2)))
    index_of(launch).insert(source.checked_hash_at(position.as.integer));
}

GraftValue sort_positions(const Launch& launch) {
  const std::span<const GraftValue> keys = elements_of(launch.input(0));
  std::vector<uint32_t> order(keys.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&, is_reversed = word_of(launch, 1) != 0](uint32_t a, uint32_t b) {
    launch.poll();
    return is_reversed ? is_less(keys[b], keys[a]) : is_less(keys[a], keys[b]);
  });
  const GraftValue positions = launch.new_list(keys.size());
  std::ranges::transform(order, elements_of(positions).begin(), int_value);
  return positions;
}

class Definitions {
 public:
  explicit Definitions(const Plugin& plugin) : reference_(plugin, "reference") {}

  /// `compute` is a lambda that captures nothing. It takes the launch, and returns an int, a bool, a value or nothing.
  /// The last role repeats.
  template <class Compute>
  void add(const OpDeclaration& op, Effects effects, std::vector<Role> operands, Role result,
           Compute /*compute*/) const {
    declare(op, effects, std::move(operands), result);
    const GraftKernelDefinition kernel{
        .size = sizeof kernel, .backend = "reference", .operation = op.c_str(), .launch = launch_one<Compute>};
    Plugin::check(reference_.plugin().raw()->add_kernel(reference_.plugin().raw(), &kernel));
  }

  template <class Prepare>
  void add_prepared(const OpDeclaration& op, Effects effects, std::vector<Role> operands, Role result,
                    Prepare prepare) const {
    declare(op, effects, std::move(operands), result);
    reference_.add_kernel({.operation = op, .prepare = [prepare](const Application& application) -> Kernel {
                             return [compute = prepare(application)](Launch& launch) { run(launch, compute); };
                           }});
  }

 private:
  void declare(const OpDeclaration& op, Effects effects, std::vector<Role> operands, Role result) const {
    const auto infer = [operands, result](Application& application) {
      for (size_t i = 0; i < application.operands.size(); ++i) {
        if (!fits(operands[std::min(i, operands.size() - 1)], application.operand(i)))
          type_error(text("'", application.op.name(), "' cannot take ", application.operand(i)));
      }
      return type_of(application.module(), result);
    };
    // A snapshot of a tensor would have another address.
    const bool takes_container = !operands.empty() && operands[0] == Role::Container;
    const uint32_t flags = takes_container ? GRAFT_OP_ACCEPTS_UNIONS | GRAFT_OP_IN_PLACE_READ : GRAFT_OP_ACCEPTS_UNIONS;
    reference_.plugin().add_op(op, {.flags = flags, .effects = effects, .infer = infer});
  }

  template <class Compute>
  static GraftStatus launch_one(GraftLaunch* raw) {
    return launch_short_kernel(raw, [](Launch& launch) { run(launch, Compute()); });
  }

  template <class Compute>
  static void run(Launch& launch, const Compute& compute) {
    using Result = decltype(compute(launch));
    if constexpr (std::is_void_v<Result>) {
      compute(launch);
      launch.set_result(none_value());
    } else if constexpr (std::is_same_v<Result, bool>) {
      launch.set_result(bool_value(compute(launch)));
    } else if constexpr (std::is_integral_v<Result>) {
      launch.set_result(int_value(compute(launch)));
    } else {
      launch.set_result(compute(launch));
    }
  }

  Backend reference_;
};

template <auto Compute>
constexpr auto k_calls = [](Launch& launch) { return Compute(launch); };

constexpr Effects k_looks = effect::read | effect::fail;
constexpr Effects k_changes = effect::read | effect::write;

void add_plain_values(const Definitions& all) {
  all.add(ops::plain_hash, effect::fail, {Role::Value}, Role::Int,
          [](Launch& launch) { return hash_of(launch.input(0)); });
  all.add_prepared(ops::combine_hashes, effect::read, {Role::Items}, Role::Int, [](const Application& application) {
    return [combine = ops::combine_hashes.unordered(application) ? hash_of_frozenset : hash_of_tuple](Launch& launch) {
      return combine(elements_of(launch.input(0)));
    };
  });
  all.add(ops::address_of, {}, {Role::Container}, Role::Int, [](Launch& launch) {
    return static_cast<int64_t>(reinterpret_cast<uintptr_t>(launch.input(0).as.object) / sizeof(GraftValue));
  });
  all.add(ops::sorted_positions, k_looks | effect::allocate, {Role::Items, Role::Bool}, Role::List,
          k_calls<sort_positions>);
}

void add_keys(const Definitions& all) {
  all.add_prepared(ops::table_new, effect::allocate, {}, Role::Index, [](const Application& application) {
    return [is_set = ops::table_new.order(application) == "set"](Launch& launch) {
      const auto destroy = [](void* index) { delete static_cast<Index*>(index); };
      GraftOpaque* made = launch.runtime().opaque_create(launch.context(), k_index, new Index(is_set), destroy);
      return object_value(GRAFT_KIND_OPAQUE, &Launch::checked(made)->object);
    };
  });
  all.add(ops::table_find, k_looks, {Role::Index, Role::List, Role::Value}, Role::Int,
          [](Launch& launch) { return find_plain(launch, hash_of(launch.input(2))); });
  all.add(ops::table_add, k_changes | effect::fail, {Role::Index, Role::List, Role::Value}, Role::Int,
          k_calls<add_plain>);
  all.add(ops::table_candidate, effect::read, {Role::Index, Role::Int}, Role::Int, k_calls<next_candidate>);
  all.add(ops::table_insert, k_changes | effect::fail, {Role::Index, Role::Int}, Role::None,
          [](Launch& launch) { index_of(launch).insert(word_of(launch, 1)); });
  all.add(ops::table_remove, k_changes | effect::fail, {Role::Index, Role::Int, Role::List}, Role::None,
          [](Launch& launch) {
            index_of(launch).remove(launch.context(), word_of(launch, 1), launch.inputs().subspan(2));
          });
}

void add_whole_tables(const Definitions& all) {
  all.add(ops::table_size, effect::read, {Role::Index}, Role::Int,
          [](Launch& launch) { return index_of(launch).size(); });
  all.add(ops::table_stamp, effect::read, {Role::Index}, Role::Int,
          [](Launch& launch) { return index_of(launch).current_stamp(); });
  all.add(ops::table_step, k_looks, {Role::Index, Role::Int}, Role::Int, [](Launch& launch) {
    return index_of(launch).step(word_of(launch, 1), word_of(launch, 2), word_of(launch, 3) < 0);
  });
  all.add(ops::table_position, effect::read, {Role::Index, Role::Int}, Role::Int,
          [](Launch& launch) { return index_of(launch).position_at(word_of(launch, 1)); });
  all.add(ops::table_select, k_looks | effect::allocate, {Role::Index, Role::List, Role::Index, Role::List, Role::Bool},
          Role::List, k_calls<select_positions>);
  all.add(ops::table_enter, k_changes | effect::fail, {Role::Index, Role::Index, Role::List}, Role::None,
          k_calls<enter_positions>);
  all.add(ops::table_within, k_looks, {Role::Index, Role::List, Role::Index, Role::List}, Role::Bool,
          k_calls<is_within>);
  all.add(ops::table_extreme, effect::read, {Role::Index, Role::List, Role::Bool}, Role::Int, k_calls<find_extreme>);
  all.add(ops::table_choose, k_changes, {Role::Index}, Role::Int,
          [](Launch& launch) { return index_of(launch).choose(); });
  all.add(ops::table_clear, k_changes, {Role::Index}, Role::None, [](Launch& launch) { index_of(launch).clear(); });
  all.add(ops::table_reserve, k_changes, {Role::Index, Role::Int}, Role::None, [](Launch& launch) {
    index_of(launch).reserve(static_cast<size_t>(std::clamp<int64_t>(word_of(launch, 1), 0, INT32_MAX)));
  });
  all.add(ops::table_adopt, k_changes, {Role::Index}, Role::Bool,
          [](Launch& launch) { return index_of(launch).adopt(index_of(launch, 1)); });
  all.add(ops::table_assign, k_changes, {Role::Index}, Role::None,
          [](Launch& launch) { index_of(launch).assign(index_of(launch, 1)); });
  all.add(ops::table_arrange, k_changes, {Role::Index, Role::Items}, Role::None,
          [](Launch& launch) { index_of(launch).arrange(elements_of(launch.input(1))); });
  all.add(ops::table_tidy, k_changes, {Role::Index}, Role::None, [](Launch& launch) { index_of(launch).tidy(); });
}

}  // namespace
}  // namespace graft::tables

GRAFT_PLUGIN("table_ops", "1.0.0", plugin) {
  const graft::tables::Definitions all(plugin);
  add_plain_values(all);
  add_keys(all);
  add_whole_tables(all);
}
