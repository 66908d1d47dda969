// Printing and formatting. The text of numbers and arrays comes from the operation `format`.
#include <charconv>
#include <cmath>
#include <graft/lattice.hpp>
#include <graft/ops/array_text.hpp>
#include <graft/ops/text.hpp>
#include <graft/typing.hpp>

#include "builtin_kinds.hpp"
#include "classes.hpp"

namespace graft::python {
namespace {

/// Longer strings are joined when the program runs.
constexpr size_t k_longest_folded_string = 65536;

Node join_texts(const Builder& builder, const Nodes& parts) {
  std::string known;
  for (const Node part : parts) {
    const Type type = part.type();
    if (!type.is(Kind::String) && !type.is(Kind::Any))
      reject(type, text("expected a str, got a '", describe(type), "'"));
    if (!is_known_string(type) || known.size() + type.value().string().size() > k_longest_folded_string) {
      return parts.size() == 1 ? part : builder.untyped(ops::join_strings, parts);
    }
    known += type.value().string();
  }
  return builder.string(known);
}

/// Arrays are printed by the library in a program that calls np.set_printoptions.
constexpr std::string_view k_print_options = "numpy.print_options";

bool follows_print_options(Type type) { return type.is_tensor() && is_reconsidered(type.module(), k_print_options); }

Node print_options(const Expansion& at) {
  if (is_reconsidered(at.module(), k_print_options)) return at.untyped(ops::global, {}, {{"name", k_print_options}});
  if (ops::np::print_options.changes(at)) reconsider(at.module(), k_print_options);
  return at.none();
}

/// Whether the operation `format` does not know the type. That of a dict does not show what its cells hold.
bool needs_own_text(Type type) {
  if (const Function holder = is_tuple(type) && !type.name().empty()
                                  ? type.module().find_function(class_holder_name(type.name()))
                                  : Function()) {
    const Type members = holder.result().type();
    return find_field(members, "__repr__") || find_field(members, "__str__") || find_field(members, "__format__");
  }
  return hides_items(type) || (is_type_value(type) && !is_record(type, records::named_tuple)) || is_open_tuple(type) ||
         is_builtin(type) || follows_print_options(type) ||
         is_record(type, records::object, records::exception, records::range, records::view, records::dict,
                   records::slice, records::ellipsis);
}

/// `conversion` is "str", "repr", "ascii" or empty.
Node format_value(const Builder& builder, Node value, Node spec, std::string_view conversion) {
  if (conversion == "ascii") return format_value(builder, call_builtin(builder, "ascii", {value}), spec, "");
  const Type type = value.type();
  const bool has_spec = !is_known_string(spec.type()) || !spec.type().value().string().empty();
  Node own = conversion.empty() ? call_special(builder, value, "__format__", {{spec}}) : Node();
  if (own) return own;
  if (conversion != "repr") own = call_special(builder, value, "__str__");
  if (!own) own = call_special(builder, value, "__repr__");
  if (own && has_spec && conversion.empty()) type_error("unsupported format string passed to object.__format__");
  const bool is_container = is_list(type) || is_tuple(type);
  if (follows_print_options(type) && (conversion == "repr" || (type.rank() > 0 && !(has_spec && conversion.empty())))) {
    own = call_value(builder, library_value(builder, "numpy", conversion == "repr" ? "array_repr" : "array_str"),
                     {{value}});
  }
  if (!own && (is_container ? contains(type, needs_own_text)
                            : needs_own_text(type) && !type.is_tensor() && !is_record(type, records::object) &&
                                  !is_builtin(type) && !is_type_value(type))) {
    own = call_builtin(builder, "_describe", {value});
  }
  if (own) return format_value(builder, own, spec, "");
  const auto is_code = [](Type part) {
    return part.is(Kind::Function) || is_record(part, records::partial, k_iterator, RecordKind("closure "));
  };
  if (type.is(Kind::Union) && (contains(type, needs_own_text) || contains(type, is_code))) {
    return builder.untyped(ops::py::format_one, {value, spec}, {{"conversion", conversion}});
  }
  if (type.is(Kind::String) && !has_spec && conversion != "repr") return value;
  const Module module = builder.module();
  Entries attrs{{"conversion", conversion.empty() ? Attr() : module.literal(conversion)}};
  if (!is_known_string(spec.type())) return builder.untyped(ops::format, {value, spec}, attrs);
  attrs.emplace_back("spec", spec.type().value());
  return builder.untyped(ops::format, {value}, attrs);
}

Node format_operand(const Expansion& at) {
  return format_value(at, at.operand(0), at.operand(1), at.attr("conversion").string(""));
}

/// str.format of a constant string. The operands are the string, the tuple of values and the dict of named ones.
class FieldFormatter {
 public:
  explicit FieldFormatter(const Expansion& at) : at_(at) {}

  Node format(std::string_view rest) {
    Nodes parts;
    for (size_t brace = rest.find_first_of("{}"); brace != k_absent; brace = rest.find_first_of("{}")) {
      const bool is_doubled = rest.substr(brace + 1).starts_with(rest[brace]);
      const size_t end = is_doubled ? brace + 1 : closing_brace(rest, brace);
      parts.push_back(at_.string(rest.substr(0, is_doubled ? end : brace)));
      if (!is_doubled) parts.push_back(field(rest.substr(brace + 1, end - brace - 1)));
      rest.remove_prefix(end + 1);
    }
    parts.push_back(at_.string(rest));
    return join_texts(at_, parts);
  }

 private:
  static constexpr size_t k_absent = std::string_view::npos;

  static size_t closing_brace(std::string_view rest, size_t opening) {
    for (size_t end = opening, depth = 0; end < rest.size() && rest[opening] == '{'; ++end) {
      if (rest[end] == '{') ++depth;
      if (rest[end] == '}' && --depth == 0) return end;
    }
    const bool is_single = rest[opening] == '}' || opening + 1 == rest.size();
    raise_error("ValueError", is_single ? text("Single '", rest[opening], "' encountered in format string")
                                        : "a brace is not closed");
  }

  /// A name of digits is an index.
  Node key(std::string_view name) const {
    int64_t number = 0;
    const bool is_number = !name.empty() && name.find_first_not_of("0123456789") == k_absent &&
                           std::from_chars(name.data(), name.data() + name.size(), number).ec == std::errc{};
    return is_number ? at_.integer(number) : at_.string(name);
  }

  Node argument(std::string_view name) {
    const Node index = name.empty() ? at_.integer(next_position_++) : key(name);
    const bool is_named = index.type().is(Kind::String);
    has_numbered_ |= !name.empty() && !is_named;
    if (has_numbered_ && next_position_ > 0)
      raise_error("ValueError", name.empty()
                                    ? "cannot switch from manual field specification to automatic field numbering"
                                    : "cannot switch from automatic field numbering to manual field specification");
    if (!is_named && is_tuple(at_.type(1)) && index.type().integer() >= std::ssize(at_.type(1).children()))
      raise_error("IndexError",
                  text("Replacement index ", *index.type().integer(), " out of range for positional args tuple"));
    return at_.untyped(ops::py::getitem, {at_.operand(is_named ? 2 : 1), index});
  }

  /// `name`, then any `.attribute` and `[key]`, then `!conversion` and `:spec`.
  Node field(std::string_view rest) {
    const auto take_until = [&](std::string_view ends) {
      const std::string_view taken = rest.substr(0, rest.find_first_of(ends));
      rest.remove_prefix(taken.size());
      return taken;
    };
    const auto skip = [&](char mark) { return rest.starts_with(mark) && (rest.remove_prefix(1), true); };
    Node value = argument(take_until(".[!:"));
    while (rest.starts_with('.') || rest.starts_with('[')) {
      if (skip('.')) {
        value = at_.untyped(ops::py::getattr, {value}, {{"name", take_until(".[!:")}});
      } else if (skip('[')) {
        value = at_.untyped(ops::py::getitem, {value, key(take_until("]"))});
        if (!skip(']')) raise_error("ValueError", "expected '}' before end of string");
      }
    }
    const std::string_view mark = take_until(":");
    const std::string_view conversion = mark == "!r" ? "repr" : mark == "!s" ? "str" : mark == "!a" ? "ascii" : "";
    if (conversion.empty() && !mark.empty()) raise_error("ValueError", "unknown conversion in a format string");
    skip(':');
    return at_.untyped(ops::py::format, {value, format(rest)}, {{"conversion", conversion}});
  }

  const Expansion& at_;
  int64_t next_position_ = 0;
  bool has_numbered_ = false;
};

Node format_fields(const Expansion& at) {
  if (!is_known_string(at.type(0))) return call_builtin(at, "_format_fields", at.operands());
  return FieldFormatter(at).format(at.type(0).value().string());
}

/// A tuple of values, `sep` and `end`.
Node print_values(const Expansion& at) {
  const auto option = [&](size_t index, std::string_view fallback) {
    if (at.type(index).is(Kind::None)) return at.string(fallback);
    if (!at.type(index).is(Kind::String)) reject(at.type(index), "sep and end must be None or a string");
    return at.operand(index);
  };
  if (is_open_tuple(at.type(0)))
    return call_builtin(at, "_print_all", {at.operand(0), option(1, " "), option(2, "\n")});
  Nodes parts;
  for (const Node value : items_of(at, at.operand(0))) {
    if (!parts.empty()) parts.push_back(option(1, " "));
    parts.push_back(format_value(at, value, at.string(""), "str"));
  }
  parts.push_back(option(2, "\n"));
  return at.untyped(ops::print, parts);
}

/// The library handles the others, when the program runs.
bool is_common_field(std::string_view size, char letter) {
  const std::string_view letters = size.find('.') == std::string_view::npos ? "srefgEFGdixXo" : "srefgEFG";
  return letters.find(letter) != std::string_view::npos && !size.ends_with('.');
}

/// One `%...` of a format, in the terms of a format spec.
Node percent_field(const Builder& builder, Node value, std::string_view flags, std::string_view size, char letter) {
  const auto has = [&](char flag) { return flags.find(flag) != std::string_view::npos; };
  if (letter == 's' || letter == 'r') {
    return format_value(builder, value, builder.string(text(has('-') ? '<' : '>', size)),
                        letter == 's' ? "str" : "repr");
  }
  const bool is_whole = letter == 'd' || letter == 'i';
  const bool is_based = letter == 'x' || letter == 'X' || letter == 'o';
  const std::string spec = text(has('-') ? "<" : "",
                                has('+')   ? "+"
                                : has(' ') ? " "
                                           : "",
                                has('0') && !has('-') ? "0" : "", size, is_whole ? 'd' : letter);
  const Node number = is_based ? builder.untyped(ops::py::index, {value}, {{"unbounded", true}})
                               : builder.untyped(is_whole ? OpName(ops::py::int_) : OpName(ops::py::float_), {value});
  return builder.untyped(ops::py::format, {number, builder.string(spec)});
}

Node percent_format(const Expansion& at) {
  const auto at_run_time = [&] { return call_builtin(at, "_format_percent", at.operands()); };
  if (is_record(at.type(1), records::object) && descends_from(class_type_of(at.type(1)), "builtinbases.tuple"))
    return at.untyped(ops::py::percent, {at.operand(0), inner_value(at, at.operand(1))});
  const bool has_mapping = is_dict(at.type(1)) || is_of_family(at.type(1), "table");
  if (!is_known_string(at.type(0)) || is_open_tuple(at.type(1)) || has_mapping) return at_run_time();
  std::string_view rest = at.type(0).value().string();
  const auto take = [&](size_t end) {
    const std::string_view taken = rest.substr(0, end);
    rest.remove_prefix(taken.size());
    return taken;
  };
  const Nodes values = is_tuple(at.type(1)) ? items_of(at, at.operand(1)) : Nodes{at.operand(1)};
  Nodes parts{at.string(take(rest.find('%')))};
  struct Field {
    size_t place;
    std::string_view flags, size;
    char letter;
  };
  std::vector<Field> fields;
  for (; !take(1).empty(); parts.push_back(at.string(take(rest.find('%'))))) {
    if (rest.starts_with('%')) {
      parts.push_back(at.string(take(1)));
      continue;
    }
    const std::string_view flags = take(rest.find_first_not_of("-+ 0"));
    const std::string_view size = take(rest.find_first_not_of("0123456789."));
    if (rest.empty()) raise_error("ValueError", "incomplete format");
    if (!is_common_field(size, rest[0])) return at_run_time();
    fields.push_back({parts.size(), flags, size, take(1)[0]});
    parts.emplace_back();
  }
  if (fields.size() > values.size()) type_error("not enough arguments for format string");
  if (fields.size() < values.size()) type_error("not all arguments converted during string formatting");
  for (size_t i = 0; i < fields.size(); ++i)
    parts[fields[i].place] = percent_field(at, values[i], fields[i].flags, fields[i].size, fields[i].letter);
  return join_texts(at, parts);
}

Node has_substring(const Expansion& at) {
  if (!is_known_string(at.type(0)) || !is_known_string(at.type(1))) {
    const Node position = at.untyped(ops::string_find, {at.operand(0), at.operand(1), at.none(), at.none()});
    return at.untyped(ops::greater_equal, {position, at.integer(0)});
  }
  return at.boolean(at.type(0).value().string().find(at.type(1).value().string()) != std::string_view::npos);
}

Node sort_strings(const Expansion& at) {
  const Range<Type> items = at.type(0).children();
  if (!is_fixed_list(at.type(0)) || !std::all_of(items.begin(), items.end(), is_known_string)) return at.none();
  Types sorted = items;
  std::sort(sorted.begin(), sorted.end(), [](Type a, Type b) { return a.value().string() < b.value().string(); });
  return at.constant(at.module().tuple_type(sorted));
}

/// int(2.5), int("12") and float("inf"), by the `dtype`.
Node to_number(const Expansion& at) {
  const bool is_real = is_float(at.attr("dtype").dtype());
  if (at.type(0).is(Kind::None) || is_list(at.type(0)) || is_tuple(at.type(0)) || is_dict(at.type(0))) {
    type_error(
        text(is_real ? "float() argument must be a string" : "int() argument must be a string, a bytes-like object",
             " or a real number, not '", describe(at.type(0)), "'"));
  }
  if (!is_real && at.type(0) == at.module().float_type()) {
    if (is_reconsidered(at.module(), k_large_ints_become_floats))
      return call_builtin(at, "_whole_of_float", at.operands());
    note_choice(at.module(), k_floats_become_ints);
  }
  if (!at.type(0).is(Kind::String) && !is_record(at.type(0), records::bytes_record))
    return at.untyped(is_real ? OpName(ops::py::float_) : OpName(ops::py::int_), {at.operand(0)});
  const std::string_view whole = is_known_string(at.type(0)) ? at.type(0).value().string() : "";
  const std::string_view digits = whole.starts_with('+') && !whole.starts_with("+-") ? whole.substr(1) : whole;
  const auto reads = [&](auto& value) {
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    return error == std::errc{} && end == digits.data() + digits.size() && !digits.ends_with(')');
  };
  if (double real = 0; is_real && reads(real))
    return std::isnan(real) ? at.apply("new_nan", {at.real(real)}) : at.real(real);
  if (int64_t integer = 0; !is_real && reads(integer)) return at.integer(integer);
  return is_real ? at.untyped(ops::parse_real, {at.operand(0)})
                 : call_builtin(at, "_parse_int", {at.operand(0), at.integer(10)});
}

}  // namespace

Operations text_operations() {
  return {
      {ops::py::print, print_values},
      {ops::np::print_options, print_options},
      {ops::py::format, format_operand, GRAFT_OP_ACCEPTS_UNIONS},
      {ops::py::format_one, format_operand},
      {ops::py::has_plain_text, [](const Expansion& at) { return at.boolean(!contains(at.type(0), needs_own_text)); },
       GRAFT_OP_ACCEPTS_UNIONS},
      {ops::py::format_fields, format_fields},
      {ops::py::join, [](const Expansion& at) { return join_texts(at, at.operands()); }},
      {ops::py::has_substring, has_substring},
      {ops::py::sort_strings, sort_strings},
      {ops::py::percent, percent_format},
      {ops::py::to_number, to_number},
      {ops::py::parse_number, to_number},
  };
}

}  // namespace graft::python
