// Splits Python source into tokens.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tree.hpp"

namespace graft::python::syntax {

enum class TokenKind : std::uint8_t {
  end,
  newline,
  indent,
  dedent,
  name,
  number,
  string,

  open_parenthesis,
  close_parenthesis,
  open_bracket,
  close_bracket,
  open_brace,
  close_brace,
  comma,
  colon,
  semicolon,
  dot,
  ellipsis,
  arrow,
  walrus,
  assign,
  augmented_assign,
  comparison,
  star,
  double_star,
  at,
  tilde,
  other_operator,

  keyword_and,
  keyword_as,
  keyword_assert,
  keyword_async,
  keyword_await,
  keyword_break,
  keyword_class,
  keyword_continue,
  keyword_def,
  keyword_del,
  keyword_elif,
  keyword_else,
  keyword_except,
  keyword_false,
  keyword_finally,
  keyword_for,
  keyword_from,
  keyword_global,
  keyword_if,
  keyword_import,
  keyword_in,
  keyword_is,
  keyword_lambda,
  keyword_none,
  keyword_nonlocal,
  keyword_not,
  keyword_or,
  keyword_pass,
  keyword_raise,
  keyword_return,
  keyword_true,
  keyword_try,
  keyword_while,
  keyword_with,
  keyword_yield,
};

struct Token {
  TokenKind kind = TokenKind::end;
  Op op = Op::none;  // What an operator means between two operands.
  Offset offset = 0;
  std::uint32_t length = 0;
};

/// How a keyword or a punctuation token is written.
std::string_view spelling(TokenKind kind);

/// The tokens of the whole file, with TokenKind::end last.
std::vector<Token> tokenize_file(const Source& source);

/// The tokens of an expression inside an f-string, as if it stood in parentheses, with TokenKind::end last.
std::vector<Token> tokenize_expression(const Source& source, Offset begin, Offset end);

}  // namespace graft::python::syntax
