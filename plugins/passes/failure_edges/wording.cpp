// Decides whether a message is what Python would say. Only those that wording.txt lists count as such.
#include <algorithm>

#include "failures.hpp"

namespace graft::failures {
namespace {

using Words = std::vector<std::string_view>;

constexpr std::string_view k_table =
#include "wording.inc"
    ;

struct Wording {
  Words origins;
  std::string_view pattern;
  std::string_view replacement;
};

Words split(std::string_view whole, char separator) {
  Words parts;
  for (size_t end = 0; !whole.empty(); whole.remove_prefix(std::min(end + 1, whole.size()))) {
    end = std::min(whole.find(separator), whole.size());
    if (end != 0) parts.push_back(whole.substr(0, end));
  }
  return parts;
}

std::vector<Wording> read_table() {
  constexpr std::string_view k_heading = "In ", k_arrow = " => ";
  std::vector<Wording> table;
  Words origins;
  for (const std::string_view line : split(k_table, '\n')) {
    if (line.starts_with(k_heading)) origins = split(line.substr(k_heading.size()), ' ');
    if (!line.starts_with("  ")) continue;
    const size_t arrow = line.find(k_arrow);
    const bool has_arrow = arrow != std::string_view::npos;
    table.push_back({origins, line.substr(2, arrow - 2), has_arrow ? line.substr(arrow + k_arrow.size()) : ""});
  }
  return table;
}

/// Adds what each wildcard stands for to `parts`.
bool matches(std::string_view pattern, std::string_view message, Words& parts) {
  for (; !pattern.empty() && pattern[0] != '*' && pattern[0] != '#'; pattern.remove_prefix(1)) {
    if (!message.starts_with(pattern[0])) return false;
    message.remove_prefix(1);
  }
  if (pattern.empty()) return message.empty();
  const bool is_number = pattern[0] == '#';
  const size_t longest = std::min(is_number ? message.find_first_not_of("-0123456789") : SIZE_MAX, message.size());
  const size_t position = parts.size();
  for (size_t length = is_number ? 1 : 0; length <= longest; ++length) {
    parts.resize(position);
    parts.push_back(message.substr(0, length));
    if (matches(pattern.substr(1), message.substr(length), parts)) return true;
  }
  return false;
}

std::string filled(std::string_view replacement, const Words& parts) {
  std::string out;
  for (size_t i = 0; i < replacement.size(); ++i) {
    const char mark = replacement[i];
    if (mark != '$' && mark != '^') {
      out += mark == '~' ? ' ' : mark;
      continue;
    }
    std::string part(parts.at(static_cast<size_t>(replacement.at(++i) - '1')));
    if (mark == '^') std::erase(part, ' ');
    out += part;
  }
  return out;
}

}  // namespace

std::string in_pythons_words(std::string_view message, std::string_view origins) {
  static const std::vector<Wording> table = read_table();
  const Words present = split(origins, ' ');
  const auto applies = [&](std::string_view origin) { return origin == "any" || std::ranges::count(present, origin); };
  Words parts;
  for (const Wording& wording : table) {
    parts.clear();
    if (!matches(wording.pattern, message, parts) || std::ranges::none_of(wording.origins, applies)) continue;
    if (wording.replacement == "?") break;
    return wording.replacement.empty() ? std::string(message) : filled(wording.replacement, parts);
  }
  return text(message, ops::k_own_wording);
}

}  // namespace graft::failures
