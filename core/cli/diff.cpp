// Myers' shortest edit script. Past a number of edits it gives up, and shows the whole as replaced.
#include "core/cli/diff.hpp"

#include <algorithm>
#include <unordered_map>

namespace graft::host {
namespace {

constexpr int k_max_edits = 3000;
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

/// For each number of edits, how far into the old text each diagonal reaches.
using Reach = std::vector<std::vector<int>>;

int reach_of(const Reach& reach, int edits, int diagonal) { return reach[edits][(diagonal + edits) / 2]; }

bool comes_by_insertion(const Reach& reach, int edits, int diagonal) {
  return diagonal == -edits ||
         (diagonal != edits && reach_of(reach, edits - 1, diagonal - 1) < reach_of(reach, edits - 1, diagonal + 1));
}

int start_of(const Reach& reach, int edits, int diagonal) {
  if (edits == 0) return 0;
  return comes_by_insertion(reach, edits, diagonal) ? reach_of(reach, edits - 1, diagonal + 1)
                                                    : reach_of(reach, edits - 1, diagonal - 1) + 1;
}

std::string trace_back(const Reach& reach, int diagonal) {
  std::string marks;
  for (auto edits = static_cast<int>(reach.size()) - 1; edits >= 0; --edits) {
    marks.append(reach_of(reach, edits, diagonal) - start_of(reach, edits, diagonal), ' ');
    if (edits == 0) break;
    const bool inserted = comes_by_insertion(reach, edits, diagonal);
    marks += inserted ? '+' : '-';
    diagonal += inserted ? 1 : -1;
  }
  return {marks.rbegin(), marks.rend()};
}

/// One mark for each line of the merged texts.
std::string edit_script(const Keys& before, const Keys& after) {
  const auto old_size = static_cast<int>(before.size()), new_size = static_cast<int>(after.size());
  Reach reach;
  for (int edits = 0; edits <= k_max_edits; ++edits) {
    reach.emplace_back();
    for (int diagonal = -edits; diagonal <= edits; diagonal += 2) {
      int x = start_of(reach, edits, diagonal);
      while (x < old_size && x - diagonal < new_size && before[x] == after[x - diagonal]) ++x;
      reach.back().push_back(x);
      if (x == old_size && x - diagonal == new_size) return trace_back(reach, diagonal);
    }
  }
  return std::string(before.size(), '-') + std::string(after.size(), '+');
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
