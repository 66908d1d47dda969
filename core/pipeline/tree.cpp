// Typed views of untyped YAML values.
#include "core/pipeline/tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <limits>

namespace graft::host {
namespace {

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

/// A number as from_chars wants it: no '+' in front and no '_' between digits.
std::string bare_number(const std::string& text) {
  std::string number = lower_case(text);
  if (number.starts_with('+') && !number.starts_with("+-")) number.erase(0, 1);
  if (!number.starts_with('_')) std::erase(number, '_');
  return number;
}

template <typename Number, typename... Base>
bool parse_whole(std::string_view text, Number& value, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc{} && end == text.data() + text.size();
}

std::string describe_value(const Tree& tree) {
  constexpr size_t k_max_shown = 60;
  switch (tree.kind) {
    case Tree::Kind::null: return "empty";
    case Tree::Kind::list: return "a list";
    case Tree::Kind::map: return "a map";
    case Tree::Kind::scalar: break;
  }
  return fmt::format("'{}{}'", tree.text.substr(0, k_max_shown), tree.text.size() > k_max_shown ? "..." : "");
}

}  // namespace

const Tree* Tree::find(std::string_view name) const {
  if (kind != Kind::map) return nullptr;
  const auto member = std::find_if(items.begin(), items.end(), [&](const Tree& item) { return item.key == name; });
  return member == items.end() ? nullptr : &*member;
}

void Tree::set(Tree member) {
  kind = Kind::map;
  const auto old = std::find_if(items.begin(), items.end(), [&](const Tree& item) { return item.key == member.key; });
  (old == items.end() ? items.emplace_back() : *old) = std::move(member);
}

void Tree::refuse(std::string_view what, std::string_view expected) const {
  // An absent value has no place of its own: the parser reports that of the next token.
  const bool use_key = kind == Kind::null && !key_place.file.empty();
  throw PipelineError(use_key ? key_place : place,
                      fmt::format("{} must be {}, but it is {}", what, expected, describe_value(*this)));
}

const std::string& Tree::as_text(std::string_view what) const {
  if (kind != Kind::scalar) refuse(what, "text");
  return text;
}

bool Tree::as_bool(std::string_view what) const {
  const std::string word = lower_case(text);
  if (word == "true" || word == "yes" || word == "on" || word == "1") return true;
  if (word == "false" || word == "no" || word == "off" || word == "0") return false;
  refuse(what, "true or false");
}

int64_t Tree::as_integer(std::string_view what) const {
  const std::string number = bare_number(text);
  const bool hexadecimal = number.starts_with("0x") && !number.starts_with("0x-");
  int64_t value = 0;
  if (!parse_whole(std::string_view(number).substr(hexadecimal ? 2 : 0), value, hexadecimal ? 16 : 10)) {
    refuse(what, "a whole number of at most 64 bits");
  }
  return value;
}

double Tree::as_real(std::string_view what) const {
  const std::string number = bare_number(text);
  if (number == ".inf") return std::numeric_limits<double>::infinity();
  if (number == "-.inf") return -std::numeric_limits<double>::infinity();
  if (number == ".nan") return std::numeric_limits<double>::quiet_NaN();
  double value = 0;
  if (!parse_whole(number, value)) refuse(what, "a number");
  return value;
}

const std::vector<Tree>& Tree::as_list(std::string_view what) const {
  if (kind != Kind::list && kind != Kind::null) refuse(what, "a list");
  return items;
}

const std::vector<Tree>& Tree::as_map(std::string_view what) const {
  if (kind != Kind::map && kind != Kind::null) refuse(what, "a map");
  return items;
}

}  // namespace graft::host
