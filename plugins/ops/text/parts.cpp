// Indexing, searching, splitting and joining. In UTF-8 no character is a part of another, so a search compares bytes.
#include "text.hpp"

namespace graft::texts {
namespace {

GraftValue item_of_text(const Launch& launch, size_t /*option*/) {
  const Text whole(launch.input(0));
  const int64_t given = word_of(launch, 1);
  if (given < -whole.size() || given >= whole.size())
    raise_error("IndexError", whole.is_bytes() ? "index out of range" : "string index out of range");
  const int64_t position = given < 0 ? given + whole.size() : given;
  const std::string_view character = whole.between(launch, position, position + 1);
  return whole.is_bytes() ? int_value(static_cast<unsigned char>(character[0])) : new_string(launch, character);
}

/// A bound that counts from the start. It may lie outside the text.
int64_t bound_of(const Launch& launch, size_t input, int64_t size, int64_t fallback) {
  if (!launch.has_input(input)) return fallback;
  const int64_t given = word_of(launch, input);
  return given < 0 ? given + size : given;
}

GraftValue slice_text(const Launch& launch, size_t /*option*/) {
  const Text whole(launch.input(0));
  const int64_t size = whole.size();
  const int64_t step = launch.has_input(3) ? std::clamp(word_of(launch, 3), -size - 1, size + 1) : 1;
  if (step == 0) raise_error("ValueError", "slice step cannot be zero");
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t start = std::clamp(bound_of(launch, 1, size, step > 0 ? 0 : size), low, size + low);
  const int64_t stop = std::clamp(bound_of(launch, 2, size, step > 0 ? size : -1), low, size + low);
  if (step == 1) return whole.like(launch, whole.between(launch, start, std::max(start, stop)));
  std::string picked;
  for (int64_t position = start; step > 0 ? position < stop : position > stop; position += step)
    picked += whole.between(launch, position, position + 1);
  return whole.like(launch, picked);
}

/// The operands (text, part, start, stop) of a search.
struct Search {
  Text whole;
  std::string_view part;
  int64_t start;
  /// Nothing if the start lies after the stop, where not even an empty part is found.
  std::optional<std::string_view> region;

  explicit Search(const Launch& launch)
      : whole(launch.input(0)),
        part(Text(launch.input(1)).view()),
        start(std::max<int64_t>(bound_of(launch, 2, whole.size(), 0), 0)) {
    const int64_t stop = std::clamp<int64_t>(bound_of(launch, 3, whole.size(), whole.size()), 0, whole.size());
    if (start <= stop) region = whole.between(launch, start, stop);
  }
};

/// Unlike `find`, memmem never takes quadratic time.
size_t find_first(std::string_view region, std::string_view part) {
  if (part.size() <= 1) return region.find(part);
  const void* found = memmem(region.data(), region.size(), part.data(), part.size());
  return found == nullptr ? k_nowhere : static_cast<size_t>(static_cast<const char*>(found) - region.data());
}

GraftValue find_part(const Launch& launch, size_t from_end) {
  const auto [whole, part, start, region] = Search(launch);
  const size_t offset = !region ? k_nowhere : from_end != 0 ? region->rfind(part) : find_first(*region, part);
  return int_value(offset == k_nowhere ? -1 : start + whole.size_of(region->substr(0, offset)));
}

GraftValue count_part(const Launch& launch, size_t /*option*/) {
  auto [whole, part, start, region] = Search(launch);
  if (!region || part.empty()) return int_value(region ? whole.size_of(*region) + 1 : 0);
  int64_t count = 0;
  for (size_t offset = 0; (offset = find_first(*region, part)) != k_nowhere; ++count)
    region->remove_prefix(offset + part.size());
  return int_value(count);
}

GraftValue begins_with(const Launch& launch, size_t from_end) {
  const auto [whole, part, start, region] = Search(launch);
  return bool_value(region && (from_end != 0 ? region->ends_with(part) : region->starts_with(part)));
}

/// Removes the characters at one end of `rest` for which `test` holds, and returns them.
template <class Test>
std::string_view take_while(const Text& whole, std::string_view& rest, bool from_end, const Test& test) {
  const std::string_view before = rest;
  for (std::string_view after = rest; !rest.empty(); rest = after) {
    if (!test(from_end ? whole.take_last(after) : whole.take_first(after))) break;
  }
  return from_end ? before.substr(rest.size()) : before.substr(0, before.size() - rest.size());
}

GraftValue split_text(const Launch& launch, size_t option) {
  const Text whole(launch.input(0));
  const bool from_end = option != 0;
  const auto most = static_cast<size_t>(word_of(launch, 2));  // A negative one becomes huge.
  std::vector<std::string_view> parts;
  std::string_view rest = whole.view();
  if (launch.has_input(1)) {
    const std::string_view separator = Text(launch.input(1)).view();
    if (separator.empty()) raise_error("ValueError", "empty separator");
    while (parts.size() < most) {
      const size_t offset = from_end ? rest.rfind(separator) : find_first(rest, separator);
      if (offset == k_nowhere) break;
      const std::string_view before = rest.substr(0, offset), after = rest.substr(offset + separator.size());
      parts.push_back(from_end ? after : before);
      rest = from_end ? before : after;
    }
    parts.push_back(rest);
  } else {
    const auto is_space = [&](char32_t character) { return whole.is_space(character); };
    for (take_while(whole, rest, from_end, is_space); !rest.empty(); take_while(whole, rest, from_end, is_space))
      parts.push_back(parts.size() < most ? take_while(whole, rest, from_end, std::not_fn(is_space))
                                          : std::exchange(rest, {}));
  }
  if (from_end) std::ranges::reverse(parts);
  return whole.list_like(launch, parts);
}

GraftValue split_lines(const Launch& launch, size_t /*option*/) {
  const Text whole(launch.input(0));
  const std::u32string_view breaks = whole.is_bytes() ? U"\n\r" : U"\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029";
  std::vector<std::string_view> lines;
  for (std::string_view rest = whole.view(); !rest.empty();) {
    const std::string_view line =
        take_while(whole, rest, false, [&](char32_t character) { return breaks.find(character) == k_nowhere; });
    if (!rest.empty() && whole.take_first(rest) == '\r' && rest.starts_with('\n')) rest.remove_prefix(1);
    lines.push_back(word_of(launch, 1) != 0 ? std::string_view(line.data(), rest.data()) : line);
  }
  return whole.list_like(launch, lines);
}

GraftValue strip_text(const Launch& launch, size_t side) {
  constexpr size_t k_left = 1, k_right = 2;
  const Text whole(launch.input(0));
  std::u32string listed;
  if (launch.has_input(1)) {
    for (std::string_view rest = Text(launch.input(1)).view(); !rest.empty();) listed += whole.take_first(rest);
  }
  const auto goes = [&](char32_t character) {
    return launch.has_input(1) ? listed.find(character) != k_nowhere : whole.is_space(character);
  };
  std::string_view rest = whole.view();
  if (side != k_right) take_while(whole, rest, false, goes);
  if (side != k_left) take_while(whole, rest, true, goes);
  return whole.like(launch, rest);
}

GraftValue join_texts(const Launch& launch, size_t /*option*/) {
  const Text separator(launch.input(0));
  const std::span<const GraftValue> parts = elements_of(launch.input(1));
  size_t length = 0;
  for (const GraftValue& part : parts) {
    const bool is_alike = part.kind == launch.input(0).kind &&
                          (!separator.is_bytes() || items_of(part).record == items_of(launch.input(0)).record);
    if (!is_alike) {
      const std::string_view number = part.dtype == GRAFT_F64    ? ", float found"
                                      : part.dtype == GRAFT_BOOL ? ", bool found"
                                                                 : ", int found";
      raise_error("TypeError", text("sequence item ", &part - parts.data(), ": expected ",
                                    separator.is_bytes() ? "a bytes-like object" : "str instance",
                                    part.kind == GRAFT_KIND_NUMBER ? number
                                    : part.kind == GRAFT_KIND_NONE ? ", NoneType found"
                                                                   : ""));
    }
    length += separator.view().size() + Text(part).view().size();
  }
  require_room(launch, length, 1);
  std::string joined;
  joined.reserve(length);
  for (const GraftValue& part : parts) {
    if (&part != parts.data()) joined += separator.view();
    joined += Text(part).view();
  }
  return separator.like(launch, joined);
}

GraftValue replace_part(const Launch& launch, size_t /*option*/) {
  const Text whole(launch.input(0));
  const std::string_view old = Text(launch.input(1)).view(), replacement = Text(launch.input(2)).view();
  std::vector<std::string_view> kept;
  std::string_view rest = whole.view();
  for (const auto most = static_cast<size_t>(word_of(launch, 3)); kept.size() < most;) {
    size_t offset = find_first(rest, old);
    // The empty part occurs before each character, and at the end.
    if (old.empty() && !kept.empty()) {
      std::string_view after = rest;
      offset = rest.empty() ? k_nowhere : (whole.take_first(after), rest.size() - after.size());
    }
    if (offset == k_nowhere) break;
    kept.push_back(rest.substr(0, offset));
    rest.remove_prefix(offset + old.size());
  }
  require_room(launch, kept.size(), replacement.size());
  std::string replaced;
  for (const std::string_view part : kept) replaced.append(part).append(replacement);
  return whole.like(launch, replaced.append(rest));
}

GraftValue pad_text(const Launch& launch, size_t align) {
  constexpr size_t k_left = 0, k_right = 1;
  const Text whole(launch.input(0)), fill(launch.input(2));
  if (fill.size() != 1) raise_error("TypeError", "The fill character must be exactly one character long");
  const int64_t width = std::max(word_of(launch, 1), whole.size()), missing = width - whole.size();
  require_room(launch, static_cast<size_t>(missing), fill.view().size());
  // An odd filling has its larger half before the text if the width is odd too.
  const int64_t before = align == k_left ? 0 : align == k_right ? missing : missing / 2 + (missing % 2) * (width % 2);
  std::string padded;
  for (int64_t i = 0; i <= missing; ++i) padded += i == before ? whole.view() : fill.view();
  return whole.like(launch, padded);
}

GraftValue expand_tabs(const Launch& launch, size_t /*option*/) {
  const Text whole(launch.input(0));
  const auto tab_size = static_cast<size_t>(std::max<int64_t>(word_of(launch, 1), 0));
  require_room(launch, static_cast<size_t>(std::ranges::count(whole.view(), '\t')), tab_size);
  std::string expanded;
  size_t column = 0;
  for (const char byte : whole.view()) {
    const size_t count = byte != '\t' ? 1 : tab_size == 0 ? 0 : tab_size - column % tab_size;
    expanded.append(count, byte == '\t' ? ' ' : byte);
    if (whole.is_bytes() || starts_code_point(byte)) column = byte == '\n' || byte == '\r' ? 0 : column + count;
  }
  return whole.like(launch, expanded);
}

}  // namespace

std::vector<TextOperation> part_operations() {
  using enum Role;
  const std::vector<Role> search{Text, Same, IntOrNone, IntOrNone};
  return {
      {ops::string_size,
       {Text},
       Int,
       {},
       [](const Launch& launch, size_t) { return int_value(texts::Text(launch.input(0)).size()); }},
      {ops::string_item, {Text, Int}, Item, effect::fail, item_of_text},
      {ops::string_slice, {Text, IntOrNone, IntOrNone, IntOrNone}, Same, effect::fail, slice_text},
      {ops::string_find, search, Int, {}, find_part},
      {ops::string_count, search, Int, {}, count_part},
      {ops::string_begins, search, Bool, {}, begins_with},
      {ops::string_split, {Text, SameOrNone, Int}, SameList, effect::allocate | effect::fail, split_text},
      {ops::string_lines, {Text, Int}, SameList, effect::allocate, split_lines},
      {ops::string_strip, {Text, SameOrNone}, Same, {}, strip_text},
      {ops::string_join, {Text, SameList}, Same, effect::fail, join_texts},
      {ops::string_replace, {Text, Same, Same, Int}, Same, effect::fail, replace_part},
      {ops::string_pad, {Text, Int, Same}, Same, effect::fail, pad_text},
      {ops::string_expand_tabs, {Text, Int}, Same, effect::fail, expand_tabs},
  };
}

}  // namespace graft::texts
