// A Python string may hold zero bytes, at the first of which a C string ends.
#pragma once

#include <string>
#include <string_view>

namespace graft::host {

/// Writes each as Python's repr does, for a message or a name that travels as a C string.
inline std::string escape_zero_bytes(std::string_view text) {
  std::string escaped;
  for (const char& c : text) escaped += c == '\0' ? std::string_view("\\x00") : std::string_view(&c, 1);
  return escaped;
}

}  // namespace graft::host
