// Reads the words, numbers and strings of the text form. White space and `//` comments separate them.
#pragma once

#include <charconv>

#include "core/ir/syntax.hpp"

namespace graft::host {

class Scanner {
 public:
  /// Unlike a location, it does not stay in the module.
  struct Place {
    uint32_t line;
    uint32_t column;
  };

  Scanner(Module module, std::string_view source, std::string_view file)
      : module_(module), source_(source), file_(module.literal(file)) {
    if (source_.starts_with("\xef\xbb\xbf")) line_start_ = at_ = 3;
    skip_space();
  }

  bool done() const { return at_ == source_.size(); }
  char peek() const { return done() ? '\0' : source_[at_]; }
  Place place() const { return {line_, static_cast<uint32_t>(at_ - line_start_ + 1)}; }
  Location location(Place where) const { return module_.location(file_, where.line, where.column); }
  Location location() const { return location(place()); }
  [[noreturn]] void fail(std::string message) const { refuse(std::move(message), {}, location()); }

  /// Whether the punctuation or the whole word comes next.
  bool sees(std::string_view token) const {
    const std::string_view rest = source_.substr(at_);
    return rest.starts_with(token) &&
           !(starts_word(token[0]) && rest.size() > token.size() && continues_word(rest[token.size()]));
  }

  bool accept(std::string_view token) { return sees(token) && (take(token.size()), true); }

  void expect(std::string_view token) {
    if (!accept(token)) fail(text("expected '", token, "'"));
  }

  /// A word, a number or a quoted string.
  std::string name() {
    if (peek() == '"') return quoted();
    const size_t length = span_of(continues_word);
    if (length == 0) fail("expected a name");
    return std::string(take(length));
  }

  bool sees_number() const { return is_digit(peek()) || peek() == '-' || sees("inf") || sees("nan"); }
  bool sees_real() const { return number_text().find_first_of(".eEn") != std::string_view::npos; }

  template <class Number>
  Number number() {
    const std::string_view digits = number_text();
    Number value{};
    const char* end = digits.data() + digits.size();
    std::from_chars_result read = std::from_chars(digits.data(), end, value);
    if constexpr (std::is_same_v<Number, double>) {
      if (uint64_t payload = 0; std::isnan(value) && read.ptr != end) {
        read = std::from_chars(read.ptr, end, payload);
        value = std::bit_cast<double>(std::bit_cast<uint64_t>(value) | (payload & k_nan_payload_mask));
      }
    }
    if (read.ec != std::errc() || read.ptr != end) fail("expected a number in range");
    take(digits.size());
    return value;
  }

  std::string quoted() {
    if (peek() != '"') fail("expected a string");
    std::string value;
    size_t at = at_ + 1;
    for (; at < source_.size() && source_[at] != '"' && source_[at] != '\n'; ++at) {
      if (source_[at] != '\\' || at + 1 == source_.size()) {
        value += source_[at];
      } else if (source_[++at] == 'x') {
        value += hex_byte(source_.substr(at + 1, 2));
        at += 2;
      } else {
        value += source_[at] == 'n' ? '\n' : source_[at];
      }
    }
    if (at >= source_.size() || source_[at] != '"') fail("this string does not end");
    take(at + 1 - at_);
    return value;
  }

  char hex_byte(std::string_view digits) const {
    unsigned char byte = 0;
    if (digits.size() != 2 || std::from_chars(digits.data(), digits.data() + 2, byte, 16).ptr != digits.data() + 2) {
      fail("expected two hexadecimal digits");
    }
    return static_cast<char>(byte);
  }

  /// Passes over one string, word or other character.
  void skip_token() { peek() == '"' ? void(quoted()) : void(take(std::max<size_t>(span_of(continues_word), 1))); }

 private:
  template <class Test>
  size_t span_of(const Test& test) const {
    size_t end = at_;
    while (end < source_.size() && test(source_[end])) ++end;
    return end - at_;
  }

  std::string_view number_text() const {
    return source_.substr(at_, span_of([](char c) { return continues_word(c) || c == '-' || c == '+'; }));
  }

  std::string_view take(size_t length) {
    const std::string_view token = source_.substr(at_, length);
    at_ += length;
    skip_space();
    return token;
  }

  void skip_space() {
    for (; !done(); ++at_) {
      if (peek() == '/' && sees("//")) at_ += span_of([](char c) { return c != '\n' && c != '\r'; });
      if (peek() == '\n') {
        ++line_;
        line_start_ = at_ + 1;
      } else if (peek() != ' ' && peek() != '\t' && peek() != '\r') {
        return;
      }
    }
  }

  Module module_;
  std::string_view source_;
  Attr file_;
  size_t at_ = 0;
  size_t line_start_ = 0;
  uint32_t line_ = 1;
};

}  // namespace graft::host
