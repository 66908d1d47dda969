// A recursive-descent parser for Python 3.11. Tree's constructor is its only user.
#pragma once

#include <initializer_list>
#include <string>

#include "lexer.hpp"
#include "tree.hpp"

namespace graft::python::syntax {

class Parser {
 public:
  explicit Parser(Tree& tree) : tree_(tree), tokens_(tokenize_file(tree.source())) {}
  Node file();

 private:
  using Rule = Node (Parser::*)();

  /// Counts one level of the parser's own recursion against k_max_nesting.
  class Nesting {
   public:
    explicit Nesting(Parser& parser) : parser_(parser) {
      if (++parser.depth_ > k_max_nesting) parser.tree_.fail_nesting(parser.here());
    }
    ~Nesting() { --parser_.depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    Parser& parser_;
  };

  /// A node whose children are being collected on pending_.
  struct Open {
    Offset offset;
    std::size_t first_child;
  };

  /// The unread part of one string token, between its quotes.
  struct StringBody {
    Offset at;
    Offset end;
    bool is_raw;
    bool is_bytes;
    bool is_formatted;
  };

  // Tokens and nodes: parser.cpp.
  const Token& peek(std::size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  Offset here() const { return peek().offset; }
  bool at(TokenKind kind) const { return peek().kind == kind; }
  bool accept(TokenKind kind);
  void expect(TokenKind kind);
  std::string_view text(const Token& token) const;
  [[noreturn]] void fail(Offset offset, const std::string& message) const;
  [[noreturn]] void fail_expected(const std::string& what) const;
  Open open(Offset offset) const { return {offset, pending_.size()}; }
  void add(const Node& child) { pending_.push_back(child); }
  Node close(Open node, Kind kind, Op op = Op::none, Symbol symbol = {});
  Node make(Kind kind, Offset offset, std::initializer_list<Node> children = {}, Op op = Op::none, Symbol symbol = {});
  Symbol identifier();
  Symbol mangle(Symbol symbol);
  Node name();
  void check_target(const Node& node, bool is_deletion = false) const;

  // Expressions: expressions.cpp.
  bool at_expression() const;
  Node tuple_of(Rule element);
  Node star_expressions();
  Node yield_or_expressions();
  Node star_expression();
  Node star_named_expression();
  Node named_expression();
  Node expression();
  Node lambda();
  Node boolean_chain(TokenKind keyword, Op op, Rule operand);
  Node disjunction();
  Node conjunction();
  Node inversion();
  Op comparison_operator();
  Node comparison();
  Node arithmetic(int weakest = 1);
  Node factor();
  Node primary();
  Node attribute(const Node& object, Offset start);
  Node atom();
  Node parenthesized();
  Node display(Open node, const Node& first, Rule element, TokenKind closing, Kind plain, Kind comprehension);
  Node braced();
  Node dict_item();
  bool at_comprehension() const;
  void comprehension_clauses(const Node& element);
  Node target();
  Node targets();
  Node subscript_item();
  Node argument(bool is_first);
  void arguments();
  Node parameter(Op variety, bool is_annotated);
  Node parameters(TokenKind closing);

  // Literals: literals.cpp.
  Node number();
  Node strings();
  StringBody string_body(const Token& token) const;
  void escape(StringBody& body, std::string& value) const;
  void string_parts(StringBody& body, std::string& value, int format_depth);
  void flush_string(std::string& value, Offset offset);
  Offset find_expression_end(const StringBody& body) const;
  void replacement(StringBody& body, std::string& value, int format_depth);

  // Statements: statements.cpp.
  void statement();
  void simple_statements();
  Node simple_statement();
  Node expression_statement();
  Node annotated_assignment(const Node& annotated);
  Node raise_statement();
  Node comma_separated(Kind kind, Rule element);
  std::string dotted_name();
  Node imported_module();
  Node imported_name();
  Node import_from();
  Node block();
  Node optional_block(TokenKind keyword);
  Node if_statement();
  Node while_statement();
  Node for_statement(Op variety);
  bool at_parenthesized_with_items() const;
  Node with_statement(Op variety);
  Node try_statement();
  Node definition();
  Node class_definition(const Node& decorators);

  // The match statement: patterns.cpp.
  bool at_match_statement() const;
  Node match_statement();
  Node pattern();
  Node closed_pattern();
  Node pattern_item();
  void pattern_items(TokenKind closing);
  Node capture();

  Tree& tree_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::vector<Node> pending_;
  int depth_ = 0;
  Symbol enclosing_class_{};
};

}  // namespace graft::python::syntax
