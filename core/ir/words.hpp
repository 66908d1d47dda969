// Lists of words with spaces between them, as plugins give properties and choices.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace graft::host {

/// A null list has no words.
inline std::vector<std::string> split_words(const char* words) {
  std::vector<std::string> result;
  for (std::string_view rest = words != nullptr ? words : ""; !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(' '));
    if (!word.empty()) result.emplace_back(word);
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
  return result;
}

inline bool has_word(const char* words, std::string_view word) {
  return std::ranges::count(split_words(words), word) != 0;
}

}  // namespace graft::host
