// The tokenizer. It finds where tokens begin and end; literals.cpp gives numbers and strings their values.
#include "lexer.hpp"

#include <unictype.h>
#include <unistr.h>

#include <algorithm>
#include <array>
#include <string>

namespace graft::python::syntax {
namespace {

using T = TokenKind;

struct Spelling {
  std::string_view text;
  TokenKind kind;
  Op op = Op::none;
};

// A spelling comes before those that are a prefix of it.
constexpr auto k_punctuation = std::to_array<Spelling>({
    {"(", T::open_parenthesis},
    {")", T::close_parenthesis},
    {",", T::comma},
    {"==", T::comparison, Op::equal},
    {"=", T::assign},
    {"[", T::open_bracket},
    {"]", T::close_bracket},
    {":=", T::walrus},
    {":", T::colon},
    {"...", T::ellipsis},
    {".", T::dot},
    {"+", T::other_operator, Op::add},
    {"->", T::arrow},
    {"-", T::other_operator, Op::subtract},
    {"**", T::double_star, Op::power},
    {"*", T::star, Op::multiply},
    {"//", T::other_operator, Op::floor_divide},
    {"/", T::other_operator, Op::divide},
    {"%", T::other_operator, Op::modulo},
    {"@", T::at, Op::matrix_multiply},
    {"<<", T::other_operator, Op::shift_left},
    {">>", T::other_operator, Op::shift_right},
    {"<=", T::comparison, Op::less_equal},
    {">=", T::comparison, Op::greater_equal},
    {"!=", T::comparison, Op::not_equal},
    {"<", T::comparison, Op::less},
    {">", T::comparison, Op::greater},
    {"&", T::other_operator, Op::bit_and},
    {"|", T::other_operator, Op::bit_or},
    {"^", T::other_operator, Op::bit_xor},
    {"~", T::tilde},
    {"{", T::open_brace},
    {"}", T::close_brace},
    {";", T::semicolon},
});

// In the order of TokenKind.
constexpr auto k_keywords = std::to_array<std::string_view>(
    {"and",      "as",    "assert",  "async", "await", "break",  "class", "continue", "def",   "del",  "elif",   "else",
     "except",   "False", "finally", "for",   "from",  "global", "if",    "import",   "in",    "is",   "lambda", "None",
     "nonlocal", "not",   "or",      "pass",  "raise", "return", "True",  "try",      "while", "with", "yield"});

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_quote(char letter) { return letter == '"' || letter == '\''; }
bool is_ascii(char letter) { return static_cast<unsigned char>(letter) < 0x80; }
char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }
bool starts_name(char letter) {
  return (lower(letter) >= 'a' && lower(letter) <= 'z') || letter == '_' || !is_ascii(letter);
}

bool is_digit_of(int base, char letter) {
  if (base == 16) return is_digit(letter) || (lower(letter) >= 'a' && lower(letter) <= 'f');
  return letter >= '0' && letter < '0' + base;
}

bool is_string_prefix(std::string_view word) {
  if (word.size() > 2) return false;
  std::string prefix(word);
  std::transform(prefix.begin(), prefix.end(), prefix.begin(), lower);
  constexpr auto k_prefixes = std::to_array<std::string_view>({"r", "u", "b", "f", "br", "rb", "fr", "rf"});
  return std::find(k_prefixes.begin(), k_prefixes.end(), prefix) != k_prefixes.end();
}

class Lexer {
 public:
  Lexer(const Source& source, Offset begin, Offset end)
      : source_(source), text_(std::string_view(source.text()).substr(0, end)), at_(begin) {}

  std::vector<Token> file() {
    tokens_.reserve(text_.size() / 3);
    while (start_line()) {
      logical_line();
      tokens_.push_back({T::newline, Op::none, std::min(at_++, last_offset())});
    }
    tokens_.insert(tokens_.end(), indents_.size() - 1, Token{T::dedent, Op::none, last_offset()});
    tokens_.push_back({T::end, Op::none, last_offset()});
    return std::move(tokens_);
  }

  std::vector<Token> expression() {
    tokens_.push_back({T::open_parenthesis, Op::none, at_});
    for (; at_ < text_.size(); ++at_) logical_line();
    tokens_.push_back({T::close_parenthesis, Op::none, last_offset()});
    tokens_.push_back({T::end, Op::none, last_offset()});
    return std::move(tokens_);
  }

 private:
  /// Indentation is measured with tabs of 8 columns and of 1. Lines must compare alike in both measures.
  struct Indentation {
    std::uint32_t wide = 0;
    std::uint32_t narrow = 0;
  };

  char peek(Offset ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }
  Offset last_offset() const { return static_cast<Offset>(text_.size() - 1); }
  void emit(TokenKind kind, Offset start, Op op = Op::none) {
    source_.count_work();
    tokens_.push_back({kind, op, start, at_ - start});
  }

  void skip_comment() {
    while (peek() != '\n' && peek() != '\0') ++at_;
  }

  void skip_continuation() {
    if (peek(1) != '\n') source_.fail(at_, "unexpected character after line continuation character");
    if (peek(2) == '\0') source_.fail(at_, "unexpected end of file after line continuation character");
    at_ += 2;
  }

  Indentation measure_indentation() {
    Indentation found;
    std::uint32_t before_continuation = 0;
    for (;; ++at_) {
      if (peek() == ' ') {
        found = {found.wide + 1, found.narrow + 1};
      } else if (peek() == '\t') {
        found = {((found.wide / 8) + 1) * 8, found.narrow + 1};
      } else if (peek() == '\f') {
        found = {};
      } else if (peek() == '\\') {
        if (before_continuation == 0) before_continuation = found.wide;
        skip_continuation();
        --at_;
      } else {
        return before_continuation == 0 ? found : Indentation{before_continuation, before_continuation};
      }
    }
  }

  /// Moves to the first token of the next line that has one. False at the end of the file.
  bool start_line() {
    for (;; ++at_) {
      const Indentation found = measure_indentation();
      if (peek() == '#') skip_comment();
      if (peek() == '\0') return false;
      if (peek() != '\n') {
        change_indentation(found);
        return true;
      }
    }
  }

  void change_indentation(Indentation found) {
    bool consistent = false;
    if (found.wide > indents_.back().wide) {
      consistent = found.narrow > indents_.back().narrow;
      indents_.push_back(found);
      emit(T::indent, at_);
    } else {
      for (; found.wide < indents_.back().wide; indents_.pop_back()) emit(T::dedent, at_);
      if (found.wide != indents_.back().wide) source_.fail(at_, "unindent does not match any outer indentation level");
      consistent = found.narrow == indents_.back().narrow;
    }
    if (!consistent) source_.fail(at_, "inconsistent use of tabs and spaces in indentation");
  }

  void logical_line() {
    for (char letter = peek(); letter != '\0' && (letter != '\n' || !brackets_.empty()); letter = peek()) {
      if (letter == ' ' || letter == '\t' || letter == '\f' || letter == '\n') {
        ++at_;
      } else if (starts_name(letter)) {
        word();
      } else if (is_digit(letter) || (letter == '.' && is_digit(peek(1)))) {
        number_literal();
      } else if (is_quote(letter)) {
        string_literal(at_);
      } else if (letter == '#') {
        skip_comment();
      } else if (letter == '\\') {
        skip_continuation();
      } else {
        punctuation();
      }
    }
    if (!brackets_.empty()) {
      source_.fail(brackets_.back(), std::string("'") + text_[brackets_.back()] + "' was never closed");
    }
  }

  [[noreturn]] void fail_character(ucs4_t code) const {
    std::string hexadecimal;
    for (; code != 0 || hexadecimal.size() < 4; code /= 16) hexadecimal.insert(0, 1, "0123456789ABCDEF"[code % 16]);
    source_.fail(at_, "invalid character U+" + hexadecimal);
  }

  void skip_unicode_letter(bool is_first) {
    ucs4_t code = 0;
    const int length = u8_mbtouc(&code, reinterpret_cast<const std::uint8_t*>(&text_[at_]), text_.size() - at_);
    if (!(is_first ? uc_is_property_xid_start(code) : uc_is_property_xid_continue(code))) fail_character(code);
    at_ += static_cast<Offset>(length);
  }

  void word() {
    const Offset start = at_;
    while (starts_name(peek()) || is_digit(peek())) {
      if (is_ascii(peek())) {
        ++at_;
      } else {
        skip_unicode_letter(at_ == start);
      }
    }
    const std::string_view text = text_.substr(start, at_ - start);
    if (is_quote(peek()) && is_string_prefix(text)) {
      string_literal(start);
      return;
    }
    const auto* keyword = text.size() < 2 ? k_keywords.end() : std::find(k_keywords.begin(), k_keywords.end(), text);
    const auto kind = static_cast<TokenKind>(static_cast<int>(T::keyword_and) + (keyword - k_keywords.begin()));
    emit(keyword == k_keywords.end() ? T::name : kind, start);
  }

  /// Digits with single underscores before or between them.
  void digits(int base) {
    do {
      if (peek() == '_') ++at_;
      if (!is_digit_of(base, peek())) source_.fail(at_, "invalid number literal");
      while (is_digit_of(base, peek())) ++at_;
    } while (peek() == '_');
  }

  void decimal_number() {
    const Offset start = at_;
    if (peek() != '.') digits(10);
    const std::string_view whole = text_.substr(start, at_ - start);
    if (peek() == '.') {
      ++at_;
      if (is_digit(peek())) digits(10);
    }
    const Offset sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if (lower(peek()) == 'e' && is_digit(peek(1 + sign))) {
      at_ += 1 + sign;
      digits(10);
    }
    if (lower(peek()) == 'j') ++at_;
    if (at_ - start == whole.size() && whole[0] == '0' && whole.find_first_not_of("0_") != std::string_view::npos) {
      source_.fail(start, "leading zeros in decimal integer literals are not permitted; use 0o for octal integers");
    }
  }

  void number_literal() {
    const Offset start = at_;
    const auto prefix = peek() == '0' ? std::string_view("box").find(lower(peek(1))) : std::string_view::npos;
    if (prefix == std::string_view::npos) {
      decimal_number();
    } else {
      at_ += 2;
      digits(std::array{2, 8, 16}[prefix]);
    }
    if (starts_name(peek()) || is_digit(peek())) {
      constexpr auto k_may_follow =
          std::to_array<std::string_view>({"and", "else", "for", "if", "in", "is", "not", "or"});
      const auto follows = [&](std::string_view keyword) { return text_.substr(at_).starts_with(keyword); };
      if (std::none_of(k_may_follow.begin(), k_may_follow.end(), follows))
        source_.fail(start, "invalid number literal");
    }
    emit(T::number, start);
  }

  void string_literal(Offset start) {
    const bool is_triple = peek(1) == peek() && peek(2) == peek();
    const std::string_view quotes = text_.substr(at_, is_triple ? 3 : 1);
    at_ += static_cast<Offset>(quotes.size());
    while (peek() != quotes[0] || !text_.substr(at_).starts_with(quotes)) {
      if (peek() == '\0' || (peek() == '\n' && !is_triple)) source_.fail(start, "unterminated string literal");
      at_ += peek() == '\\' ? 2 : 1;
    }
    at_ += static_cast<Offset>(quotes.size());
    emit(T::string, start);
  }

  void match_bracket(char letter) {
    constexpr std::string_view k_opening = "([{";
    constexpr std::string_view k_closing = ")]}";
    if (k_opening.find(letter) != std::string_view::npos) {
      brackets_.push_back(at_);
      return;
    }
    if (brackets_.empty()) source_.fail(at_, std::string("unmatched '") + letter + "'");
    const char opening = text_[brackets_.back()];
    if (k_opening.find(opening) != k_closing.find(letter)) {
      source_.fail(at_, std::string("closing '") + letter + "' does not match opening '" + opening + "'");
    }
    brackets_.pop_back();
  }

  void punctuation() {
    const Offset start = at_;
    const std::string_view rest = text_.substr(at_);
    const auto* found = std::find_if(k_punctuation.begin(), k_punctuation.end(), [&](const Spelling& entry) {
      return entry.text[0] == rest[0] && rest.starts_with(entry.text);
    });
    if (found == k_punctuation.end()) fail_character(static_cast<unsigned char>(rest[0]));
    if (found->kind >= T::open_parenthesis && found->kind <= T::close_brace) match_bracket(rest[0]);
    at_ += static_cast<Offset>(found->text.size());
    const bool is_augmented = found->op != Op::none && found->kind != T::comparison && peek() == '=';
    if (is_augmented) ++at_;
    emit(is_augmented ? T::augmented_assign : found->kind, start, found->op);
  }

  const Source& source_;
  std::string_view text_;
  Offset at_;
  std::vector<Token> tokens_;
  std::vector<Offset> brackets_;
  std::vector<Indentation> indents_{Indentation{}};
};

}  // namespace

std::string_view spelling(TokenKind kind) {
  if (kind >= T::keyword_and)
    return k_keywords[static_cast<std::size_t>(kind) - static_cast<std::size_t>(T::keyword_and)];
  const auto* found = std::find_if(k_punctuation.begin(), k_punctuation.end(),
                                   [&](const Spelling& entry) { return entry.kind == kind; });
  return found == k_punctuation.end() ? "" : found->text;
}

std::vector<Token> tokenize_file(const Source& source) {
  return Lexer(source, 0, static_cast<Offset>(source.text().size())).file();
}

std::vector<Token> tokenize_expression(const Source& source, Offset begin, Offset end) {
  return Lexer(source, begin, end).expression();
}

}  // namespace graft::python::syntax
