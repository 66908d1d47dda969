// The primitive operations on numbers and tensors, into which all front ends lower; see docs/operations.md.
// This file has the elementwise ones, the changes of kind and the checks.
#include "rules.hpp"

namespace graft::tensor_ops {
namespace {

// What is certain about integers

__extension__ using Wide = __int128;

struct Interval {
  Wide low;
  Wide high;
};

/// The values that an i64 operand may have.
Interval interval_of(Type type) {
  constexpr int64_t k_largest_dim = int64_t{1} << 62;
  if (const auto known = type.integer()) return {*known, *known};
  return is_symbol(type.as_dim()) ? Interval{0, k_largest_dim} : Interval{INT64_MIN, INT64_MAX};
}

Interval product_of(Interval a, Interval b) {
  const auto [low, high] = std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
  return {low, high};
}

/// Bounds on the exact result, where they are easy to tell.
std::optional<Interval> exact_result(std::string_view operation, Interval a, Interval b) {
  if (operation == "add") return Interval{a.low + b.low, a.high + b.high};
  if (operation == "subtract") return Interval{a.low - b.high, a.high - b.low};
  if (operation == "multiply") return product_of(a, b);
  if (operation == "floor_divide" && (a.low > INT64_MIN || b.low > -1 || b.high < -1)) return Interval{0, 0};
  if (operation == "shift_left" && b.low >= 0 && b.high < 64)
    return product_of(a, {Wide{1} << b.low, Wide{1} << b.high});
  if (operation == "power" && (b.high <= 1 || (a.low >= -1 && a.high <= 1))) return a;
  return std::nullopt;
}

// Elementwise operations

enum class Takes : uint8_t { All, Numbers, Floats, Integers, Bits };

// A comparison is the set of orders in which it holds.
constexpr uint8_t k_less = 1;
constexpr uint8_t k_equal = 2;
constexpr uint8_t k_greater = 4;

struct Elementwise {
  const char* name;
  size_t operand_count;
  Takes takes;
  const char* help;
  bool gives_bool = false;
  uint8_t orders = 0;
  std::optional<int64_t> neutral = std::nullopt;  // the right operand that changes nothing
};

constexpr Elementwise k_elementwise[] = {
    {"add", 2, Takes::All, "a + b; `or` on bools.", false, 0, 0},
    {"subtract", 2, Takes::Numbers, "a - b.", false, 0, 0},
    {"multiply", 2, Takes::All, "a * b; `and` on bools.", false, 0, 1},
    {"divide", 2, Takes::Numbers, "a / b; truncated on integers.", false, 0, 1},
    {"floor_divide", 2, Takes::Numbers, "a // b.", false, 0, 1},
    {"remainder", 2, Takes::Numbers, "a % b, with the sign of b."},
    {"fmod", 2, Takes::Numbers, "The remainder with the sign of a."},
    {"power", 2, Takes::Numbers, "a ** b."},
    {"minimum", 2, Takes::All, "The smaller operand; NaN if either is."},
    {"maximum", 2, Takes::All, "The larger operand; NaN if either is."},
    {"atan2", 2, Takes::Floats, "The angle of the point (b, a)."},
    {"copy_sign", 2, Takes::Floats, "The magnitude of a with the sign bit of b, also of a zero or a NaN."},
    {"bit_and", 2, Takes::Bits, "a & b."},
    {"bit_or", 2, Takes::Bits, "a | b."},
    {"bit_xor", 2, Takes::Bits, "a ^ b."},
    {"shift_left", 2, Takes::Integers, "a << b; 0 past the width."},
    {"shift_right", 2, Takes::Integers, "a >> b; the sign past the width."},
    {"equal", 2, Takes::All, "a == b.", true, k_equal},
    {"not_equal", 2, Takes::All, "a != b.", true, k_less | k_greater},
    {"less", 2, Takes::All, "a < b.", true, k_less},
    {"less_equal", 2, Takes::All, "a <= b.", true, k_less | k_equal},
    {"greater", 2, Takes::All, "a > b.", true, k_greater},
    {"greater_equal", 2, Takes::All, "a >= b.", true, k_greater | k_equal},
    {"negate", 1, Takes::Numbers, "-x."},
    {"abs", 1, Takes::All, "The magnitude."},
    {"sign", 1, Takes::Numbers, "-1, 0 or 1; NaN stays."},
    {"bit_not", 1, Takes::Bits, "~x; `not` on bools."},
    {"floor", 1, Takes::All, "Rounds down."},
    {"ceil", 1, Takes::All, "Rounds up."},
    {"trunc", 1, Takes::All, "Rounds toward zero."},
    {"round", 1, Takes::All, "Rounds to nearest, ties to even."},
    {"is_nan", 1, Takes::All, "Whether it is NaN.", true},
    {"is_inf", 1, Takes::All, "Whether it is infinite.", true},
    {"exp", 1, Takes::Floats, "e ** x."},
    {"expm1", 1, Takes::Floats, "e ** x - 1, exact near zero."},
    {"log", 1, Takes::Floats, "The natural logarithm."},
    {"log1p", 1, Takes::Floats, "log(1 + x), exact near zero."},
    {"log2", 1, Takes::Floats, "The logarithm to base 2."},
    {"log10", 1, Takes::Floats, "The logarithm to base 10."},
    {"sqrt", 1, Takes::Floats, "The square root."},
    {"sigmoid", 1, Takes::Floats, "1 / (1 + e ** -x)."},
    {"erf", 1, Takes::Floats, "The error function."},
    {"sin", 1, Takes::Floats, "The sine."},
    {"cos", 1, Takes::Floats, "The cosine."},
    {"tan", 1, Takes::Floats, "The tangent."},
    {"asin", 1, Takes::Floats, "The inverse sine."},
    {"acos", 1, Takes::Floats, "The inverse cosine."},
    {"atan", 1, Takes::Floats, "The inverse tangent."},
    {"sinh", 1, Takes::Floats, "The hyperbolic sine."},
    {"cosh", 1, Takes::Floats, "The hyperbolic cosine."},
    {"tanh", 1, Takes::Floats, "The hyperbolic tangent."},
    {"asinh", 1, Takes::Floats, "The inverse hyperbolic sine."},
    {"acosh", 1, Takes::Floats, "The inverse hyperbolic cosine."},
    {"atanh", 1, Takes::Floats, "The inverse hyperbolic tangent."},
};

bool accepts(Takes takes, DType dtype) {
  switch (takes) {
    case Takes::Numbers: return dtype != DType::Bool;
    case Takes::Floats: return is_float(dtype);
    case Takes::Integers: return is_integer(dtype);
    case Takes::Bits: return !is_float(dtype);
    default: return true;
  }
}

bool is_python_dtype(DType dtype) { return dtype == DType::Bool || dtype == DType::I64 || dtype == DType::F64; }

/// A tensor if any operand is, else a NumPy scalar if any is, else a Python number.
Type broadcast_result(Application& application, DType dtype) {
  Kind kind = is_python_dtype(dtype) ? Kind::Number : Kind::Scalar;
  Dims dims;
  bool may_fail = false;
  for (size_t i = 0; i < application.operands.size(); ++i) {
    const Type operand = numeric(application, i);
    kind = std::max(kind, operand.kind());
    if (operand.is_tensor()) dims = broadcast_dims(dims, operand.dims(), may_fail);
  }
  application.may_fail(may_fail);
  const Module module = application.module();
  return kind == Kind::Tensor ? module.tensor_type(dtype, dims) : module.type(kind, dtype);
}

/// `result`, which equals `source`: a scalar i64 goes on standing for the same dimension.
Type with_symbol_of(Type result, Type source) {
  const int64_t dim = source.as_dim();
  return result.is_scalar() && result.dtype() == DType::I64 && is_symbol(dim) ? result.with_dims({&dim, 1}) : result;
}

/// Shape arithmetic on symbolic dimensions, which constant folding cannot see through.
Type refine_on_symbols(const Elementwise& op, Type result, Type a, Type b) {
  if (!is_symbol(a.as_dim()) && !is_symbol(b.as_dim())) return result;
  if (op.neutral && b.integer() == op.neutral) return with_symbol_of(result, a);
  // Only the operations that take bools too are commutative.
  if (op.neutral && op.takes == Takes::All && a.integer() == op.neutral) return with_symbol_of(result, b);
  if (op.orders == 0) return result;
  const Interval x = interval_of(a);
  const Interval y = interval_of(b);
  int possible = k_equal;
  if (a.as_dim() != b.as_dim()) {
    possible = (x.low < y.high ? k_less : 0) | (x.high > y.low ? k_greater : 0) |
               (x.low <= y.high && y.low <= x.high ? k_equal : 0);
  }
  const int holding = possible & op.orders;
  return holding == 0 || holding == possible ? result.with_value(result.module().literal(holding != 0)) : result;
}

Type infer_elementwise(const Elementwise& op, Application& application) {
  expect_operands(application, op.operand_count);
  const Type a = numeric(application, 0);
  const Type b = numeric(application, op.operand_count - 1);
  expect_same_dtype(application, a, b);
  if (!accepts(op.takes, a.dtype())) type_error(text("'", op.name, "' is not defined for ", a));
  const Type result = broadcast_result(application, op.gives_bool ? DType::Bool : a.dtype());
  return result.is_scalar() && a.dtype() == DType::I64 ? refine_on_symbols(op, result, a, b) : result;
}

Type condition_operand(const Application& application, size_t index) {
  const Type type = numeric(application, index);
  if (type.dtype() != DType::Bool)
    type_error(text("'", application.op.name(), "' expects a bool condition, got ", type));
  return type;
}

Type infer_select(Application& application) {
  const auto condition = condition_operand(application, 0).integer();
  const Type a = numeric(application, 1);
  const Type b = numeric(application, 2);
  expect_same_dtype(application, a, b);
  const Type result = broadcast_result(application, a.dtype());
  if (!result.is_scalar() || (!condition && a != b)) return result;
  const Type chosen = condition == 0 ? b : a;
  return chosen.value() ? result.with_value(chosen.value()) : with_symbol_of(result, chosen);
}

Type infer_cast(Application& application) {
  return with_symbol_of(broadcast_result(application, application.attr("dtype").dtype()), application.operand(0));
}

// Kinds

Type infer_to_tensor(Application& application) {
  const Type x = numeric(application, 0);
  if (!x.is_scalar()) type_error(text("'to_tensor' expects a scalar, got ", x));
  return tensor_like(x, {});
}

Type infer_to_scalar(Application& application) {
  const Type x = single(application, 0);
  const bool python = application.attr("python").boolean(false);
  if (python && !is_python_dtype(x.dtype())) type_error(text("a Python number cannot hold ", x.dtype()));
  return with_symbol_of(application.module().type(python ? Kind::Number : Kind::Scalar, x.dtype()), x);
}

// Checks

Type infer_check_overflow(Application& application) {
  const std::string_view operation =
      choice(application, "operation", {"add", "subtract", "multiply", "floor_divide", "power", "shift_left"});
  const Type a = numeric(application, 0);
  const Type b = numeric(application, 1);
  expect_same_dtype(application, a, b);
  if (a.dtype() != DType::I64) type_error(text("'check_overflow' expects 64-bit integers, got ", a));
  broadcast_result(application, DType::I64);
  const auto exact = exact_result(operation, interval_of(a), interval_of(b));
  application.may_fail(!exact || exact->low < INT64_MIN || exact->high > INT64_MAX);
  return a;
}

/// Nothing if the elements are not known.
std::optional<bool> has_zero(Type type) {
  if (type.element_count() == 0) return false;
  if (!type.value()) return std::nullopt;
  if (type.is_scalar()) return type.value().real() == 0;
  const std::span<const std::byte> bytes = type.value().bytes();
  for (size_t at = 0; at < bytes.size(); at += size_of(type.dtype())) {
    if (read_real(type.dtype(), &bytes[at]) == 0) return true;
  }
  return false;
}

Type guard_against_zero(Application& application, Type tested, std::string_view error, std::string_view message) {
  const auto zero = has_zero(tested);
  if (zero == true) raise_error(std::string(error), std::string(application.attr("message").string(message)));
  application.may_fail(!zero);
  return application.operand(0);
}

Type infer_check_nonzero(Application& application) {
  return guard_against_zero(application, numeric(application, 0), "ZeroDivisionError", "division by zero");
}

Type infer_check(Application& application) {
  const std::string_view error = application.attr("error").string("ValueError");
  return guard_against_zero(application, condition_operand(application, 1), error, "");
}

constexpr Primitive k_elementwise_primitives[] = {
    {"select", 3, infer_select, "(condition, a, b): a where the condition holds, else b.", GRAFT_OP_ELEMENTWISE},
    {"cast", 1, infer_cast, "{dtype}(x): x in another element type.", GRAFT_OP_ELEMENTWISE},
    {"to_tensor", 1, infer_to_tensor, "(scalar): a tensor of rank 0."},
    {"to_scalar", 1, infer_to_scalar, "{python}(x): the only element, as a NumPy scalar or a Python number."},
    {"check_overflow", 2, infer_check_overflow, "{operation}(a, b): a, if the exact result fits in 64 bits.",
     GRAFT_OP_CHECK},
    {"check_nonzero", 1, infer_check_nonzero, "{message}(b): b, if no element is zero.", GRAFT_OP_CHECK},
    {"check", 2, infer_check, "{error, message}(x, condition): x, if the condition holds everywhere.", GRAFT_OP_CHECK},
};

}  // namespace

void add_elementwise(const Plugin& plugin) {
  for (const Elementwise& op : k_elementwise) {
    const auto infer = [&op](Application& application) { return infer_elementwise(op, application); };
    plugin.add_op({op.name, op.help, GRAFT_OP_ELEMENTWISE, {}, infer});
  }
  add_primitives(plugin, k_elementwise_primitives);
}

}  // namespace graft::tensor_ops

GRAFT_PLUGIN("tensor_ops", "1.0.0", plugin) {
  graft::tensor_ops::add_elementwise(plugin);
  graft::tensor_ops::add_layout(plugin);
  graft::tensor_ops::add_indexing(plugin);
}
