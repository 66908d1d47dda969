// Between texts and numbers, and between strings and bytes.
#include <unictype.h>
#include <unistr.h>

#include <charconv>
#include <cmath>
#include <cstdio>
#include <graft/ops/integers.hpp>

#include "text.hpp"

namespace graft::texts {
namespace {

GraftValue code_of(const Launch& launch, size_t /*option*/) {
  const Text whole(launch.input(0));
  if (whole.size() != 1)
    raise_error("TypeError", text("ord() expected a character, but string of length ", whole.size(), " found"));
  std::string_view rest = whole.view();
  return int_value(whole.take_first(rest));
}

GraftValue character_of(const Launch& launch, size_t /*option*/) {
  const int64_t code = launch.integer(0);
  if (code != static_cast<int32_t>(code)) raise_error("OverflowError", "Python int too large to convert to C int");
  if (code < 0 || code > 0x10FFFF) raise_error("ValueError", "chr() arg not in range(0x110000)");
  std::string character;
  append_character(character, static_cast<char32_t>(code));
  return new_string(launch, character);
}

GraftValue bytes_of(const Launch& launch, size_t /*option*/) {
  std::string bytes;
  for (const GraftValue& item : elements_of(launch.input(0))) {
    if ((item.kind != GRAFT_KIND_NUMBER && item.kind != GRAFT_KIND_SCALAR) || is_float(static_cast<DType>(item.dtype)))
      raise_error("TypeError", "an item cannot be interpreted as an integer");
    if (integer_of(item) < 0 || integer_of(item) > UINT8_MAX)
      raise_error("ValueError", "bytes must be in range(0, 256)");
    bytes += static_cast<char>(integer_of(item));
  }
  return new_string(launch, bytes);
}

// Encodings

/// Python's `int` quotes no more of a wrong literal.
constexpr size_t k_most_quoted = 200;

std::string first_characters(std::string whole, size_t count) {
  const auto is_beyond = [&](char byte) { return (static_cast<uint8_t>(byte) & 0xC0U) != 0x80 && count-- == 0; };
  whole.erase(std::ranges::find_if(whole, is_beyond), whole.end());
  return whole;
}

char lowered(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

/// The operands (text, encoding, errors).
class Codec {
 public:
  explicit Codec(const Launch& launch) : errors_(string_of(launch.input(2))) {
    for (const char letter : string_of(launch.input(1))) {
      if (letter != '-' && letter != '_') name_ += lowered(letter);
    }
    if (name_ == "ascii" || name_ == "usascii") end_ = 0x80;
    if (name_ == "latin1" || name_ == "latin" || name_ == "iso88591") end_ = 0x100;
    if (is_utf8() && name_ != "utf8")
      raise_error("NotImplementedError",
                  text("graft has UTF-8, ASCII and Latin-1, but not the encoding '", name_, "'"));
  }

  bool is_utf8() const { return end_ == 0; }
  /// Of an encoding with one byte for each character.
  bool has(char32_t character) const { return character < end_; }

  /// What stands for the `count` characters or bytes from `position` on, which cannot be converted.
  std::string_view substitute(bool is_decoding, int64_t position, int64_t count, char32_t first, bool is_last) const {
    if (errors_ == "ignore") return "";
    if (errors_ == "replace") return is_decoding ? "\uFFFD" : "?";
    if (errors_ != "strict") raise_error("NotImplementedError", text("graft lacks the error handler '", errors_, "'"));
    const std::string subject = count > 1     ? (is_decoding ? "bytes" : "characters")
                                : is_decoding ? text("byte 0", escaped(first))
                                              : text("character '\\", escaped(first), "'");
    const std::string cause = !is_utf8()                     ? text("ordinal not in range(", uint32_t{end_}, ")")
                              : first < 0xC2 || first > 0xF4 ? "invalid start byte"
                              : is_last                      ? "unexpected end of data"
                                                             : "invalid continuation byte";
    raise_error(is_decoding ? "UnicodeDecodeError" : "UnicodeEncodeError",
                text("'",
                     is_utf8()      ? "utf-8"
                     : end_ == 0x80 ? "ascii"
                                    : "latin-1",
                     "' codec can't ", is_decoding ? "decode " : "encode ", subject, " in position ", position,
                     count > 1 ? text('-', position + count - 1) : "", ": ", cause));
  }

  bool is_strict() const { return errors_ == "strict"; }

 private:
  /// As in "xe9" and "u20ac".
  static std::string escaped(char32_t character) {
    const unsigned digits = character < 0x100 ? 2 : character < 0x10000 ? 4 : 8;
    std::string out(1, digits == 2 ? 'x' : digits == 4 ? 'u' : 'U');
    for (unsigned digit = digits; digit-- > 0;) out += "0123456789abcdef"[(character >> (4 * digit)) & 15U];
    return out;
  }

  std::string name_;
  std::string_view errors_;
  char32_t end_ = 0;
};

GraftValue encode(const Launch& launch, size_t /*option*/) {
  const Text whole(launch.input(0));
  const Codec codec(launch);
  if (codec.is_utf8()) return retain(launch.input(0));
  std::string bytes;
  int64_t position = 0;
  for (std::string_view rest = whole.view(); !rest.empty(); ++position) {
    const char32_t character = whole.take_first(rest);
    if (codec.has(character)) {
      bytes += static_cast<char>(character);
      continue;
    }
    int64_t count = 1;
    while (codec.is_strict() && !rest.empty() && !codec.has(whole.take_first(rest))) ++count;
    bytes += codec.substitute(false, position, count, character, false);
  }
  return new_string(launch, bytes);
}

/// How many bytes could begin a character, though none follows from them. Python replaces them as one.
size_t broken_length(std::string_view rest) {
  const auto is_unfinished = [&](size_t length) {
    // libunistring tells an impossible second byte only once the character is whole.
    const std::string finished = text(rest.substr(0, length), "\x80\x80");
    ucs4_t character = 0;
    return u8_mbtoucr(&character, reinterpret_cast<const uint8_t*>(finished.data()), finished.size()) > 0;
  };
  size_t length = 1;
  while (length < rest.size() && is_unfinished(length + 1)) ++length;
  return length;
}

GraftValue decode(const Launch& launch, size_t /*option*/) {
  const std::string_view bytes = Text(launch.input(0)).view();
  const Codec codec(launch);
  std::string string;
  for (size_t offset = 0; offset < bytes.size();) {
    const auto* start = reinterpret_cast<const uint8_t*>(&bytes[offset]);
    ucs4_t character = *start;
    const int length = codec.is_utf8() ? u8_mbtoucr(&character, start, bytes.size() - offset) : codec.has(character);
    if (length > 0) {
      append_character(string, character);
      offset += static_cast<size_t>(length);
    } else {
      const size_t count = codec.is_utf8() ? broken_length(bytes.substr(offset)) : 1;
      string += codec.substitute(true, static_cast<int64_t>(offset), static_cast<int64_t>(count), *start,
                                 offset + count == bytes.size());
      offset += count;
    }
  }
  return new_string(launch, string);
}

// Numbers

/// The text of a number in lower case, with ASCII digits, and without its sign and the white space around it.
struct Numeral {
  std::string body;
  bool is_negative = false;

  explicit Numeral(const Text& whole) {
    for (std::string_view rest = whole.view(); !rest.empty();) {
      const char32_t character = whole.take_first(rest);
      const int digit = character < 0x80 || whole.is_bytes() ? -1 : uc_decimal_value(character);
      const bool is_blank = whole.is_space(character) && (character < '\x1c' || character > '\x1f');
      body += is_blank           ? ' '
              : digit >= 0       ? static_cast<char>('0' + digit)
              : character < 0x80 ? lowered(static_cast<char>(character))
                                 : '?';
    }
    body.erase(body.find_last_not_of(' ') + 1).erase(0, body.find_first_not_of(' '));
    is_negative = body.starts_with('-');
    if (is_negative || body.starts_with('+')) body.erase(0, 1);
  }

  /// Says whether the rest may be a number: each underscore stood between two `digits`, and no second sign leads.
  bool drop_underscores(std::string_view digits) {
    for (size_t at = body.find('_'); at != k_nowhere; at = body.find('_', at)) {
      if (at == 0 || digits.find(body[at - 1]) == k_nowhere || digits.find(body[at + 1]) == k_nowhere) return false;
      body.erase(at, 1);
    }
    return !body.empty() && !body.starts_with('-');
  }
};

/// As repr() writes a text without unusual characters.
std::string quoted(const Text& whole) {
  constexpr std::string_view k_escaped = "\n\r\t\\";
  const char quote = whole.view().find('\'') != k_nowhere && whole.view().find('"') == k_nowhere ? '"' : '\'';
  std::string out = text(whole.is_bytes() ? "b" : "", quote);
  for (const char byte : whole.view()) {
    const size_t escape = k_escaped.find(byte);
    if (escape != k_nowhere || byte == quote) out += '\\';
    out += escape != k_nowhere ? "nrt\\"[escape] : whole.is_bytes() && !starts_code_point(byte) ? '?' : byte;
  }
  return out + quote;
}

struct IntegerNumeral {
  std::string digits;
  int base;
  bool is_negative;
  /// None if it needs more than 64 bits.
  std::optional<uint64_t> magnitude;
};

/// The operands are a text and a base.
IntegerNumeral read_integer_numeral(const Launch& launch) {
  const Text whole(launch.input(0));
  const int64_t given = launch.integer(1);
  if (given < 0 || given == 1 || given > 36) raise_error("ValueError", "int() base must be >= 2 and <= 36, or 0");
  Numeral numeral(whole);
  std::string& digits = numeral.body;
  const size_t prefix = digits.size() > 1 && digits[0] == '0' ? std::string_view("box").find(digits[1]) : k_nowhere;
  const int named = prefix == k_nowhere ? 10 : std::array{2, 8, 16}[prefix];
  const int base = given == 0 ? named : static_cast<int>(given);
  if (prefix != k_nowhere && base == named) digits.erase(0, digits[2] == '_' ? 3 : 2);
  const bool is_spelled_well = numeral.drop_underscores("0123456789abcdefghijklmnopqrstuvwxyz");
  const bool looks_octal =
      given == 0 && base == 10 && digits.starts_with('0') && digits.find_first_not_of('0') != k_nowhere;
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), magnitude, base);
  if (!is_spelled_well || looks_octal || end != digits.data() + digits.size())
    raise_error("ValueError", text("invalid literal for int() with base ", given, ": ",
                                   first_characters(quoted(whole), k_most_quoted)));
  return {std::move(digits), base, numeral.is_negative, error == std::errc{} ? std::optional(magnitude) : std::nullopt};
}

GraftValue parse_integer(const Launch& launch, size_t /*option*/) {
  const auto [digits, base, is_negative, magnitude] = read_integer_numeral(launch);
  if (!magnitude || *magnitude > uint64_t{INT64_MAX} + (is_negative ? 1 : 0))
    raise_error("OverflowError", "the integer does not fit in 64 bits");
  return int_value(static_cast<int64_t>(is_negative ? 0 - *magnitude : *magnitude));
}

GraftValue numeral_digits(const Launch& launch, size_t /*option*/) {
  const IntegerNumeral numeral = read_integer_numeral(launch);
  return new_string(launch, text(static_cast<char>(numeral.base), numeral.is_negative ? '-' : '+', numeral.digits));
}

GraftValue parse_real(const Launch& launch, size_t /*option*/) {
  const Text whole(launch.input(0));
  Numeral numeral(whole);
  const bool is_spelled_well = numeral.drop_underscores("0123456789");
  const std::string& digits = numeral.body;
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (!is_spelled_well || digits.ends_with(')') || end != digits.data() + digits.size())
    raise_error("ValueError", text("could not convert string to float: ", quoted(whole)));
  if (error != std::errc{}) {
    // Out of range: the place of the first digit and the exponent tell on which side.
    const size_t exponent = std::min(digits.find('e'), digits.size());
    const auto point = static_cast<double>(std::min(digits.find('.'), exponent));
    const double power = exponent < digits.size() ? std::strtod(&digits[exponent + 1], nullptr) : 0;
    value = point - static_cast<double>(digits.find_first_not_of("0.")) + power > 0 ? INFINITY : 0;
  }
  return float_value(numeral.is_negative ? -value : value);
}

DType float_of_size(int64_t size) { return size == 2 ? DType::F16 : size == 4 ? DType::F32 : DType::F64; }

GraftValue bits_of_real(const Launch& launch, size_t /*option*/) {
  const DType dtype = float_of_size(launch.integer(1));
  const double given = read_real(launch.tensor(0).dtype, launch.tensor(0).data);
  int64_t bits = 0;
  // The spare bits of a NaN hold its serial number.
  write_real(dtype, &bits, std::isnan(given) ? std::copysign(std::numeric_limits<double>::quiet_NaN(), given) : given);
  if (std::isfinite(given) && std::isinf(read_real(dtype, &bits)))
    raise_error("OverflowError", "float too large to pack");
  return int_value(bits);
}

GraftValue real_of_bits(const Launch& launch, size_t /*option*/) {
  const int64_t bits = launch.integer(0);
  return float_value(read_real(float_of_size(launch.integer(1)), &bits));
}

GraftValue print_error(const Launch& launch, size_t /*option*/) {
  const std::string_view string = string_of(launch.input(0));
  if (std::fwrite(string.data(), 1, string.size(), stderr) != string.size())
    raise_error("OSError", "cannot write to the standard error stream");
  return none_value();
}

}  // namespace

std::vector<TextOperation> conversion_operations() {
  using enum Role;
  return {
      {ops::string_code, {Text}, Int, effect::fail, code_of},
      {ops::string_of_code, {Int}, String, effect::fail, character_of},
      {ops::string_of_bytes, {IntList}, String, effect::fail, bytes_of},
      {ops::string_encode, {String, String, String}, String, effect::fail, encode},
      {ops::string_decode, {Text, String, String}, String, effect::fail, decode},
      {ops::parse_integer, {Text, Int}, Int, effect::fail, parse_integer},
      {ops::integers::numeral_digits, {Text, Int}, String, effect::fail, numeral_digits},
      {ops::parse_real, {Text}, Real, effect::fail, parse_real},
      {ops::bits_of_real, {Real, Int}, Int, effect::fail, bits_of_real},
      {ops::real_of_bits, {Int, Int}, Real, {}, real_of_bits},
      {ops::print_error, {String}, None, effect::io | effect::fail, print_error},
  };
}

}  // namespace graft::texts
