// Patterns over declared operations. They find a formula, and rewrite.hpp replaces it.
//
//   const Variable x("x");
//   if (const auto match = ops::add(ops::exp(x), 1).match(node)) visit((*match)[x]);
#pragma once

#include <cmath>

#include "builder.hpp"
#include "ops.hpp"

namespace graft {

/// Stands for any node. Where a pattern has it twice, both are one node.
struct Variable {
  constexpr explicit Variable(std::string_view its_name) : name(its_name) {}
  std::string_view name;
};

/// The nodes that a pattern's variables stand for.
class Match {
 public:
  explicit Match(Node root) : root_(root) {}

  /// The node that the whole pattern matched.
  Node root() const { return root_; }

  Node operator[](Variable variable) const {
    if (const Node node = find(variable)) return node;
    broken_contract(text("the pattern has no variable '", variable.name, "'"));
  }

  /// False if the variable stands for another node already.
  bool bind(Variable variable, Node node) {
    if (const Node bound = find(variable)) return bound == node;
    bindings_.emplace_back(variable.name, node);
    return true;
  }

  /// Notes a node that an operation in the pattern stands for.
  void add_application(Node node) { applications_.push_back(node); }
  const Nodes& applications() const { return applications_; }

 private:
  Node find(Variable variable) const {
    for (const auto& [name, node] : bindings_) {
      if (name == variable.name) return node;
    }
    return {};
  }

  Node root_;
  Nodes applications_;
  std::vector<std::pair<std::string_view, Node>> bindings_;
};

/// The value of a node that is known to be one number: a scalar, or a tensor of one element. It is exact for 64-bit
/// integers too.
inline std::optional<long double> known_number(Node node) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  const Type type = node.type();
  if (!type.value() || !type.is_numeric() || type.element_count() != 1) return std::nullopt;
  const void* element = type.is_tensor() ? type.value().bytes().data() : nullptr;
  if (is_float(type.dtype())) return element != nullptr ? read_real(type.dtype(), element) : type.value().real();
  const int64_t bits = element != nullptr ? read_integer(type.dtype(), element) : type.value().integer();
  return type.dtype() == DType::U64 ? static_cast<long double>(static_cast<uint64_t>(bits))
                                    : static_cast<long double>(bits);
}

namespace detail {

/// A variable, a number, or a declared operation applied to patterns, as in `ops::add(x, 1)`. It matches whatever the
/// attributes are.
class Pattern {
 public:
  Pattern(Variable variable) : variable_(variable) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  Pattern(Number number) : number_(static_cast<long double>(number)) {}
  Pattern(OpName op, std::vector<Pattern> operands) : op_(op), operands_(std::move(operands)) {}

  /// The operation at its root, unless it is a variable or a number.
  std::optional<OpName> op() const { return op_; }

  /// The first match that `accepts`. The operands of a commutative operation are tried in both orders.
  std::optional<Match> match(Node node, const std::function<bool(const Match&)>& accepts = {}) const {
    std::optional<Match> found;
    if (!node || !has_outline_of(node)) return found;
    match_from(node, Match(node), [&](const Match& whole) {
      if (!accepts || accepts(whole)) found = whole;
      return found.has_value();
    });
    return found;
  }

  bool uses(Op op) const {
    return (op_ && op.is(*op_)) || std::ranges::any_of(operands_, [&](const Pattern& part) { return part.uses(op); });
  }

  /// Makes its nodes. An operation gets the attributes that it has in the match, and a number the element type of the
  /// last operand beside it that is no number. None if those attributes differ, or that type cannot hold the number.
  Node build(const Builder& builder, const Match& match) const { return build(builder, match, match.root().type()); }

 private:
  /// Gets each way to match, and says whether to stop.
  using Continuation = std::function<bool(const Match&)>;

  /// A quick test that binds no variables, since most nodes fail it.
  bool has_outline_of(Node node) const {
    if (!op_) return variable_ || known_number(node) == number_;
    if (!node.is(*op_)) return false;
    const Range<Node> inputs = node.inputs();
    const auto fits = [&](bool is_reversed) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        if (!operands_[i].has_outline_of(inputs[is_reversed ? inputs.size() - 1 - i : i])) return false;
      }
      return true;
    };
    return inputs.size() == operands_.size() && (fits(false) || (node.op().has(GRAFT_OP_COMMUTATIVE) && fits(true)));
  }

  bool match_from(Node node, Match so_far, const Continuation& then) const {
    if (variable_) return so_far.bind(*variable_, node) && then(so_far);
    if (!op_) {
      const std::optional<long double> value = known_number(node);
      return value == number_ && std::signbit(*value) == std::signbit(number_) && then(so_far);
    }
    if (!node.is(*op_) || node.inputs().size() != operands_.size()) return false;
    const Nodes inputs = node.inputs();
    so_far.add_application(node);
    return match_operands(inputs, 0, so_far, then) ||
           (node.op().has(GRAFT_OP_COMMUTATIVE) && match_operands({inputs.rbegin(), inputs.rend()}, 0, so_far, then));
  }

  bool match_operands(const Nodes& inputs, size_t next, const Match& so_far, const Continuation& then) const {
    if (next == inputs.size()) return then(so_far);
    return operands_[next].match_from(inputs[next], so_far,
                                      [&](const Match& more) { return match_operands(inputs, next + 1, more, then); });
  }

  bool is_number() const { return !variable_ && !op_; }

  Node build_number(const Builder& builder, Type like) const {
    if (!like.is_numeric()) return {};
    const DType dtype = like.dtype();
    if (!is_float(dtype) && !(number_ >= INT64_MIN && number_ <= UINT64_MAX)) return {};
    const Node scalar = is_float(dtype) ? builder.scalar(dtype, static_cast<double>(number_))
                        : number_ < 0   ? builder.scalar(dtype, static_cast<int64_t>(number_))
                                        : builder.scalar(dtype, static_cast<uint64_t>(number_));
    if (!is_float(dtype) && known_number(scalar) != number_) return {};
    if (!like.is(Kind::Number)) return scalar;
    return builder.constant(builder.module().type(Kind::Number, dtype).with_value(scalar.type().value()));
  }

  Node build(const Builder& builder, const Match& match, Type like) const {
    if (variable_) return match[*variable_];
    if (!op_) return build_number(builder, like);
    Nodes made(operands_.size());
    for (const bool numbers : {false, true}) {
      for (size_t i = 0; i < made.size(); ++i) {
        if (operands_[i].is_number() != numbers) continue;
        made[i] = operands_[i].build(builder, match, like);
        if (!made[i]) return {};
        if (!numbers) like = made[i].type();
      }
    }
    std::optional<Attr> attrs;
    for (const Node matched : match.applications()) {
      if (!matched.is(*op_)) continue;
      if (attrs && *attrs != matched.attrs()) return {};
      attrs = matched.attrs();
    }
    return builder.apply(builder.module().op(*op_), made, attrs.value_or(Attr()));
  }

  std::optional<Variable> variable_;
  long double number_ = 0;
  std::optional<OpName> op_;
  std::vector<Pattern> operands_;
};

}  // namespace detail

using detail::Pattern;

}  // namespace graft
