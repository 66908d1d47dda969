// Making, indexing and unpacking tuples, lists and dicts. Arrays are handed to the NumPy operations.
#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <graft/ops/text.hpp>

#include "builtin_kinds.hpp"
#include "lowering/function.hpp"
#include "objects.hpp"

namespace graft::python {
namespace {

/// The items that a slice picks, or nothing if its bounds are not known.
std::optional<Nodes> pick_slice(const Nodes& items, Type slice) {
  const auto is_given = [&](size_t part) { return !slice.child(part).is(Kind::None); };
  for (size_t part = 0; part < 3; ++part) {
    if (is_given(part) && !slice.child(part).integer()) return std::nullopt;
  }
  const auto length = static_cast<int64_t>(items.size());
  const int64_t step = std::clamp(slice.child(2).integer().value_or(1), -length - 1, length + 1);
  if (step == 0) raise_error("ValueError", "slice step cannot be zero");
  const int64_t low = step > 0 ? 0 : -1;
  const auto bound = [&](size_t part, int64_t fallback) {
    if (!is_given(part)) return fallback;
    const int64_t value = *slice.child(part).integer();
    return std::clamp(value < 0 ? value + length : value, low, length + low);
  };
  Nodes picked;
  const int64_t stop = bound(1, step > 0 ? length : -1);
  for (int64_t index = bound(0, step > 0 ? 0 : length - 1); step > 0 ? index < stop : index > stop; index += step) {
    picked.push_back(items[static_cast<size_t>(index)]);
  }
  return picked;
}

Node get_slice(const Builder& builder, Node sequence, Node slice) {
  const Type type = sequence.type();
  if (contains(slice.type(), is_large)) return call_builtin(builder, "_slice_by_words", {sequence, slice});
  if (is_record(type, records::range)) return call_builtin(builder, "_slice_range", {sequence, slice});
  const auto items = known_elements(builder, sequence, 0);
  if (const auto picked = items ? pick_slice(*items, slice.type()) : std::nullopt) {
    if (type.is(Kind::String)) return builder.untyped(ops::py::join, *picked);
    return is_list(type) ? builder.untyped(ops::list, *picked) : builder.tuple(*picked);
  }
  if (is_list(type)) return call_builtin(builder, "_slice_list", {sequence, slice});
  if (type.is(Kind::String))
    return builder.untyped(ops::string_slice,
                           {sequence, builder.item(slice, 0), builder.item(slice, 1), builder.item(slice, 2)});
  return make_open_tuple(builder, call_builtin(builder, "_slice_list", {sequence, slice}));
}

Node as_index(const Builder& builder, Node index) {
  const Type type = index.type();
  return type.is(Kind::Number) && type.dtype() == DType::I64 ? index : builder.untyped(ops::py::index, {index});
}

/// The array, `others`, and the components of the index.
Nodes with_components(const Builder& builder, Nodes operands, Node index) {
  if (is_open_tuple(index.type()))
    refuse("the number of indices must be known when the program is compiled", "build the tuple from a constant range");
  const Nodes components = is_tuple(index.type()) ? items_of(builder, index) : Nodes{index};
  for (const Node component : components) {
    const bool is_object = is_record(component.type(), records::object);
    operands.push_back(is_object ? builder.untyped(ops::py::index, {component}) : component);
  }
  return operands;
}

/// The cell of a constant key; none if the dict lacks it.
Node find_cell(const Builder& builder, Node dict, Type key) {
  const auto position = is_known_string(key) ? find_field(dict.type(), key.value().string()) : std::nullopt;
  return position ? builder.item(dict, *position) : Node();
}

void require_position(Type sequence, Type index) {
  const bool is_wrong =
      index.is(Kind::String) || index.is(Kind::None) || (index.is(Kind::Number) && is_float(index.dtype()));
  if (is_wrong && (is_list(sequence) || is_tuple(sequence)))
    type_error(
        text(is_list(sequence) ? "list" : "tuple", " indices must be integers or slices, not ", describe(index)));
}

Node get_item(const Expansion& at) {
  const Node container = at.operand(0);
  const Node index = at.operand(1);
  const Type type = container.type();
  if (type.is_tensor() || type.is(Kind::Scalar))
    return at.untyped(ops::np::getitem, with_components(at, {container}, index));
  if (const Node result = call_special(at, container, "__getitem__", {{index}})) return result;
  if (is_dict(type)) {
    const Node cell = find_cell(at, container, index.type());
    return cell ? at.untyped(ops::load, {cell}) : call_builtin(at, "_look_up", {container, index});
  }
  // An alias of a type, such as `tuple[int, int]`.
  if (is_record(type, k_typing)) return container;
  if (is_builtin_type(type) || is_listed("builtins.tuple builtins.list builtins.type", function_name(type))) {
    return make_marker(at.module(), k_typing);
  }
  if (!is_sequence(type) || is_record(type, records::view))
    reject(type, text("'", describe(type), "' object is not subscriptable"));
  if (is_record(index.type(), records::slice)) return get_slice(at, container, index);
  require_position(type, index.type());
  if (is_open_tuple(type) && is_reconsidered(at.module(), k_exceptions_are_kept))
    call_builtin(at, "_require_index", {container, as_index(at, index), at.string("tuple index out of range")});
  if (is_list(type)) return at.untyped(ops::list_get, {container, as_index(at, index)});
  if (is_record(type, records::range)) return call_builtin(at, "_index_range", {container, as_index(at, index)});
  return element_at(at, container, as_index(at, index));
}

bool gives_view(Type index) {
  if (is_tuple(index)) {
    const Range<Type> components = index.children();
    return std::all_of(components.begin(), components.end(),
                       [](Type part) { return !is_tuple(part) && gives_view(part); });
  }
  if (index.is(Kind::Union)) type_error("the index may be of several types");
  return index.is(Kind::None) || is_record(index, records::slice, records::ellipsis) ||
         (index.is_scalar() && is_integer(index.dtype()));
}

/// Operand 2 holds the value and, in an augmented assignment, what was read before.
Node set_item(const Expansion& at) {
  const Node container = at.operand(0);
  const Node index = at.operand(1);
  const Node value = at.item(at.operand(2), 0);
  const Type type = container.type();
  if (type.is_tensor()) {
    // `x[a:b] += v` has already written through the view.
    if (at.type(2).children().size() > 1 && at.type(2).child(1).is_tensor() && gives_view(index.type()))
      return at.none();
    return at.untyped(ops::np::setitem, with_components(at, {container, without_open_tuple(at, value)}, index));
  }
  if (const Node result = call_special(at, container, "__setitem__", {{index, value}})) return result;
  if (is_dict(type)) {
    if (const Node cell = find_cell(at, container, index.type())) return at.untyped(ops::store, {cell, value});
    // An augmented assignment has already read the key, or failed to.
    const bool is_augmented = at.type(2).children().size() > 1;
    const bool may_have_key = index.type().is(Kind::String) && !index.type().value() && !type.children().empty();
    if (!may_have_key && !is_augmented) require_table(type);
    if (!may_have_key) return at.none();
    if (!is_augmented) prefer_table(type);
    return call_builtin(at, "_assign_key", {container, index, value});
  }
  if (!is_list(type)) reject(type, text("'", describe(type), "' object does not support item assignment"));
  if (is_record(index.type(), records::slice)) return call_builtin(at, "_assign_slice", {container, index, value});
  require_position(type, index.type());
  return at.untyped(ops::list_set, {container, as_index(at, index), value});
}

/// The dict itself, unless the key is new.
Node with_item(const Expansion& at) {
  const Node dict = at.operand(0);
  if (!is_dict(dict.type()) || !is_known_string(at.type(1)) || find_cell(at, dict, at.type(1))) {
    set_item(at);
    return dict;
  }
  Names keys = field_names(dict.type());
  keys.push_back(at.type(1).value().string());
  if (is_made_as_table(at.module(), keys)) {
    const Node added = at.tuple({at.tuple({at.operand(1), at.item(at.operand(2), 0)})});
    return at.untyped(ops::py::dict, {at.untyped(ops::py::pairs, {dict}), added});
  }
  Nodes cells = items_of(at, dict);
  cells.push_back(at.untyped(ops::ref, {at.item(at.operand(2), 0)}));
  return make_record(at, records::dict, cells, keys);
}

/// The elements of any iterable as a new list, which is a fixed one if their number is known and at most `limit`.
Node gather(const Builder& builder, Node iterable, int64_t limit) {
  return call_builtin(builder, "_gather", {builder.untyped(ops::py::iter, {iterable}, {{"unroll", limit}})});
}

Node to_tuple(const Expansion& at) {
  const Node value = at.operand(0);
  if (is_open_tuple(value.type()) || (is_tuple(value.type()) && value.type().name().empty())) return value;
  if (const auto elements = known_elements(at, value, k_unroll_for_tuple)) return at.tuple(*elements);
  if (!is_sequence(value.type())) return at.untyped(ops::py::tuple, {gather(at, value, k_unroll_for_tuple)});
  if (value.type().is(Kind::List)) return at.untyped(ops::py::tuple_of_list, {value, length_of(at, value)});
  return make_open_tuple(at, gather(at, value, 0));
}

/// The specializer knows the length of a list whose items are only replaced.
Node tuple_of_list(const Expansion& at) {
  const auto length = at.type(1).integer();
  if (!length || *length > k_unroll_for_list) return make_open_tuple(at, gather(at, at.operand(0), 0));
  Nodes items;
  for (int64_t index = 0; index < *length; ++index) items.push_back(element_at(at, at.operand(0), at.integer(index)));
  return at.tuple(items);
}

Node to_list(const Expansion& at) {
  const auto elements = known_elements(at, at.operand(0), k_unroll_for_list);
  return elements ? at.untyped(ops::list, *elements) : gather(at, at.operand(0), k_unroll_for_list);
}

/// A tuple of `count` values. The one at `star`, unless that is -1, is a list of those that the others leave.
Node unpack(const Expansion& at) {
  Node value = at.operand(0);
  const int64_t count = at.attr("count").integer();
  const int64_t star = at.attr("star").integer();
  if (!is_sequence(value.type())) {
    return at.untyped(ops::py::unpack, {gather(at, value, k_unroll_for_tuple)}, {{"count", count}, {"star", star}});
  }
  const std::string_view error = at.attr("error").string("ValueError");
  const Node length = length_of(at, value);
  const int64_t needed = star < 0 ? count : count - 1;
  const auto require = [&](std::string_view comparison, int64_t bound, const std::string& message) {
    at.apply(ops::check, {length, at.apply(comparison, {length, at.integer(bound)})},
             {{"error", error}, {"message", message}});
  };
  const std::string too_many = text("too many values to unpack (expected ", needed, ")");
  const std::string too_few = text("not enough values to unpack (expected ", star < 0 ? "" : "at least ", needed);
  const auto known = length.type().integer();
  if (known && star < 0 && *known > needed) raise_error(std::string(error), too_many);
  if (known && *known < needed) raise_error(std::string(error), text(too_few, ", got ", *known, ")"));
  if (star < 0 && is_tuple(value.type())) return value;
  // The message of a check is a constant, so each count that is too small has its own. That suits only a few targets.
  constexpr int64_t k_most_counted_targets = 4;
  for (int64_t got = 0; !known && needed <= k_most_counted_targets && got < needed; ++got)
    require("greater", got, text(too_few, ", got ", got, ")"));
  if (!known && needed > k_most_counted_targets) require("greater_equal", needed, too_few + ")");
  if (!known && star < 0) require("less_equal", needed, too_many);
  Nodes items;
  for (int64_t index = 0; index < count; ++index) {
    if (index == star) {
      const Node stop = index + 1 == count ? at.none() : at.integer(index + 1 - count);
      items.push_back(at.untyped(
          ops::py::getitem,
          {at.untyped(ops::py::list, {value}), make_record(at, records::slice, {at.integer(star), stop, at.none()})}));
    } else {
      const bool is_from_end = star >= 0 && index > star;
      items.push_back(element_at(
          at, value, is_from_end ? at.apply(ops::add, {length, at.integer(index - count)}) : at.integer(index)));
    }
  }
  return at.tuple(items);
}

Node python_len(const Expansion& at) {
  const Node own = call_special(at, at.operand(0), "__len__");
  return own ? at.untyped(ops::np::index, {own}) : length_of(at, at.operand(0));
}

Node export_value(const Builder& builder, Node value) {
  const Type type = value.type();
  if (!contains(type, is_open_tuple)) return value;
  if (type.is(Kind::Union)) return builder.untyped(ops::py::export_, {value});
  if (is_open_tuple(type)) return export_value(builder, builder.item(value, 0));
  if (is_list(type)) return call_builtin(builder, "_export_list", {value});
  if (!is_tuple(type)) return value;
  Nodes items = items_of(builder, value);
  for (Node& item : items) item = export_value(builder, item);
  return builder.tuple(items);
}

}  // namespace

Node without_open_tuple(const Builder& builder, Node value) {
  if (value.type().is(Kind::Union) && contains(value.type(), is_open_tuple))
    return builder.untyped(ops::py::export_, {value});
  return is_open_tuple(value.type()) ? builder.item(value, 0) : value;
}

Operations container_operations() {
  return {
      {ops::py::getitem, get_item},
      {ops::py::setitem, set_item},
      {ops::py::with_item, with_item},
      {ops::py::len, python_len},
      {ops::py::tuple, to_tuple},
      {ops::py::tuple_of_list, tuple_of_list},
      {ops::py::list, to_list},
      {ops::py::unpack, unpack},
      {ops::py::export_, [](const Expansion& at) { return export_value(at, at.operand(0)); }},
  };
}

}  // namespace graft::python
