// Operators and truth. Numbers and arrays are handed to the NumPy operations.
#include <array>
#include <graft/ops.hpp>
#include <graft/ops/array_likes.hpp>

#include "classes.hpp"
#include "complex_arrays.hpp"
#include "lowering/program.hpp"

namespace graft::python {
namespace {

/// A repeated list stays a fixed one up to this length.
constexpr int64_t k_max_fixed_repetition = 16;
constexpr int64_t k_max_repeated_length = 1024;
/// A longer sum of tuples is an open one, even where the specializer has not seen it grow.
constexpr size_t k_max_joined_tuple = 32;

struct SpecialMethod {
  std::string_view symbol;
  std::string_view name;
  /// Of a comparison, the method that answers for the right operand.
  std::string_view mirror;
};

constexpr auto k_special_methods = std::to_array<SpecialMethod>({
    {"+", "add"},       {"-", "sub"},      {"*", "mul"},       {"@", "matmul"},    {"/", "truediv"},
    {"//", "floordiv"}, {"%", "mod"},      {"**", "pow"},      {"<<", "lshift"},   {">>", "rshift"},
    {"&", "and"},       {"|", "or"},       {"^", "xor"},       {"==", "eq", "eq"}, {"!=", "ne", "ne"},
    {"<", "lt", "gt"},  {">", "gt", "lt"}, {"<=", "le", "ge"}, {">=", "ge", "le"},
});

const SpecialMethod& special_method(std::string_view symbol) {
  const auto* found = std::find_if(k_special_methods.begin(), k_special_methods.end(),
                                   [&](const SpecialMethod& method) { return method.symbol == symbol; });
  if (found == k_special_methods.end()) refuse(text("'", symbol, "' is not an operator"));
  return *found;
}

bool is_numpy_value(Type type) { return type.is_tensor() || type.is(Kind::Scalar); }
bool is_arithmetic(Type type) { return type.is_numeric() || is_large(type); }
bool is_any_tuple(Type type) { return is_tuple(type) || is_open_tuple(type); }
bool is_tuple_or_list(Type type) { return is_any_tuple(type) || is_list(type); }
bool is_repeatable(Type type) { return is_tuple_or_list(type) || type.is(Kind::String); }
bool is_count(Type type) {
  return type.is_scalar() && (is_integer(type.dtype()) || (type.is(Kind::Number) && type.dtype() == DType::Bool));
}

/// The result of the special method that was tried last, unless that is NotImplemented.
Node unless_declined(const Builder& builder, Node result, Node a, Node b, std::string_view symbol, size_t tried) {
  return builder.untyped(ops::py::unless_declined, {result, a, b}, {{"operator", symbol}, {"tried", tried}});
}

Node continue_if_declined(const Expansion& at) {
  const Types members = at.type(0).alternatives();
  if (std::ranges::none_of(members, [](Type member) { return is_record(member, k_not_implemented); }))
    return at.operand(0);
  const Entries attrs{{"operator", at.attr("operator")}, {"tried", at.attr("tried")}};
  if (members.size() > 1) return at.untyped(ops::py::unless_declined_one, at.operands(), attrs);
  return at.untyped(ops::py::binary, {at.operand(1), at.operand(2)}, attrs);
}

class BinaryOperation {
 public:
  explicit BinaryOperation(const Expansion& at)
      : at_(at),
        symbol_(at.attr("operator").string()),
        a_(at.operand(0)),
        b_(at.operand(1)),
        left_(a_.type()),
        right_(b_.type()) {}

  /// The cases are in the order in which Python tries them.
  Node expand() const {
    if (is_arithmetic(left_) && is_arithmetic(right_)) return numeric();
    if (const Node result = complex_operator(at_, symbol_, a_, b_)) return result;
    if (const Node result = overloaded()) return result;
    if (const Node result = with_plain_operands()) return result;
    if (symbol_ == "*" && is_repeatable(left_) && is_count(right_)) return repeat(a_, b_);
    if (symbol_ == "*" && is_count(left_) && is_repeatable(right_)) return repeat(b_, a_);
    if (symbol_ == "%" && left_.is(Kind::String)) return at_.untyped(ops::py::percent, {a_, b_});
    // NumPy makes an array of a tuple or a list.
    if (either_is(is_numpy_value) && either_is(is_tuple_or_list)) return numeric();
    if (left_.is_tensor()) return compare_array(a_, right_);
    if (right_.is_tensor()) return compare_array(b_, left_);
    if (symbol_ == "==") return equal();
    if (symbol_ == "!=") return at_.apply(ops::bit_not, {equal()});
    if (is_listed("< <= > >=", symbol_)) return order();
    if (symbol_ == "+") return concatenate();
    if (symbol_ == "|") return either();
    fail();
  }

 private:
  [[noreturn]] void fail() const {
    if (symbol_ == "+" && is_repeatable(left_) && !is_record(right_, records::unsupported, records::unbound))
      type_error(
          text("can only concatenate ", describe(left_), " (not \"", describe(right_), "\") to ", describe(left_)));
    if (symbol_ == "*" && is_repeatable(left_) && !is_record(right_, records::unsupported, records::unbound))
      type_error(text("can't multiply sequence by non-int of type '", describe(right_), "'"));
    const std::string types = text("'", describe(left_), "' and '", describe(right_), "'");
    reject(is_record(right_, records::unsupported) ? right_ : left_,
           is_listed("< <= > >=", symbol_) ? text("'", symbol_, "' not supported between instances of ", types)
                                           : text("unsupported operand type(s) for ", symbol_, ": ", types));
  }

  bool either_is(bool (*test)(Type)) const { return test(left_) || test(right_); }

  /// With something that is no number, an array has only `== None` and `!= None`, which answer for each element.
  Node compare_array(Node array, Type other) const {
    if (symbol_ != "==" && symbol_ != "!=") fail();
    if (!other.is(Kind::None)) refuse(text("an array cannot be compared with a '", describe(other), "'"), "use 'is'");
    return call_value(at_, module_attribute(at_, "numpy", "_same_answer"), {{array, at_.boolean(symbol_ == "!=")}});
  }

  Node numeric() const {
    return at_.untyped(ops::np::binary, {without_open_tuple(at_, a_), without_open_tuple(at_, b_)},
                       {{"operator", symbol_},
                        {"left_is_temporary", at_.attr("left_is_temporary")},
                        {"right_is_temporary", at_.attr("right_is_temporary")}});
  }
  bool are_alike_sequences() const {
    return (is_any_tuple(left_) && is_any_tuple(right_)) || (is_list(left_) && is_list(right_));
  }

  /// None if it has no such method. An object without `__ne__` negates its `__eq__`.
  Node call_operator_method(Node self, Node other, const std::string& name) const {
    if (const Node result = call_special(at_, self, name, {{other}})) return result;
    if (name != "__ne__" || is_tuple(self.type()) || !find_class_member(at_, self, "__eq__")) return {};
    return call_value(at_, library_value(at_, "builtins._object", name), {{self, other}});
  }

  /// Python asks the left operand and then the right one, or first the right one if it is of a subclass.
  Node overloaded() const {
    const SpecialMethod& method = special_method(symbol_);
    const bool compares = !method.mirror.empty();
    const std::string reflected = compares ? text("__", method.mirror, "__") : text("__r", method.name, "__");
    const bool are_objects = is_record(left_, records::object) && is_record(right_, records::object);
    const bool are_of_one_class = are_objects && left_.name() == right_.name();
    const bool extends_left = compares && !is_record(left_, records::object) && is_record(right_, records::object) &&
                              find_field(class_type_of(right_), "_container_type_");
    const bool is_right_first =
        extends_left ||
        (are_objects && !are_of_one_class && descends_from(class_type_of(right_), record_subject(left_)) &&
         (compares || field_type(right_.child(0), reflected) != field_type(class_type_of(left_), reflected)));
    for (auto turn = static_cast<size_t>(at_.attr("tried").integer(0)); turn < 2; ++turn) {
      Node result;
      if ((turn == 0) != is_right_first) {
        result = call_operator_method(a_, b_, text("__", method.name, "__"));
      } else if ((!is_numpy_value(left_) || is_record(right_, records::matrix)) && (compares || !are_of_one_class)) {
        result = call_operator_method(b_, a_, reflected);
      }
      if (result) return unless_declined(at_, result, a_, b_, symbol_, turn + 1);
    }
    return {};
  }

  /// The operation again, on the value of an IntEnum's member, or on the Python number that NumPy hands to an object.
  Node with_plain_operands() const {
    Node a = without_enum(at_, a_);
    const Node b = without_enum(at_, b_);
    if (a == a_ && b == b_) {
      const bool has_object = is_record(right_, records::object) || is_record(left_, k_complex);
      if (!has_object || !either_is(is_numpy_value)) return {};
      if (!is_numpy_value(left_) && !is_record(left_, k_complex)) return {};
      // NumPy would make an array of a sequence, or apply the operator to each element of an array.
      if (!left_.is(Kind::Scalar) || !special_method(symbol_).mirror.empty() || is_record(right_, k_complex) ||
          find_class_member(at_, b_, "__len__") || find_class_member(at_, b_, "__getitem__")) {
        refuse("this object cannot meet an array or a NumPy scalar in an operator", "call its method directly");
      }
      a = at_.untyped(ops::np::item, {a_});
    }
    return at_.untyped(ops::py::binary, {a, b}, {{"operator", symbol_}});
  }

  Node repeat(Node sequence, Node count) const {
    const Type type = sequence.type();
    const auto times = count.type().integer();
    const auto items = known_elements(at_, sequence, 0);
    const int64_t limit = is_list(type) ? k_max_fixed_repetition : k_max_repeated_length;
    if (!times || !items || *times > limit / std::max<int64_t>(static_cast<int64_t>(items->size()), 1)) {
      if (type.is(Kind::String)) return call_builtin(at_, "_repeat_string", {sequence, count});
      const Node list = call_builtin(at_, "_repeat_list", {sequence, at_.untyped(ops::np::index, {count})});
      return is_list(type) ? list : make_open_tuple(at_, list);
    }
    Nodes repeated;
    for (int64_t turn = 0; turn < *times; ++turn) repeated.insert(repeated.end(), items->begin(), items->end());
    if (type.is(Kind::String)) return at_.untyped(ops::py::join, repeated);
    return is_list(type) ? at_.untyped(ops::list, repeated) : at_.tuple(repeated);
  }

  Node concatenate() const {
    if (left_.is(Kind::String) && right_.is(Kind::String)) return at_.untyped(ops::py::join, {a_, b_});
    if (!are_alike_sequences()) fail();
    if (left_.is(Kind::List) || right_.is(Kind::List)) return call_builtin(at_, "_concatenate_lists", {a_, b_});
    if (is_open_tuple(left_) || is_open_tuple(right_)) {
      if (left_.children().empty() || right_.children().empty()) return is_open_tuple(left_) ? a_ : b_;
      return make_open_tuple(at_, call_builtin(at_, "_concatenate_lists", {a_, b_}));
    }
    Nodes items = items_of(at_, a_);
    for (const Node item : items_of(at_, b_)) items.push_back(item);
    const size_t most =
        is_list(left_) || (left_.is_known() && right_.is_known()) ? k_max_repeated_length : k_max_joined_tuple;
    const bool is_long = items.size() > most && !left_.children().empty() && !right_.children().empty();
    if (is_list(left_))
      return is_long ? call_builtin(at_, "_concatenate_lists", {a_, b_}) : at_.untyped(ops::list, items);
    const bool may_keep_growing = is_long || at_.attr("widen").boolean(false);
    return may_keep_growing ? make_open_tuple(at_, call_builtin(at_, "_concatenate_lists", {a_, b_}))
                            : at_.tuple(items);
  }

  /// Two dicts merged, or `int | None` for isinstance.
  Node either() const {
    if (is_dict(left_) && is_dict(right_)) {
      return at_.untyped(ops::py::dict, {at_.untyped(ops::py::pairs, {a_}), at_.untyped(ops::py::pairs, {b_})});
    }
    if (is_record(left_, k_typing)) return a_;
    const auto is_type = [](Type type) {
      return type.is(Kind::Function) || type.is(Kind::DType) || describe(type) == "type" ||
             is_record(type, records::type);
    };
    if (!is_type(left_) && !is_type(right_)) fail();
    return make_record(at_, records::union_type, {a_, b_});
  }

  /// Shapes are compared often, and need no loop.
  Node equal_ints() const {
    Node all = at_.boolean(true);
    const Nodes others = items_of(at_, b_);
    for (size_t index = 0; index < others.size(); ++index) {
      const Node same = at_.apply(ops::equal, {at_.item(a_, static_cast<int64_t>(index)), others[index]});
      if (same.type().integer() == 0) return same;
      all = all.is_constant() ? same : at_.apply(ops::bit_and, {all, same});
    }
    return all;
  }

  Node equal() const {
    if (left_.is(Kind::String) && right_.is(Kind::String)) {
      return left_.value() && right_.value() ? at_.boolean(left_ == right_) : at_.untyped(ops::string_equal, {a_, b_});
    }
    if (left_.is(Kind::DType) != right_.is(Kind::DType)) {
      // A dtype equals all that names it. A scalar type equals only itself.
      const Type other = left_.is(Kind::DType) ? right_ : left_;
      if (other.is(Kind::None) || other.is(Kind::String) || is_scalar_type(other) ||
          is_listed("builtins.bool builtins.int builtins.float", function_name(other))) {
        return at_.untyped(ops::py::same, {at_.untyped(ops::np::dtype, {a_}), at_.untyped(ops::np::dtype, {b_})});
      }
    }
    if (are_alike_sequences()) {
      if (left_.is(Kind::Tuple) && right_.is(Kind::Tuple) && !is_open_tuple(left_) && !is_open_tuple(right_)) {
        if (left_.children().size() != right_.children().size()) return at_.boolean(false);
        const auto has_only_ints = [](Type type) {
          return std::all_of(type.children().begin(), type.children().end(),
                             [](Type item) { return item.is(Kind::Number) && item.dtype() == DType::I64; });
        };
        if (has_only_ints(left_) && has_only_ints(right_)) return equal_ints();
      }
      return call_builtin(at_, "_equal_sequences", {a_, b_});
    }
    if (is_dict(left_) && is_dict(right_)) return call_builtin(at_, "_equal_dicts", {a_, b_});
    for (const RecordKind kind : {records::view, records::range, records::slice}) {
      if (is_record(left_, kind) && is_record(right_, kind)) {
        refuse(text("two values of type '", describe(left_), "' cannot be compared"), "convert them to lists first");
      }
    }
    return identical(at_, a_, b_);
  }

  Node order() const {
    if (left_.is(Kind::String) && right_.is(Kind::String)) {
      const Node sign = at_.untyped(ops::string_order, {a_, b_});
      return at_.untyped(ops::np::binary, {sign, at_.integer(0)}, {{"operator", symbol_}});
    }
    if (!are_alike_sequences()) fail();
    return call_builtin(at_, "_order_sequences", {a_, b_, at_.string(symbol_)});
  }

  const Expansion& at_;
  std::string_view symbol_;
  Node a_;
  Node b_;
  Type left_;
  Type right_;
};

Node in_place(const Expansion& at) {
  const std::string_view symbol = at.attr("operator").string();
  const Node target = at.operand(0);
  const Type right = at.type(1);
  if (target.type().is_tensor()) {
    return at.untyped(ops::np::inplace, {target, without_open_tuple(at, at.operand(1))}, {{"operator", symbol}});
  }
  if (is_record(target.type(), records::complex_array)) {
    if (const Node result = complex_operator(at, symbol, target, at.operand(1), target)) return result;
  }
  if (const Node result = call_special(at, target, text("__i", special_method(symbol).name, "__"), {{at.operand(1)}}))
    return unless_declined(at, result, target, at.operand(1), symbol, 0);
  if (is_list(target.type()) && !right.is_tensor() &&
      (symbol == "+" ? !right.is(Kind::Scalar) : symbol == "*" && is_count(right))) {
    call_builtin(at, symbol == "+" ? "_list_extend" : "_repeat_in_place", at.operands());
    return target;
  }
  if (is_dict(target.type()) && symbol == "|") {
    call_builtin(at, "_dict_update", at.operands());
    return target;
  }
  return BinaryOperation(at).expand();
}

Node unary_operation(const Expansion& at) {
  const std::string_view symbol = at.attr("operator").string();
  const std::string_view name = symbol == "-" ? "neg" : symbol == "+" ? "pos" : symbol == "~" ? "invert" : symbol;
  if (const Node result = call_special(at, at.operand(0), text("__", name, "__"))) return result;
  if (const Node plain = without_enum(at, at.operand(0)); plain != at.operand(0))
    return at.untyped(ops::py::unary, {plain}, {{"operator", symbol}});
  if (!is_arithmetic(at.type(0)))
    reject(at.type(0), text("bad operand type for ", symbol == "abs" ? "abs()" : text("unary ", symbol), ": '",
                            describe(at.type(0)), "'"));
  return at.untyped(ops::np::unary, at.operands(), {{"operator", symbol}});
}

Node truth_of(const Expansion& at) {
  const Node value = at.operand(0);
  const Type type = value.type();
  if (type.is(Kind::Number) && type.dtype() == DType::Bool) return value;
  if (is_arithmetic(type)) return at.untyped(ops::np::truth, {value});
  for (const std::string_view method : {"__bool__", "__len__"}) {
    if (const Node result = call_special(at, value, method)) return at.untyped(ops::py::truth, {result});
  }
  if (const Node plain = without_enum(at, value); plain != value) return at.untyped(ops::py::truth, {plain});
  if (is_sequence(type)) return at.apply(ops::not_equal, {turns_of(at, value), at.integer(0)});
  if (type.is(Kind::String)) return at.apply(ops::bit_not, {at.untyped(ops::string_equal, {value, at.string("")})});
  if (is_record(type, records::unsupported, records::unbound)) reject(type, {});
  return at.boolean(!type.is(Kind::None));
}

}  // namespace

Operations operator_operations() {
  return {
      {ops::py::binary, [](const Expansion& at) { return BinaryOperation(at).expand(); }, GRAFT_OP_WIDENS},
      {ops::py::inplace, in_place, GRAFT_OP_WIDENS},
      {ops::py::unless_declined, continue_if_declined, GRAFT_OP_ACCEPTS_UNIONS},
      {ops::py::unless_declined_one, continue_if_declined},
      {ops::py::unary, unary_operation},
      {ops::py::truth, truth_of},
  };
}

}  // namespace graft::python
