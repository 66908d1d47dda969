// The difference between two texts, by lines.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace graft::host {

struct DiffLine {
  char mark;  ///< ' ' in both, '-' only in the old text, '+' only in the new one, or '@' for equal lines left out.
  std::string_view text;
};

std::vector<std::string_view> split_lines(std::string_view text);

/// The changed lines, with three lines of context. Lines that differ only in the numbers of values (%12) are equal
/// if `ignore_numbering` is set, since one new node renumbers all that follow.
std::vector<DiffLine> diff_lines(std::string_view before, std::string_view after, bool ignore_numbering);

}  // namespace graft::host
