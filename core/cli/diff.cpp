#include "core/cli/diff.hpp"

#include <algorithm>
#include <dtl/dtl.hpp>
#include <unordered_map>

namespace graft::host {
namespace {

constexpr size_t k_context = 3;

using Keys = std::vector<size_t>;

Keys keys_of(const std::vector<std::string_view>& lines, bool ignore_numbering,
             std::unordered_map<std::string, size_t>& known) {
  Keys keys;
  for (const std::string_view line : lines) {
    std::string key;
    for (const char c : line) {
      if (!(ignore_numbering && key.ends_with('%') && c >= '0' && c <= '9')) key += c;
    }
    keys.push_back(known.emplace(std::move(key), known.size()).first->second);
  }
  return keys;
}

/// One mark for each line of the merged texts.
std::string edit_script(const Keys& before, const Keys& after) {
  dtl::Diff<size_t> diff(before, after);
  diff.compose();
  std::string marks;
  for (const auto& [key, edit] : diff.getSes().getSequence()) {
    marks += edit.type == dtl::SES_ADD ? '+' : edit.type == dtl::SES_DELETE ? '-' : ' ';
  }
  return marks;
}

}  // namespace

std::vector<std::string_view> split_lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
  }
  return lines;
}

std::vector<DiffLine> diff_lines(std::string_view before, std::string_view after, bool ignore_numbering) {
  const auto old_lines = split_lines(before), new_lines = split_lines(after);
  std::unordered_map<std::string, size_t> known;
  const std::string marks =
      edit_script(keys_of(old_lines, ignore_numbering, known), keys_of(new_lines, ignore_numbering, known));
  std::vector<DiffLine> lines;
  for (size_t i = 0, x = 0, y = 0; i < marks.size(); ++i) {
    const size_t first = i - std::min(i, k_context);
    if (std::string_view(marks).substr(first, i - first + k_context + 1).find_first_of("+-") !=
        std::string_view::npos) {
      lines.push_back({marks[i], marks[i] == '-' ? old_lines[x] : new_lines[y]});
    } else if (lines.empty() || lines.back().mark != '@') {
      lines.push_back({'@', {}});
    }
    x += marks[i] != '+' ? 1 : 0;
    y += marks[i] != '-' ? 1 : 0;
  }
  return lines;
}

}  // namespace graft::host
