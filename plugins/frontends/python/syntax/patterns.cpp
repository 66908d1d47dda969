// The grammar of the match statement. A pattern's node keeps the values that it reads and the names that it binds.
#include "parser.hpp"

namespace graft::python::syntax {

using T = TokenKind;

/// `match` is also an ordinary name, but no simple statement ends in a colon.
bool Parser::at_match_statement() const {
  if (!at(T::name) || text(peek()) != "match") return false;
  std::size_t last = 0;
  while (peek(last + 1).kind != T::newline) ++last;
  return peek(last).kind == T::colon;
}

Node Parser::match_statement() {
  const Open node = open(tokens_[next_++].offset);
  add(tuple_of(&Parser::star_named_expression));
  expect(T::colon);
  expect(T::newline);
  if (!accept(T::indent)) fail(here(), "expected an indented block");
  while (!accept(T::dedent)) {
    if (text(peek()) != "case") fail_expected("'case'");
    const Open sequence = open(tokens_[next_++].offset);
    do {
      add(pattern_item());
    } while (accept(T::comma) && !at(T::colon) && !at(T::keyword_if));
    add(close(sequence, Kind::pattern));
    add(accept(T::keyword_if) ? named_expression() : Node{});
    add(block());
  }
  return close(node, Kind::match_statement);
}

Node Parser::pattern() {
  const Nesting nesting(*this);
  const Open node = open(here());
  add(closed_pattern());
  while (at(T::other_operator) && peek().op == Op::bit_or) {
    ++next_;
    add(closed_pattern());
  }
  if (accept(T::keyword_as)) add(capture());
  return close(node, Kind::pattern);
}

Node Parser::closed_pattern() {
  const Open node = open(here());
  if (accept(T::open_parenthesis)) {
    pattern_items(T::close_parenthesis);
  } else if (accept(T::open_bracket)) {
    pattern_items(T::close_bracket);
  } else if (accept(T::open_brace)) {
    pattern_items(T::close_brace);
  } else if (!at(T::name)) {
    constexpr int k_sum_precedence = 5;  // Admits `-1 + 2j` and stops before `|`.
    add(arithmetic(k_sum_precedence));
  } else if (peek(1).kind != T::dot && peek(1).kind != T::open_parenthesis) {
    add(capture());
  } else {
    Node value = name();
    while (accept(T::dot)) value = attribute(value, node.offset);
    add(value);
    if (accept(T::open_parenthesis)) pattern_items(T::close_parenthesis);
  }
  return close(node, Kind::pattern);
}

Node Parser::pattern_item() {
  if (accept(T::star) || accept(T::double_star)) return capture();
  if (at(T::name) && peek(1).kind == T::assign) next_ += 2;
  return pattern();
}

void Parser::pattern_items(TokenKind closing) {
  while (!at(closing)) {
    const bool has_key = closing == T::close_brace && !at(T::double_star);
    if (has_key) {
      add(arithmetic());
      expect(T::colon);
    }
    add(has_key ? pattern() : pattern_item());
    if (!accept(T::comma)) break;
  }
  expect(closing);
}

Node Parser::capture() {
  const Node bound = name();
  return make(Kind::binding, bound.offset, {Node{}, tree_.text(bound) == "_" ? Node{} : bound});
}

}  // namespace graft::python::syntax
