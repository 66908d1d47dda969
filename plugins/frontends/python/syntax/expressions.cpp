// The grammar of expressions, from the weakest binding to the strongest, then argument and parameter lists.
#include <unordered_set>

#include "parser.hpp"

namespace graft::python::syntax {
namespace {

using T = TokenKind;

/// How tightly a left-associative operator binds; 0 for any other token.
int precedence(const Token& token) {
  if (token.kind == T::augmented_assign) return 0;
  switch (token.op) {
    case Op::bit_or: return 1;
    case Op::bit_xor: return 2;
    case Op::bit_and: return 3;
    case Op::shift_left:
    case Op::shift_right: return 4;
    case Op::add:
    case Op::subtract: return 5;
    case Op::multiply:
    case Op::matrix_multiply:
    case Op::divide:
    case Op::floor_divide:
    case Op::modulo: return 6;
    default: return 0;
  }
}

Op unary_operator(const Token& token) {
  if (token.kind == T::tilde) return Op::invert;
  if (token.kind != T::other_operator) return Op::none;
  if (token.op == Op::add) return Op::plus;
  return token.op == Op::subtract ? Op::negate : Op::none;
}

}  // namespace

bool Parser::at_expression() const {
  switch (peek().kind) {
    case T::name:
    case T::number:
    case T::string:
    case T::open_parenthesis:
    case T::open_bracket:
    case T::open_brace:
    case T::ellipsis:
    case T::star:
    case T::keyword_await:
    case T::keyword_false:
    case T::keyword_lambda:
    case T::keyword_none:
    case T::keyword_not:
    case T::keyword_true: return true;
    default: return unary_operator(peek()) != Op::none;
  }
}

/// One element, or a tuple without parentheses.
Node Parser::tuple_of(Rule element) {
  const Open tuple = open(here());
  const Node first = (this->*element)();
  if (!at(T::comma)) return first;
  add(first);
  while (accept(T::comma) && at_expression()) add((this->*element)());
  return close(tuple, Kind::tuple);
}

Node Parser::star_expressions() {
  const Node node = tuple_of(&Parser::star_expression);
  if (node.is(Kind::starred)) fail(node.offset, "a starred expression must be in a list or tuple");
  return node;
}

Node Parser::yield_or_expressions() {
  const Offset start = here();
  if (!accept(T::keyword_yield)) return star_expressions();
  if (accept(T::keyword_from)) return make(Kind::yield_from, start, {expression()});
  return make(Kind::yield, start, {at_expression() ? star_expressions() : Node{}});
}

Node Parser::star_expression() {
  const Offset start = here();
  return accept(T::star) ? make(Kind::starred, start, {arithmetic()}) : expression();
}

Node Parser::star_named_expression() { return at(T::star) ? star_expression() : named_expression(); }

Node Parser::named_expression() {
  if (!at(T::name) || peek(1).kind != T::walrus) return expression();
  const Node bound = name();
  expect(T::walrus);
  return make(Kind::named, bound.offset, {bound, expression()});
}

Node Parser::expression() {
  const Nesting nesting(*this);
  const Open chain = open(here());
  for (;;) {
    const Node value = at(T::keyword_lambda) ? lambda() : disjunction();
    if (!accept(T::keyword_if)) {
      if (pending_.size() == chain.first_child) return value;
      add(value);
      return close(chain, Kind::conditional);
    }
    add(disjunction());
    add(value);
    expect(T::keyword_else);
  }
}

Node Parser::lambda() {
  const Offset start = here();
  expect(T::keyword_lambda);
  return make(Kind::lambda, start, {parameters(T::colon), expression()});
}

Node Parser::boolean_chain(TokenKind keyword, Op op, Rule operand) {
  const Open chain = open(here());
  const Node first = (this->*operand)();
  if (!at(keyword)) return first;
  add(first);
  while (accept(keyword)) add((this->*operand)());
  return close(chain, Kind::boolean, op);
}

Node Parser::disjunction() { return boolean_chain(T::keyword_or, Op::logical_or, &Parser::conjunction); }

Node Parser::conjunction() { return boolean_chain(T::keyword_and, Op::logical_and, &Parser::inversion); }

Node Parser::inversion() {
  const Offset start = here();
  if (!accept(T::keyword_not)) return comparison();
  const Nesting nesting(*this);
  return make(Kind::unary, start, {inversion()}, Op::logical_not);
}

Op Parser::comparison_operator() {
  const Op op = peek().op;
  if (accept(T::comparison)) return op;
  if (accept(T::keyword_in)) return Op::in;
  if (accept(T::keyword_is)) return accept(T::keyword_not) ? Op::is_not : Op::is;
  if (!accept(T::keyword_not)) return Op::none;
  expect(T::keyword_in);
  return Op::not_in;
}

Node Parser::comparison() {
  const Open chain = open(here());
  const Node first = arithmetic();
  Op op = comparison_operator();
  if (op == Op::none) return first;
  add(first);
  for (; op != Op::none; op = comparison_operator()) add(make(Kind::step, chain.offset, {arithmetic()}, op));
  return close(chain, Kind::comparison);
}

Node Parser::arithmetic(int weakest) {
  const Open chain = open(here());
  const Node first = factor();
  if (precedence(peek()) < weakest) return first;
  add(first);
  while (precedence(peek()) >= weakest) {
    const Token sign = tokens_[next_++];
    add(make(Kind::step, sign.offset, {arithmetic(precedence(sign) + 1)}, sign.op));
  }
  return close(chain, Kind::arithmetic);
}

Node Parser::factor() {
  const Offset start = here();
  if (const Op op = unary_operator(peek()); op != Op::none) {
    const Nesting nesting(*this);
    ++next_;
    return make(Kind::unary, start, {factor()}, op);
  }
  const Node base = accept(T::keyword_await) ? make(Kind::await, start, {primary()}) : primary();
  const Offset sign = here();
  if (!accept(T::double_star)) return base;
  const Nesting nesting(*this);
  return make(Kind::arithmetic, start, {base, make(Kind::step, sign, {factor()}, Op::power)});
}

Node Parser::primary() {
  const Offset start = here();
  Node node = atom();
  for (;;) {
    if (accept(T::dot)) {
      node = attribute(node, start);
    } else if (accept(T::open_parenthesis)) {
      const Nesting nesting(*this);
      const Open call = open(node.is(Kind::attribute) ? node.offset : start);
      add(node);
      arguments();
      node = close(call, Kind::call);
    } else if (accept(T::open_bracket)) {
      const Nesting nesting(*this);
      const Open tuple = open(here());
      const Node first = subscript_item();
      const bool is_tuple = at(T::comma) || first.is(Kind::starred);
      if (is_tuple) add(first);
      while (accept(T::comma) && !at(T::close_bracket)) add(subscript_item());
      expect(T::close_bracket);
      node = make(Kind::subscript, start, {node, is_tuple ? close(tuple, Kind::tuple) : first});
    } else {
      return node;
    }
  }
}

Node Parser::attribute(const Node& object, Offset start) {
  const bool is_on_later_line = tree_.source().position(here()).line != tree_.source().position(start).line;
  const Offset offset = is_on_later_line ? here() : start;
  return make(Kind::attribute, offset, {object}, Op::none, mangle(identifier()));
}

Node Parser::atom() {
  const Offset start = here();
  if (at(T::name)) return name();
  if (at(T::number)) return number();
  if (at(T::string)) return strings();
  if (at(T::open_parenthesis)) return parenthesized();
  if (at(T::open_brace)) return braced();
  if (accept(T::keyword_none)) return make(Kind::none, start);
  if (accept(T::keyword_true)) return make(Kind::true_literal, start);
  if (accept(T::keyword_false)) return make(Kind::false_literal, start);
  if (accept(T::ellipsis)) return make(Kind::ellipsis, start);
  if (!accept(T::open_bracket)) fail_expected("an expression");
  if (accept(T::close_bracket)) return make(Kind::list, start);
  const Node first = star_named_expression();
  return display(open(start), first, &Parser::star_named_expression, T::close_bracket, Kind::list,
                 Kind::list_comprehension);
}

Node Parser::parenthesized() {
  const Offset start = here();
  expect(T::open_parenthesis);
  if (accept(T::close_parenthesis)) return make(Kind::tuple, start);
  if (at(T::keyword_yield)) {
    const Node yielded = yield_or_expressions();
    expect(T::close_parenthesis);
    return yielded;
  }
  const Node first = star_named_expression();
  if (accept(T::close_parenthesis)) {
    if (first.is(Kind::starred)) fail(first.offset, "a starred expression must be in a list or tuple");
    return first;
  }
  return display(open(start), first, &Parser::star_named_expression, T::close_parenthesis, Kind::tuple,
                 Kind::generator);
}

/// What follows the first element in brackets: more elements, or the clauses of a comprehension.
Node Parser::display(Open node, const Node& first, Rule element, TokenKind closing, Kind plain, Kind comprehension) {
  const Nesting nesting(*this);
  add(first);
  const bool has_clauses = at_comprehension();
  if (has_clauses) comprehension_clauses(first);
  while (!has_clauses && accept(T::comma) && !at(closing)) add((this->*element)());
  expect(closing);
  return close(node, has_clauses ? comprehension : plain);
}

Node Parser::braced() {
  const Nesting nesting(*this);
  const Offset start = here();
  expect(T::open_brace);
  if (accept(T::close_brace)) return make(Kind::dict, start);
  Node first = at(T::double_star) ? dict_item() : star_named_expression();
  if (!first.is(Kind::double_starred)) {
    if (first.is(Kind::starred) || !accept(T::colon)) {
      return display(open(start), first, &Parser::star_named_expression, T::close_brace, Kind::set,
                     Kind::set_comprehension);
    }
    first = make(Kind::pair, first.offset, {first, expression()});
  }
  return display(open(start), first, &Parser::dict_item, T::close_brace, Kind::dict, Kind::dict_comprehension);
}

Node Parser::dict_item() {
  const Offset start = here();
  if (accept(T::double_star)) return make(Kind::double_starred, start, {arithmetic()});
  const Node key = expression();
  expect(T::colon);
  return make(Kind::pair, start, {key, expression()});
}

bool Parser::at_comprehension() const { return at(T::keyword_for) || at(T::keyword_async); }

void Parser::comprehension_clauses(const Node& element) {
  if (element.is(Kind::starred) || element.is(Kind::double_starred)) {
    fail(element.offset, "unpacking cannot be used in a comprehension");
  }
  // Each clause is a loop inside the one before.
  for (int count = 1; at_comprehension(); ++count) {
    if (depth_ + count > k_max_nesting) tree_.fail_nesting(here());
    const Open clause = open(here());
    const Op variety = accept(T::keyword_async) ? Op::asynchronous : Op::none;
    expect(T::keyword_for);
    add(targets());
    expect(T::keyword_in);
    add(disjunction());
    while (accept(T::keyword_if)) add(disjunction());
    add(close(clause, Kind::clause, variety));
  }
}

Node Parser::target() { return at(T::star) ? star_expression() : primary(); }

Node Parser::targets() {
  const Node node = tuple_of(&Parser::target);
  check_target(node);
  return node;
}

Node Parser::subscript_item() {
  const Offset start = here();
  if (accept(T::star)) return make(Kind::starred, start, {expression()});
  const Node lower = at(T::colon) ? Node{} : named_expression();
  if (!accept(T::colon)) return lower;
  const Node upper = at_expression() ? expression() : Node{};
  const Node step = accept(T::colon) && at_expression() ? expression() : Node{};
  return make(Kind::slice, start, {lower, upper, step});
}

Node Parser::argument(bool is_first) {
  const Offset start = here();
  if (accept(T::star)) return make(Kind::starred, start, {expression()});
  if (accept(T::double_star)) return make(Kind::double_starred, start, {expression()});
  if (at(T::name) && peek(1).kind == T::assign) {
    const Symbol keyword = identifier();
    expect(T::assign);
    return make(Kind::keyword, start, {expression()}, Op::none, keyword);
  }
  const Node value = named_expression();
  if (!at_comprehension()) return value;
  const Open generator = open(start);
  add(value);
  comprehension_clauses(value);
  if (!is_first || !at(T::close_parenthesis)) fail(start, "generator expression must be parenthesized");
  return close(generator, Kind::generator);
}

/// Adds the arguments up to and including the closing parenthesis.
void Parser::arguments() {
  std::unordered_set<Symbol> keywords;
  bool after_double_star = false;
  for (bool is_first = true; !at(T::close_parenthesis); is_first = false) {
    const Node node = argument(is_first);
    if (node.is(Kind::double_starred)) {
      after_double_star = true;
    } else if (node.is(Kind::keyword)) {
      if (!keywords.insert(node.symbol()).second) {
        fail(node.offset, "keyword argument repeated: " + std::string(tree_.text(node)));
      }
    } else if (after_double_star || (!keywords.empty() && !node.is(Kind::starred))) {
      fail(node.offset, "positional argument follows keyword argument");
    }
    add(node);
    if (!accept(T::comma)) break;
  }
  expect(T::close_parenthesis);
}

Node Parser::parameter(Op variety, bool is_annotated) {
  const Node bound = name();
  Node annotation;
  if (is_annotated && accept(T::colon)) annotation = variety == Op::variadic ? star_expression() : expression();
  const bool is_variadic = variety == Op::variadic || variety == Op::variadic_keywords;
  const Node fallback = !is_variadic && accept(T::assign) ? expression() : Node{};
  return make(Kind::parameter, bound.offset, {annotation, fallback}, variety, bound.symbol());
}

/// The parameters up to and including `closing`.
Node Parser::parameters(TokenKind closing) {
  const Open list = open(here());
  const bool is_annotated = closing == T::close_parenthesis;
  Op variety = Op::positional_or_keyword;
  bool after_default = false;
  while (!at(closing)) {
    const std::span<Node> earlier = std::span(pending_).subspan(list.first_child);
    if (accept(T::double_star)) {
      add(parameter(Op::variadic_keywords, is_annotated));
      accept(T::comma);
      break;
    }
    if (variety != Op::keyword_only && accept(T::star)) {
      variety = Op::keyword_only;
      if (at(T::name)) {
        add(parameter(Op::variadic, is_annotated));
      } else if (!at(T::comma) || peek(1).kind != T::name) {
        fail(here(), "named parameters must follow a bare *");
      }
    } else if (at(T::other_operator) && peek().op == Op::divide && variety != Op::keyword_only && !earlier.empty() &&
               earlier[0].op != Op::positional_only) {
      ++next_;
      for (Node& node : earlier) node.op = Op::positional_only;
    } else {
      const Node node = parameter(variety, is_annotated);
      if (after_default && !node[1].present() && variety != Op::keyword_only) {
        fail(node.offset, "a parameter without a default follows one with a default");
      }
      after_default = node[1].present();
      add(node);
    }
    if (!accept(T::comma)) break;
  }
  expect(closing);
  return close(list, Kind::group);
}

}  // namespace graft::python::syntax
