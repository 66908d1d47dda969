// Sequences and iterators. An iterator is a value, and py.next gives the one that follows it.
#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <graft/ops/text.hpp>

#include "builtin_kinds.hpp"

namespace graft::python {
namespace {

/// (sequence, position). A pinned position unrolls the loop.
constexpr RecordKind k_forward("iterator forward"), k_backward("iterator backward");
/// (iterator, count, start)
constexpr RecordKind k_enumerate("iterator enumerate");
/// (iterators...). The first kind covers the second.
constexpr RecordKind k_zip("iterator zip"), k_strict_zip("iterator zip strict");
/// (iterator of tuples, function)
constexpr RecordKind k_map("iterator map");
/// (cell of an iterator), for one that the program may hold on to.
constexpr RecordKind k_shared("iterator shared");
/// See library/builtins_generators.py. Asking whether it has another element makes that element.
constexpr RecordKind k_generator("iterator generator");

/// Longer tuples and lists whose elements are alike are not unrolled. Strings often are keys, which should stay known.
constexpr size_t k_unroll_alike = 8;
constexpr size_t k_unroll_strings = 64;
/// In a longer table, rows count as alike even if some have an int where others have a float.
constexpr size_t k_unroll_mixed_numbers = 32;

Nodes characters(const Builder& builder, std::string_view string) {
  Nodes items;
  for (size_t start = 0, end = 1; start < string.size(); start = end++) {
    while (end < string.size() && (static_cast<unsigned char>(string[end]) & 0xC0U) == 0x80U) ++end;
    items.push_back(builder.string(string.substr(start, end - start)));
  }
  return items;
}

Node key_tuple(const Builder& builder, Type dict) {
  Nodes keys;
  for (const std::string_view key : field_names(dict)) keys.push_back(builder.string(key));
  return builder.tuple(keys);
}

/// The application may pass the keys of a dict in any order, unless the program would then see the wrong one.
void note_order_is_seen(Type dict) {
  const Module module = dict.module();
  const Attr keys(module.raw(), dict.info().fields);
  const auto is_among = [&](const auto& lists) { return std::ranges::count(lists, keys) != 0; };
  std::vector<Attr> ordered = module.attr("ordered_keys").items().to_vector();
  if (!is_among(module.attr("passed_keys").items()) || is_among(ordered)) return;
  ordered.push_back(keys);
  module.set_attr("ordered_keys", module.list(ordered));
}

Type outline(Type type) {
  if (type.is_tensor() || type.is(Kind::List) || type.is(Kind::Ref)) return type;
  return type.children().empty() ? type.without_value() : map_children(type, outline);
}

Type with_floats(Type type) {
  return type.is(Kind::Number) ? type.module().float_type() : map_children(type, with_floats);
}

bool unrolls_by_itself(Type sequence) {
  if (is_dict(sequence) || is_record(sequence, records::view)) return true;
  if (!is_tuple(sequence) && !is_fixed_list(sequence)) return false;
  const Range<Type> items = sequence.children();
  if (items.size() <= k_unroll_alike) return true;
  if (items.size() <= k_unroll_strings && contains(items[0], [](Type t) { return t.is(Kind::String); })) return true;
  const auto is_numeric_or_alike = [&, first = outline(items[0])](Type item) {
    return outline(item) == first || (item.is_scalar() && first.is_scalar()) ||
           (items.size() > k_unroll_mixed_numbers && with_floats(outline(item)) == with_floats(first));
  };
  return !std::all_of(items.begin(), items.end(), is_numeric_or_alike);
}

bool is_positional(Type iterator) { return is_record(iterator, k_forward) || is_record(iterator, k_backward); }

/// The iterators inside one.
Types inner_iterators(Type iterator) {
  if (is_record(iterator, k_zip)) return iterator.children();
  return is_record(iterator, k_enumerate) || is_record(iterator, k_map) ? Types{iterator.child()} : Types{};
}

bool is_unrolled(Type iterator) {
  if (is_positional(iterator)) return iterator.child(1).is_pinned();
  const Types inner = inner_iterators(iterator);
  return std::any_of(inner.begin(), inner.end(), is_unrolled);
}

/// Whether stepping it changes something or runs code of the program.
bool steps_with_effects(Type iterator) {
  const Types inner = inner_iterators(iterator);
  return is_record(iterator, k_shared, k_map, k_generator) ||
         std::any_of(inner.begin(), inner.end(), steps_with_effects);
}

Node pinned(const Builder& builder, int64_t position) {
  return builder.constant(builder.integer(position).type().with_flag(GRAFT_TYPE_PINNED));
}

/// The iterator with its positions pinned where the loop should be unrolled.
Node unrolled(const Builder& builder, Node iterator, int64_t limit) {
  Nodes parts = items_of(builder, iterator);
  if (is_positional(iterator.type())) {
    const auto position = parts[1].type().integer();
    const bool is_wanted = unrolls_by_itself(parts[0].type());
    if (!position || (!is_wanted && limit == 0) || is_open_tuple(parts[0].type())) return iterator;
    const auto length = turns_of(builder, parts[0]).type().integer();
    if (!length || (!is_wanted && *length > limit)) return iterator;
    parts[1] = pinned(builder, *position);
  }
  for (size_t index = 0; index < inner_iterators(iterator.type()).size(); ++index) {
    parts[index] = unrolled(builder, parts[index], limit);
  }
  return make_record(builder, iterator.type().name(), parts);
}

Node make_iterator(const Expansion& at) {
  const Node value = at.operand(0);
  const int64_t limit = at.attr("unroll").integer(0);
  if (is_record(value.type(), k_iterator)) return unrolled(at, value, limit);
  if (const Node own = call_special(at, value, "__iter__"))
    return at.untyped(ops::py::iter, {call_builtin(at, "_as_iterator", {own})}, {{"unroll", limit}});
  if (is_record(value.type(), records::object) && find_class_member(at, value, "__getitem__")) {
    return call_builtin(at, "_subscripts", {value});
  }
  if (!is_sequence(value.type())) reject(value.type(), text("'", describe(value.type()), "' object is not iterable"));
  return unrolled(at, make_record(at, k_forward, {value, at.integer(0)}), limit);
}

Node make_reversed(const Expansion& at) {
  if (const Node own = call_special(at, at.operand(0), "__reversed__")) return at.untyped(ops::py::iter, {own});
  if (find_class_member(at, at.operand(0), "__len__") && find_class_member(at, at.operand(0), "__getitem__"))
    return call_builtin(at, "_reversed_by_index", at.operands());
  if (!is_sequence(at.type(0))) reject(at.type(0), text("'", describe(at.type(0)), "' object is not reversible"));
  const Node last = at.apply(ops::subtract, {length_of(at, at.operand(0)), at.integer(1)});
  return make_record(at, k_backward, {at.operand(0), last});
}

Node make_zip(const Expansion& at) {
  // zip takes from one iterator before it knows whether the next has run out.
  if (at.operands().size() > 1 && std::any_of(at.operands().begin(), at.operands().end(),
                                              [](Node iterator) { return steps_with_effects(iterator.type()); })) {
    return call_builtin(at, "_zip_in_turns", {at.tuple(at.operands()), at.boolean(ops::py::zip.strict(at))});
  }
  return make_record(at, at.attr("strict").boolean(false) ? k_strict_zip : k_zip, at.operands());
}

Node has_next(const Builder& builder, Node iterator) {
  const Type type = iterator.type();
  if (!is_record(type, k_iterator)) reject(type, text("'", describe(type), "' object is not an iterator"));
  if (is_builtin(type)) return call_builtin_special(builder, iterator, "__has_next__", {});
  const Nodes parts = items_of(builder, iterator);
  if (is_record(type, k_generator)) return call_builtin(builder, "_advance", {iterator});
  if (is_record(type, k_shared)) return builder.untyped(ops::py::has_next, {builder.untyped(ops::load, {parts[0]})});
  Nodes conditions;
  if (is_positional(type)) {
    const bool is_backward = is_record(type, k_backward);
    if (is_backward) conditions.push_back(builder.apply(ops::greater_equal, {parts[1], builder.integer(0)}));
    // A list may shrink while a loop runs over it.
    if (!is_backward || parts[0].type().is(Kind::List)) {
      conditions.push_back(builder.apply(ops::less, {parts[1], turns_of(builder, parts[0])}));
    }
  }
  for (size_t index = 0; index < inner_iterators(type).size(); ++index)
    conditions.push_back(has_next(builder, parts[index]));
  for (size_t index = 1; is_record(type, k_strict_zip) && index < conditions.size(); ++index) {
    builder.untyped(ops::check, {conditions[0], builder.apply(ops::equal, {conditions[0], conditions[index]})},
                    {{"error", "ValueError"}, {"message", "zip() arguments have different lengths"}});
  }
  Node all;
  for (const Node condition : conditions) {
    const auto known = condition.type().integer();
    if (known == 0) return condition;
    if (!known) all = all ? builder.apply(ops::bit_and, {all, condition}) : condition;
  }
  return all ? all : builder.boolean(!conditions.empty());
}

/// No count is so large that a small start could overflow.
Node counted_from(const Builder& builder, Node start, Node count) {
  const auto known = start.type().integer();
  if (known == 0) return count;
  if (!known || *known > INT32_MAX) count = builder.apply(ops::check_overflow, {count, start}, {{"operation", "add"}});
  return builder.apply(ops::add, {count, start});
}

/// The element, and the iterator after it.
std::pair<Node, Node> advance(const Builder& builder, Node iterator) {
  const Type type = iterator.type();
  if (!is_record(type, k_iterator)) reject(type, text("'", describe(type), "' object is not an iterator"));
  if (is_builtin(type)) {
    const Node step = call_builtin_special(builder, iterator, "__advance__", {});
    return {builder.item(step, 0), builder.item(step, 1)};
  }
  Nodes parts = items_of(builder, iterator);
  if (is_record(type, k_generator)) return {call_builtin(builder, "_yielded", {iterator}), iterator};
  if (is_record(type, k_shared)) {
    const Node step = builder.untyped(ops::py::next, {builder.untyped(ops::load, {parts[0]})});
    builder.untyped(ops::store, {parts[0], builder.item(step, 1)});
    return {builder.item(step, 0), iterator};
  }
  Nodes elements;
  for (size_t index = 0; index < inner_iterators(type).size(); ++index) {
    std::tie(elements.emplace_back(), parts[index]) = advance(builder, parts[index]);
  }
  Node element;
  if (is_positional(type)) {
    const int64_t step = is_record(type, k_backward) ? -1 : 1;
    const Type position = parts[1].type();
    // The list was found to change after this turn was unrolled. The loop is entered anew, so nothing comes here.
    if (position.is_pinned() && parts[0].type().is(Kind::List)) raise_error("SystemError", "an unrolled loop is stale");
    element = element_at(builder, parts[0], parts[1]);
    parts[1] = position.is_pinned() ? pinned(builder, *position.integer() + step)
                                    : builder.apply(ops::add, {parts[1], builder.integer(step)});
  } else if (is_record(type, k_enumerate)) {
    element = builder.tuple({counted_from(builder, parts[2], parts[1]), elements[0]});
    parts[1] = builder.apply(ops::add, {parts[1], builder.integer(1)});
  } else if (is_record(type, k_map)) {
    element = builder.untyped(ops::py::call, {parts[1], elements[0], make_marker(builder.module(), records::keywords)});
  } else {
    element = builder.tuple(elements);
  }
  return {element, make_record(builder, type.name(), parts)};
}

Node next_of(const Expansion& at) {
  const auto [element, iterator] = advance(at, at.operand(0));
  return at.tuple({element, iterator});
}

/// The iterator comes back too, so that the specializer never enters the loop with one changed and the other not.
Node collect_from(const Expansion& at) {
  const bool stays = !is_tuple(at.type(0)) || is_unrolled(at.type(1));
  return at.tuple({stays ? at.operand(0) : at.untyped(ops::list, items_of(at, at.operand(0))), at.operand(1)});
}

Node collect_one(const Expansion& at) {
  const Node element = at.item(at.operand(1), 0);
  if (!is_tuple(at.type(0))) {
    // A union means that a condition made the length depend on the path.
    const Node list = at.type(0).is(Kind::Union) ? at.untyped(ops::py::collected, {at.operand(0)}) : at.operand(0);
    at.untyped(ops::list_append, {list, element});
    return list;
  }
  Nodes items = items_of(at, at.operand(0));
  items.push_back(element);
  return at.tuple(items);
}

Node collected_list(const Expansion& at) {
  return is_tuple(at.type(0)) ? at.untyped(ops::list, items_of(at, at.operand(0))) : at.operand(0);
}

}  // namespace

Nodes items_of(const Builder& builder, Node record) {
  if (!record.type().is(Kind::Tuple))
    reject(record.type(), text("expected a tuple, got a '", describe(record.type()), "'"));
  Nodes items;
  for (size_t index = 0; index < record.type().children().size(); ++index) {
    items.push_back(builder.item(record, static_cast<int64_t>(index)));
  }
  return items;
}

bool is_sequence(Type type) {
  return is_tuple(type) || is_open_tuple(type) || is_list(type) || is_dict(type) || is_record(type, records::view) ||
         is_record(type, records::range) || type.is(Kind::String) || (type.is_tensor() && type.rank() > 0);
}

Node length_of(const Builder& builder, Node sequence) {
  const Type type = sequence.type();
  if (type.is(Kind::String) && !type.value()) return builder.untyped(ops::string_length, {sequence});
  if (!is_sequence(type)) reject(type, text("object of type '", describe(type), "' has no len()"));
  if (type.is_tensor()) return builder.apply(ops::dim, {sequence, builder.integer(0)});
  if (type.is(Kind::List)) return builder.untyped(ops::list_length, {sequence});
  if (is_record(type, records::range)) return range_length(builder, sequence);
  if (is_record(type, records::view) || is_open_tuple(type)) return length_of(builder, builder.item(sequence, 0));
  const size_t count =
      type.is(Kind::String) ? characters(builder, type.value().string()).size() : type.children().size();
  return builder.integer(static_cast<int64_t>(count));
}

Node turns_of(const Builder& builder, Node sequence) {
  return is_record(sequence.type(), records::range) ? builder.item(sequence, 3) : length_of(builder, sequence);
}

Node element_at(const Builder& builder, Node sequence, Node position) {
  const Type type = sequence.type();
  if (type.is_tensor()) {
    return type.rank() == 1 ? builder.untyped(ops::read_element, {sequence, position})
                            : builder.untyped(ops::index, {sequence, builder.integer(0), position});
  }
  if (type.is(Kind::List) || is_open_tuple(type))
    return builder.untyped(ops::list_get, {without_open_tuple(builder, sequence), position});
  if (is_record(type, records::range)) return range_element(builder, sequence, position);
  if (is_record(type, records::view)) {
    const Node dict = builder.item(sequence, 0);
    note_order_is_seen(dict.type());
    if (record_subject(type) == "keys") return element_at(builder, dict, position);
    const Node value = builder.untyped(ops::load, {builder.apply(ops::item, {dict, position})});
    return record_subject(type) == "values" ? value : builder.tuple({element_at(builder, dict, position), value});
  }
  if (is_dict(type)) note_order_is_seen(type), sequence = key_tuple(builder, type);
  if (type.is(Kind::String) && (!type.value() || builder.module().find_op(ops::string_item)))
    return builder.untyped(ops::string_item, {sequence, position});
  if (type.is(Kind::String)) sequence = builder.tuple(characters(builder, type.value().string()));
  if (!sequence.type().is(Kind::Tuple)) reject(type, text("'", describe(type), "' object is not a sequence"));
  return position.type().integer() ? builder.apply(ops::item, {sequence, position})
                                   : builder.untyped(ops::item, {sequence, position});
}

std::optional<Nodes> known_elements(const Builder& builder, Node value, int64_t limit) {
  const Type type = value.type();
  if (is_tuple(type) || is_fixed_list(type)) return items_of(builder, value);
  if (is_known_string(type)) return characters(builder, type.value().string());
  if (!is_sequence(type) || type.is(Kind::List) || is_open_tuple(type)) return std::nullopt;
  const auto length = turns_of(builder, value).type().integer();
  if (!length || (*length > limit && !unrolls_by_itself(type))) return std::nullopt;
  Nodes elements;
  for (int64_t index = 0; index < *length; ++index)
    elements.push_back(element_at(builder, value, builder.integer(index)));
  return elements;
}

Operations iteration_operations() {
  return {
      {ops::py::iter, make_iterator},
      {ops::py::keys_in_any_order,
       [](const Expansion& at) { return is_dict(at.type(0)) ? key_tuple(at, at.type(0)) : at.operand(0); }},
      {ops::py::reversed, make_reversed},
      {ops::py::zip, make_zip},
      {ops::py::has_next, [](const Expansion& at) { return has_next(at, at.operand(0)); }},
      {ops::py::next, next_of},
      {ops::py::range, make_range},
      {ops::py::collect_from, collect_from},
      {ops::py::collect, collect_one, GRAFT_OP_ACCEPTS_UNIONS},
      {ops::py::collected, collected_list},
  };
}

}  // namespace graft::python
