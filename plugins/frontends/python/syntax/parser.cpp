// What all parts of the parser share: reading tokens, making nodes, names and assignment targets.
#include "parser.hpp"

#include <uninorm.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

namespace graft::python::syntax {
namespace {

/// Python compares identifiers in the normal form NFKC.
std::string normalize(std::string_view identifier) {
  std::size_t length = 0;
  const auto* bytes = reinterpret_cast<const std::uint8_t*>(identifier.data());
  const std::unique_ptr<std::uint8_t, void (*)(void*)> normal(
      u8_normalize(UNINORM_NFKC, bytes, identifier.size(), nullptr, &length), std::free);
  if (!normal) throw std::bad_alloc();
  return {reinterpret_cast<const char*>(normal.get()), length};
}

}  // namespace

Node Parser::file() {
  const Open module = open(0);
  while (!at(TokenKind::end)) statement();
  return close(module, Kind::group);
}

bool Parser::accept(TokenKind kind) {
  if (!at(kind)) return false;
  ++next_;
  return true;
}

void Parser::expect(TokenKind kind) {
  if (accept(kind)) return;
  fail_expected(kind == TokenKind::newline ? "the end of the line" : "'" + std::string(spelling(kind)) + "'");
}

std::string_view Parser::text(const Token& token) const {
  return std::string_view(tree_.source().text()).substr(token.offset, token.length);
}

void Parser::fail(Offset offset, const std::string& message) const { tree_.source().fail(offset, message); }

void Parser::fail_expected(const std::string& what) const {
  if (at(TokenKind::indent)) fail(here(), "unexpected indent");
  const bool is_quotable = peek().length != 0 && !at(TokenKind::string);
  fail(here(), "invalid syntax: expected " + what + (is_quotable ? " before '" + std::string(text(peek())) + "'" : ""));
}

Node Parser::close(Open node, Kind kind, Op op, Symbol symbol) {
  const Node made = tree_.make(kind, node.offset, std::span(pending_).subspan(node.first_child), op, symbol);
  pending_.resize(node.first_child);
  return made;
}

Node Parser::make(Kind kind, Offset offset, std::initializer_list<Node> children, Op op, Symbol symbol) {
  return tree_.make(kind, offset, {children.begin(), children.size()}, op, symbol);
}

Symbol Parser::identifier() {
  const std::string_view written = text(peek());
  if (!accept(TokenKind::name)) fail_expected("a name");
  const bool is_ascii = std::all_of(written.begin(), written.end(), [](unsigned char byte) { return byte < 0x80; });
  return is_ascii ? tree_.intern(written) : tree_.intern(normalize(written));
}

/// Inside `class C`, `__x` means `_C__x`.
Symbol Parser::mangle(Symbol symbol) {
  const std::string_view written = tree_.text(symbol);
  if (!written.starts_with("__") || written.ends_with("__")) return symbol;
  const std::string_view owner = tree_.text(enclosing_class_);
  const auto start = owner.find_first_not_of('_');
  if (start == std::string_view::npos) return symbol;
  return tree_.intern("_" + std::string(owner.substr(start)) + std::string(written));
}

Node Parser::name() {
  const Offset start = here();
  return make(Kind::name, start, {}, Op::none, mangle(identifier()));
}

void Parser::check_target(const Node& node, bool is_deletion) const {
  if (node.is(Kind::name) && tree_.text(node) == "__debug__") fail(node.offset, "cannot assign to __debug__");
  if (node.is(Kind::name) || node.is(Kind::attribute) || node.is(Kind::subscript)) return;
  if (!node.is(Kind::tuple) && !node.is(Kind::list)) {
    if (is_deletion) fail(node.offset, "cannot delete this expression");
    fail(node.offset, node.is(Kind::starred) ? "a starred assignment target must be in a list or tuple"
                                             : "cannot assign to this expression");
  }
  int stars = 0;
  for (const Node& element : node) {
    const bool is_starred = element.is(Kind::starred) && !is_deletion;
    if (is_starred && ++stars > 1) fail(element.offset, "multiple starred expressions in assignment");
    check_target(is_starred ? element[0] : element, is_deletion);
  }
}

}  // namespace graft::python::syntax
