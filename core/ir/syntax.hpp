// What the printer and the parser of the text form agree on.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <graft/ir.hpp>

namespace graft::host {

/// The bits of a NaN that tell it from other NaNs. Unless they are zero, they follow in decimal: `nan7`.
inline constexpr uint64_t k_nan_payload_mask = (uint64_t{1} << 51) - 1;
inline uint64_t nan_payload(double value) {
  return std::isnan(value) ? std::bit_cast<uint64_t>(value) & k_nan_payload_mask : 0;
}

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
