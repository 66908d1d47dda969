// What the printer and the parser of the text form agree on.
#pragma once

#include <graft/ir.hpp>

namespace graft::host {

inline constexpr std::string_view k_hex_digits = "0123456789abcdef";

inline constexpr std::array<std::pair<std::string_view, Effects>, 7> k_effect_names = {{
    {"read", effect::read},
    {"write", effect::write},
    {"io", effect::io},
    {"fail", effect::fail},
    {"allocate", effect::allocate},
    {"keep", effect::keep},
    {"unordered", effect::unordered},
}};

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool starts_word(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
constexpr bool continues_word(char c) { return starts_word(c) || is_digit(c) || c == '.'; }

}  // namespace graft::host
