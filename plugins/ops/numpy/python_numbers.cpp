// Python's operators on bool, int and float: primitives, behind the checks that raise Python's errors.
#include "emitter.hpp"

namespace graft::numpy {
namespace {

/// Every integer up to this magnitude is a float.
constexpr int k_exact_bits = 53;
constexpr double k_exact_limit = 0x1p53;

/// A symbolic dimension counts, as no array is that long.
bool is_small_integer(Node value) {
  const auto known = known_real(value);
  return known ? std::fabs(*known) < k_exact_limit : is_symbol(value.type().as_dim());
}

Node without_overflow(const Builder& builder, std::string_view operation, Node a, Node b) {
  return builder.apply(operation, {builder.apply("check_overflow", {a, b}, {{"operation", operation}}), b});
}

Node nonzero_divisor(const Emitter& emit, Node divisor, std::string_view message) {
  return emit("check_nonzero", {divisor}, {{"message", message}});
}

Node to_real(const Builder& builder, Node value) { return builder.apply("cast", {value}, {{"dtype", DType::F64}}); }

/// The quotient is rounded once, so integers that are not floats take a slower way.
Node divide_integers(const Emitter& emit, Node a, Node b) {
  b = nonzero_divisor(emit, b, "division by zero");
  const auto known = b.type().integer();
  const bool only_scales = known && std::has_single_bit(static_cast<uint64_t>(*known));
  Node are_exact = emit.boolean(true);
  for (const Node operand : {a, b}) {
    if (only_scales || is_small_integer(operand)) continue;
    const Node high_bits = emit("shift_right", {emit("abs", {operand}), emit.integer(k_exact_bits)});
    are_exact = emit.both(are_exact, emit("equal", {high_bits, emit.integer(0)}));
  }
  const auto as_reals = [](const Emitter& side, const Nodes& pair) {
    return side("divide", {to_real(side, pair[0]), to_real(side, pair[1])});
  };
  const auto as_integers = [](const Emitter& side, const Nodes& pair) { return side("np.divide_integers", pair); };
  return emit.choose(are_exact, {a, b}, as_reals, as_integers);
}

Node power_of_integers(const Emitter& emit, Node base, Node exponent) {
  if (exponent.type().integer() == 2) return without_overflow(emit, "multiply", base, base);
  const auto as_integers = [](const Emitter& side, const Nodes& pair) {
    return without_overflow(side, "power", pair[0], pair[1]);
  };
  const auto as_reals = [](const Emitter& side, const Nodes& pair) {
    return side.again({to_real(side, pair[0]), pair[1]});
  };
  return emit.choose(emit("greater_equal", {exponent, emit.integer(0)}), {base, exponent}, as_integers, as_reals);
}

Node power_of_reals(const Emitter& emit, Node base, Node given_exponent) {
  const Node exponent = emit.cast(given_exponent, DType::F64);
  const Node zero = emit.real(0);
  const Node special_exponent = emit.either(emit("is_inf", {exponent}), emit("is_nan", {exponent}));
  const Node special = emit.either(special_exponent, emit("is_inf", {base}));
  const Node is_defined = emit.either(emit.either(emit("greater_equal", {exponent, zero}), special_exponent),
                                      emit("not_equal", {base, zero}));
  base = emit.require(base, is_defined, "ZeroDivisionError", "0.0 cannot be raised to a negative power");
  if (is_float(given_exponent.type().dtype())) {
    const Node is_whole = emit("equal", {emit("floor", {exponent}), exponent});
    const Node is_real = emit.either(emit.either(is_whole, emit("bit_not", {emit("less", {base, zero})})), special);
    base = emit.require(base, is_real, "NotImplementedError",
                        "a negative number to a fractional power is complex, which graft does not support");
  }
  const Node result = emit("power", {base, exponent});
  return emit.require(result, emit.either(emit("bit_not", {emit("is_inf", {result})}), special), "OverflowError",
                      "Numerical result out of range");
}

/// Converting the integer would round it. Taking a nearby float from both sides leaves a small, exact integer.
Node compare_exactly(const Emitter& emit, std::string_view name, Node a, Node b) {
  constexpr double k_largest_integer = 0x1p63 - 1024;
  const bool integer_first = !is_float(a.type().dtype());
  const Node whole = integer_first ? a : b;
  const Node other = integer_first ? b : a;
  const Node rounded = emit.cast(whole, DType::F64);
  if (whole.type().dtype() == DType::Bool || is_small_integer(whole) || is_small_integer(other)) {
    return emit(name, integer_first ? Nodes{rounded, other} : Nodes{other, rounded});
  }
  const Node nearby = emit("minimum", {rounded, emit.real(k_largest_integer)});
  const Node whole_rest = emit.cast(emit("subtract", {whole, emit.cast(nearby, DType::I64)}), DType::F64);
  const Node other_rest = emit("subtract", {other, nearby});
  return emit(name, integer_first ? Nodes{whole_rest, other_rest} : Nodes{other_rest, whole_rest});
}

Node integer_operator(const Emitter& emit, std::string_view name, Node a, Node b) {
  if (name == "divide") return divide_integers(emit, a, b);
  if (name == "power") return power_of_integers(emit, a, b);
  if (name == "floor_divide" || name == "remainder") b = nonzero_divisor(emit, b, "integer division or modulo by zero");
  if (name.starts_with("shift")) {
    b = emit.require(b, emit("greater_equal", {b, emit.integer(0)}), "ValueError", "negative shift count");
  }
  return name == "remainder" || name == "shift_right" ? emit(name, {a, b}) : without_overflow(emit, name, a, b);
}

Node real_operator(const Emitter& emit, std::string_view name, Node a, Node b) {
  a = emit.cast(a, DType::F64);
  if (name == "power") return power_of_reals(emit, a, b);
  b = emit.cast(b, DType::F64);
  const bool divides = name.ends_with("divide") || name == "remainder";
  return emit(name, {a, divides ? nonzero_divisor(emit, b, "float division by zero") : b});
}

Node unary_operator(const Emitter& emit, std::string_view name, Node value) {
  const bool is_real = is_float(value.type().dtype());
  if (is_real && name == "bit_not") type_error("bad operand type for unary ~: 'float'");
  if (!is_real) value = emit.cast(value, DType::I64);
  if (name == "positive") return value;
  if (!is_real && name != "bit_not") {
    value = emit("check_overflow", {value, emit.integer(-1)}, {{"operation", "multiply"}});
  }
  return emit(name, {value});
}

}  // namespace

Node apply_python_operator(const Emitter& emit, std::string_view name, const Nodes& operands) {
  if (operands.size() == 1) return unary_operator(emit, name, operands[0]);
  const Node a = operands[0];
  const Node b = operands[1];
  const DType dtype = promote(a.type().dtype(), b.type().dtype());
  const bool compares = name.ends_with("equal") || name == "less" || name == "greater";
  const bool on_bits = name.starts_with("bit_");
  if (is_float(dtype) && (on_bits || name.starts_with("shift"))) {
    type_error(
        text("a bit operation needs integers, got '", python_name(a.type()), "' and '", python_name(b.type()), "'"));
  }
  if (compares && is_float(a.type().dtype()) != is_float(b.type().dtype())) return compare_exactly(emit, name, a, b);
  if (compares || on_bits) return emit(name, {emit.cast(a, dtype), emit.cast(b, dtype)});
  if (is_float(dtype)) return real_operator(emit, name, a, b);
  const Node first = emit.cast(a, DType::I64);
  return integer_operator(emit, name, first, emit.cast(b, DType::I64));
}

}  // namespace graft::numpy
