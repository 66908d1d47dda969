// One table of formulas for each family of element types.
#include "arithmetic.hpp"

#include <graft/ops.hpp>
#include <graft/ops/gradients.hpp>
#include <graft/ops/numpy.hpp>

#include <bit>
#include <cmath>
#include <limits>
#include <span>

#include "../../compute/math_library.hpp"

namespace graft::native {
namespace {

struct Arguments {
  Ssa a;
  Ssa b;
  DType dtype;
  bool on_array;

  bool is_signed() const { return graft::is_signed(dtype); }
  Ssa number(int64_t value) const { return a.like(value); }
  Ssa no() const { return splat(a.code().boolean(false), a.lanes()); }
  Ssa less(Ssa x, Ssa y) const { return is_signed() ? x < y : below(x, y); }
  Ssa negative(Ssa x) const { return is_signed() || is_float(dtype) ? x < 0 : no(); }
  int64_t width() const { return static_cast<int64_t>(size_of(dtype)) * 8; }
};

struct Rule {
  std::string_view operation;
  Ssa (*make)(const Arguments&);
  int64_t cost = 1;
};

constexpr int64_t k_division_cost = 4;
constexpr int64_t k_polynomial_cost = 16;
constexpr int64_t k_vector_call_cost = 32;
constexpr int64_t k_call_cost = 64;

/// A function of the C library's kind, called for each lane.
Ssa library(std::string_view name, const Ssas& operands) {
  Code& code = operands.front().code();
  LLVMTypeRef element = operands.front().element_type();
  const std::string symbol = text(name, element == code.type_of(DType::F32) ? "f" : "");
  Ssas results;
  for (unsigned lane = 0; lane < operands.front().lanes(); ++lane) {
    Ssas scalars;
    for (const Ssa operand : operands) scalars.push_back(lane_of(operand, lane));
    results.push_back(code.call(symbol, element, scalars, true));
  }
  return vector_of(results);
}

/// Calls the C library's function for the lanes that are `rare`. A loop keeps this code short.
Ssa library_where(Ssa rare, Ssa usual, std::string_view name, const Ssas& operands) {
  Code& code = usual.code();
  return code.unless(any_lane(rare), usual, [&] {
    if (usual.lanes() == 1) return library(name, operands);
    const Ssa result = code.variable(usual.type());
    code.store(usual, result);
    code.loop(code.integer(0), code.integer(usual.lanes()), 1, 1, [&](Ssa lane) {
      const auto pick = [&](Ssa vector) {
        return code.wrap(LLVMBuildExtractElement(code.builder(), vector.raw(), lane.raw(), ""));
      };
      code.when(pick(rare), Odds::Even, [&] {
        Ssas scalars;
        for (const Ssa operand : operands) scalars.push_back(pick(operand));
        const Ssa found = library(name, scalars);
        const Ssa old = code.load(usual.type(), result);
        code.store(code.wrap(LLVMBuildInsertElement(code.builder(), old.raw(), found.raw(), lane.raw(), "")), result);
      });
    });
    return code.load(usual.type(), result);
  });
}

Ssa library_function(std::string_view operation, bool on_array, const Ssas& operands) {
  const cpu::LibraryFunction& function = *cpu::find_library_function(operation);
  if (!on_array) return library(operation == ops::np::hypot ? "graft_hypot" : function.name, operands);
  Ssa result = vector_library(function.name, function.bound, operands);
  if (function.starts_as_identity()) {
    const size_t bytes = result.element_type() == result.code().type_of(DType::F32) ? sizeof(float) : sizeof(double);
    result = select(intrinsic("llvm.fabs", {operands[0]}) < cpu::tiny_operand(bytes), operands[0], result);
  }
  if (!function.gives_up_early) return result;
  const Ssa infinite = equal(intrinsic("llvm.fabs", {result}), std::numeric_limits<double>::infinity());
  return library_where(infinite, result, function.name, operands);
}

// Integers

/// The shift that divides by `b`, if that is a known power of two.
std::optional<int> shift_for(Ssa b) {
  const auto divisor = static_cast<uint64_t>(std::max<int64_t>(b.known().value_or(0), 0));
  return std::has_single_bit(divisor) ? std::optional(std::countr_zero(divisor)) : std::nullopt;
}

/// Dividing by 0, or the lowest integer by -1, would trap.
Ssa safe_divisor(const Arguments& x) {
  return select(x.is_signed() ? below(x.b + 1, 2) : equal(x.b, 0), x.number(1), x.b);
}

/// Processors divide no vectors of integers. But the quotient of two doubles truncates exactly while they are below
/// 2^52.
Ssa divide_safely(const Arguments& x) {
  Code& code = x.a.code();
  const Ssa divisor = safe_divisor(x);
  const auto one_by_one = [&] { return binary(x.is_signed() ? LLVMSDiv : LLVMUDiv, x.a, divisor); };
  const bool converts_words = code.target().widest_vector_bytes > code.target().vector_bytes;
  if (x.a.lanes() < 4 || x.dtype == DType::Bool || (x.width() == 64 ? !converts_words : divisor.known().has_value()))
    return one_by_one();
  const Ssa real = cast(x.a, x.dtype, DType::F64);
  const Ssa quotient =
      convert(x.is_signed() ? LLVMFPToSI : LLVMFPToUI, real / cast(divisor, x.dtype, DType::F64), x.a.type());
  return x.width() < 64 ? quotient
                        : code.unless(any_lane(intrinsic("llvm.fabs", {real}) >= 0x1p52), quotient, one_by_one);
}

Ssa signed_quotient(const Arguments& x, Ssa safe_quotient) {
  return select(equal(x.b, 0), x.b, x.is_signed() ? select(equal(x.b, -1), -x.a, safe_quotient) : safe_quotient);
}

Ssa rest_after(const Arguments& x, Ssa safe_quotient) { return x.a - safe_quotient * safe_divisor(x); }
Ssa truncated_quotient(const Arguments& x) { return signed_quotient(x, divide_safely(x)); }

Ssa truncated_rest(const Arguments& x) {
  return x.a.lanes() > 1 ? rest_after(x, divide_safely(x))
                         : binary(x.is_signed() ? LLVMSRem : LLVMURem, x.a, safe_divisor(x));
}

/// Whether rounding toward zero went up.
Ssa borrows(const Arguments& x, Ssa rest) {
  return x.b.known() > 0 ? x.negative(rest) : differ(rest, 0) & (x.negative(rest) ^ x.negative(x.b));
}

Ssa floored_quotient(const Arguments& x) {
  if (const auto shift = shift_for(x.b)) return binary(x.is_signed() ? LLVMAShr : LLVMLShr, x.a, *shift);
  const Ssa quotient = divide_safely(x);
  const Ssa rest = x.a.lanes() > 1 ? rest_after(x, quotient) : truncated_rest(x);
  return signed_quotient(x, quotient) - convert(LLVMZExt, borrows(x, rest), x.a.type());
}

Ssa floored_rest(const Arguments& x) {
  if (shift_for(x.b)) return x.a & (x.b - 1);
  const Ssa rest = truncated_rest(x);
  return select(borrows(x, rest), rest + x.b, rest);
}

Ssa shift_left(const Arguments& x) {
  return select(below(x.b, x.width()), x.a << (x.b & (x.width() - 1)), x.number(0));
}

Ssa shift_right(const Arguments& x) {
  const Ssa inside = below(x.b, x.width());
  if (x.is_signed()) return x.a >> select(inside, x.b, x.number(x.width() - 1));
  return select(inside, binary(LLVMLShr, x.a, x.b & (x.width() - 1)), x.number(0));
}

/// By squaring, until no lane has exponent bits left.
Ssa integer_power(const Arguments& x) {
  Code& code = x.a.code();
  const std::array state = {code.variable(x.a.type()), code.variable(x.a.type()), code.variable(x.a.type())};
  const auto& [result, base, bits] = state;
  const auto value = [&](Ssa variable) { return code.load(x.a.type(), variable); };
  code.store(x.number(1), result);
  code.store(x.a, base);
  code.store(x.b, bits);
  Block turn = code.new_block();
  Block done = code.new_block();
  code.jump(turn);
  code.move_to(turn);
  code.store(select(differ(value(bits) & 1, 0), value(result) * value(base), value(result)), result);
  code.store(value(base) * value(base), base);
  code.store(binary(LLVMLShr, value(bits), 1), bits);
  code.branch(any_lane(differ(value(bits), 0)), turn, done);
  code.move_to(done);
  return select(x.negative(x.b) & differ(x.a, 1) & differ(x.a, -1), x.number(0), value(result));
}

Ssa unchanged(const Arguments& x) { return x.a; }
Ssa never(const Arguments& x) { return x.no(); }

// Floats

/// Whether it is an odd number from 3 to 2^20, times a moderate power of two.
bool has_few_bits(double value) {
  int exponent = 0;
  const double mantissa = std::abs(std::frexp(value, &exponent)) * 0x1p20;
  return std::isfinite(value) && mantissa > 0x1p19 && mantissa == std::floor(mantissa) && std::abs(exponent) <= 40;
}

/// A division takes twice as long as two multiplications, and what follows often has to wait for it. The quotient by a
/// constant of few bits is never near the middle between two doubles. So a reciprocal in two parts gives the same bits,
/// unless the product with the smaller part underflows.
Ssa real_quotient(const Arguments& x) {
  Code& code = x.a.code();
  if (x.on_array || x.dtype != DType::F64 || !code.target().has_fused_multiply_add ||
      LLVMIsAConstantFP(x.b.raw()) == nullptr || x.a.lanes() > 1)
    return x.a / x.b;
  LLVMBool is_rounded = 0;
  const double divisor = LLVMConstRealGetDouble(x.b.raw(), &is_rounded);
  if (!has_few_bits(divisor)) return x.a / x.b;
  // Parts of one sign keep infinities and signed zeros.
  const double nearest = 1 / divisor;
  const double high = std::fma(-nearest, divisor, 1) > 0 ? nearest : std::nextafter(nearest, 0.0);
  const double low = std::fma(-high, divisor, 1) / divisor;
  const Ssa size = convert(LLVMBitCast, x.a, code.word()) & INT64_MAX;
  const Ssa is_tiny = below(size - 1, std::bit_cast<int64_t>(0x1p-800));
  return code.unless(is_tiny, intrinsic("llvm.fma", {x.a, x.a.like(high), x.a * low}), [&] { return x.a / x.b; });
}

Ssa real_remainder(const Arguments& x) {
  const Ssa rest = library("fmod", {x.a, x.b});
  const Ssa moved = select(x.negative(rest) ^ x.negative(x.b), rest + x.b, rest);
  return select(equal(rest, 0), intrinsic("llvm.copysign", {x.number(0), x.b}), moved);
}

Ssa real_power(const Arguments& x) {
  constexpr int64_t k_most_factors = 4;
  for (int64_t factors = 1; x.on_array && factors <= k_most_factors; ++factors) {
    if (x.b != x.number(factors)) continue;
    Ssa product = x.a;
    for (int64_t i = 1; i < factors; ++i) product = product * x.a;
    return product;
  }
  if (x.on_array && x.a == x.number(2)) return library_function(ops::np::exp2, true, {x.b});
  return library_function(ops::power, x.on_array, {x.a, x.b});
}

Ssa exponential(const Arguments& x, Ssa of) { return x.on_array ? vector_exp(of) : library("exp", {of}); }

Ssa sigmoid(const Arguments& x) {
  const Ssa small = exponential(x, -intrinsic("llvm.fabs", {x.a}));
  return select(x.a < 0, small, x.number(1)) / (small + 1);
}

/// Huge angles, which are rare, need the library's exact reduction.
Ssa sine(const Arguments& x, std::string_view name, int quarter_turns) {
  if (!x.on_array) return library(name, {x.a});
  const Ssa huge = intrinsic("llvm.fabs", {x.a}) >= k_largest_angle;
  return library_where(huge, vector_sin(x.a, quarter_turns), name, {x.a});
}

/// The plain product is right unless it is NaN, which is rare, so the test does not hold up what uses the product.
Ssa scale(const Arguments& x) {
  const Ssa product = x.a * x.b;
  const Ssa is_nan = differ(product, product);
  return x.a.code().unless(any_lane(is_nan), product,
                           [&] { return select(is_nan & (equal(x.a, 0) | equal(x.b, 0)), x.number(0), product); });
}

Ssa real_sign(const Arguments& x) {
  return select(x.a > 0, x.number(1), select(x.a < 0, x.number(-1), select(equal(x.a, 0), x.number(0), x.a)));
}

using X = const Arguments&;

constexpr Rule k_bool_rules[] = {
    {ops::add, [](X x) { return x.a | x.b; }},
    {ops::multiply, [](X x) { return x.a & x.b; }},
};

/// Also for bools.
constexpr Rule k_integer_rules[] = {
    {ops::divide, truncated_quotient, k_polynomial_cost},
    {ops::fmod, truncated_rest, k_polynomial_cost},
    {ops::floor_divide, floored_quotient, k_polynomial_cost},
    {ops::remainder, floored_rest, k_polynomial_cost},
    {ops::power, integer_power, k_polynomial_cost},
    {ops::minimum, [](X x) { return intrinsic(x.is_signed() ? "llvm.smin" : "llvm.umin", {x.a, x.b}); }},
    {ops::maximum, [](X x) { return intrinsic(x.is_signed() ? "llvm.smax" : "llvm.umax", {x.a, x.b}); }},
    {ops::bit_and, [](X x) { return x.a & x.b; }},
    {ops::bit_or, [](X x) { return x.a | x.b; }},
    {ops::bit_xor, [](X x) { return x.a ^ x.b; }},
    {ops::bit_not, [](X x) { return ~x.a; }},
    {ops::shift_left, shift_left},
    {ops::shift_right, shift_right},
    {ops::less, [](X x) { return x.less(x.a, x.b); }},
    {ops::less_equal, [](X x) { return ~x.less(x.b, x.a); }},
    {ops::greater, [](X x) { return x.less(x.b, x.a); }},
    {ops::greater_equal, [](X x) { return ~x.less(x.a, x.b); }},
    {ops::abs, [](X x) { return select(x.negative(x.a), -x.a, x.a); }},
    {ops::sign,
     [](X x) { return select(x.negative(x.a), x.number(-1), convert(LLVMZExt, differ(x.a, 0), x.a.type())); }},
    {ops::floor, unchanged},
    {ops::ceil, unchanged},
    {ops::trunc, unchanged},
    {ops::round, unchanged},
    {ops::is_nan, never},
    {ops::is_inf, never},
};

constexpr Rule k_real_rules[] = {
    {ops::divide, real_quotient, k_division_cost},
    {ops::fmod, [](X x) { return library("fmod", {x.a, x.b}); }, k_call_cost},
    {ops::floor_divide, [](X x) { return library("graft_floor_divide", {x.a, x.b}); }, k_call_cost},
    {ops::copy_sign, [](X x) { return intrinsic("llvm.copysign", {x.a, x.b}); }},
    {ops::remainder, real_remainder, k_call_cost},
    {ops::power, real_power, k_call_cost},
    {ops::minimum, [](X x) { return select(differ(x.a, x.a), x.a, select(x.a < x.b, x.a, x.b)); }},
    {ops::maximum, [](X x) { return select(differ(x.a, x.a), x.a, select(x.a > x.b, x.a, x.b)); }},
    {ops::less, [](X x) { return x.a < x.b; }},
    {ops::less_equal, [](X x) { return x.a <= x.b; }},
    {ops::greater, [](X x) { return x.a > x.b; }},
    {ops::greater_equal, [](X x) { return x.a >= x.b; }},
    {ops::abs, [](X x) { return intrinsic("llvm.fabs", {x.a}); }},
    {ops::ad::scale, scale, k_division_cost},
    {ops::sign, real_sign},
    {ops::floor, [](X x) { return intrinsic("llvm.floor", {x.a}); }},
    {ops::ceil, [](X x) { return intrinsic("llvm.ceil", {x.a}); }},
    {ops::trunc, [](X x) { return intrinsic("llvm.trunc", {x.a}); }},
    {ops::round, [](X x) { return intrinsic("llvm.roundeven", {x.a}); }},
    {ops::sqrt, [](X x) { return intrinsic("llvm.sqrt", {x.a}); }, k_division_cost},
    {ops::is_nan, [](X x) { return differ(x.a, x.a); }},
    {ops::is_inf, [](X x) { return equal(intrinsic("llvm.fabs", {x.a}), std::numeric_limits<double>::infinity()); }},
    {ops::exp, [](X x) { return exponential(x, x.a); }, k_polynomial_cost},
    {ops::log, [](X x) { return x.on_array ? vector_log(x.a) : library("log", {x.a}); }, k_polynomial_cost},
    {ops::log1p, [](X x) { return x.on_array ? vector_log1p(x.a) : library("log1p", {x.a}); }, k_polynomial_cost},
    {ops::expm1, [](X x) { return x.on_array ? vector_expm1(x.a) : library("expm1", {x.a}); }, k_polynomial_cost},
    {ops::tanh, [](X x) { return x.on_array ? vector_tanh(x.a) : library("tanh", {x.a}); }, k_polynomial_cost},
    {ops::sin, [](X x) { return sine(x, "sin", 0); }, k_polynomial_cost},
    {ops::cos, [](X x) { return sine(x, "cos", 1); }, k_polynomial_cost},
    {ops::sigmoid, sigmoid, k_polynomial_cost},
};

constexpr Rule k_common_rules[] = {
    {ops::add, [](X x) { return x.a + x.b; }},         {ops::subtract, [](X x) { return x.a - x.b; }},
    {ops::multiply, [](X x) { return x.a * x.b; }},    {ops::negate, [](X x) { return -x.a; }},
    {ops::equal, [](X x) { return equal(x.a, x.b); }}, {ops::not_equal, [](X x) { return differ(x.a, x.b); }},
};

const Rule* find_rule(const Formula& formula) {
  using Rules = std::span<const Rule>;
  for (const Rules rules : {formula.operand == DType::Bool ? Rules(k_bool_rules) : Rules(),
                            is_float(formula.operand) ? Rules(k_real_rules) : k_integer_rules, Rules(k_common_rules)}) {
    for (const Rule& rule : rules) {
      if (rule.operation == formula.operation) return &rule;
    }
  }
  return nullptr;
}

bool is_library_function(const Formula& formula) {
  return is_float(formula.operand) && cpu::find_library_function(formula.operation) != nullptr;
}

Ssa resize(Ssa value, LLVMTypeRef type, bool is_signed) {
  return value.code().wrap(LLVMBuildIntCast2(value.code().builder(), value.raw(), type, is_signed ? 1 : 0, ""));
}

/// A value out of range gives what NumPy gives on x86-64.
Ssa truncate(Ssa value, DType to) {
  Code& code = value.code();
  const bool narrow = size_of(to) < 4 || to == DType::I32;
  const double bound = narrow ? 0x1p31 : 0x1p63;
  const Ssa inside = intrinsic("llvm.fabs", {value}) < bound;
  Ssa whole = convert(LLVMFPToSI, value, value.lanes_of(code.bits(narrow ? 32 : 64)));
  whole = select(inside, whole, whole.like(narrow ? int64_t{INT32_MIN} : INT64_MIN));
  if (to == DType::U64) {
    const Ssa large = select(value < 2 * bound, convert(LLVMFPToUI, value, whole.type()), code.zero(whole.type()));
    whole = select(value >= bound, large, whole);
  }
  return resize(whole, code.type_of(to, value.lanes()), true);
}

}  // namespace

bool is_computable(DType dtype) { return dtype != DType::F16 && dtype != DType::BF16; }

bool is_computable(const Formula& formula) {
  return is_computable(formula.operand) && is_computable(formula.result) &&
         (formula.operation == ops::cast || formula.operation == ops::select || find_rule(formula) != nullptr ||
          is_library_function(formula));
}

int64_t cost_of(const Formula& formula) {
  if (const Rule* rule = find_rule(formula)) return rule->cost;
  return is_library_function(formula) ? (formula.on_array ? k_vector_call_cost : k_call_cost) : 1;
}

Ssa compute(const Formula& formula, const Ssas& operands) {
  if (formula.operation == ops::cast) return cast(operands.at(0), formula.operand, formula.result);
  if (formula.operation == ops::select) return select(operands.at(0), operands.at(1), operands.at(2));
  if (const Rule* rule = find_rule(formula)) {
    return rule->make({operands.front(), operands.back(), formula.operand, formula.on_array});
  }
  return library_function(formula.operation, formula.on_array, operands);
}

Ssa cast(Ssa value, DType from, DType to) {
  if (from == to) return value;
  if (to == DType::Bool) return differ(value, 0);
  LLVMTypeRef type = value.code().type_of(to, value.lanes());
  if (is_float(from) && is_float(to)) return convert(to == DType::F64 ? LLVMFPExt : LLVMFPTrunc, value, type);
  if (is_float(from)) return truncate(value, to);
  if (is_float(to)) return convert(is_signed(from) ? LLVMSIToFP : LLVMUIToFP, value, type);
  return resize(value, type, is_signed(from));
}

Ssa overflows(std::string_view operation, Ssa a, Ssa b) {
  // With a constant, a comparison does it. That ties up no flags, and LLVM drops it where it knows the range.
  if (a.known() && (operation == ops::add || operation == ops::multiply)) std::swap(a, b);
  if (const int64_t known = b.known().value_or(0); known > 0) {
    if (operation == ops::add) return a > INT64_MAX - known;
    if (operation == ops::subtract) return a < INT64_MIN + known;
    if (operation == ops::multiply) return below(a.like(INT64_MAX / known) - INT64_MIN / known, a - INT64_MIN / known);
  }
  constexpr std::pair<std::string_view, std::string_view> k_intrinsics[] = {{ops::add, "llvm.sadd.with.overflow"},
                                                                            {ops::subtract, "llvm.ssub.with.overflow"},
                                                                            {ops::multiply, "llvm.smul.with.overflow"}};
  for (const auto& [known, name] : k_intrinsics) {
    if (known != operation) continue;
    return a.code().wrap(LLVMBuildExtractValue(a.code().builder(), intrinsic(name, {a, b}).raw(), 1, ""));
  }
  if (operation == ops::floor_divide) return equal(a, INT64_MIN) & equal(b, -1);
  if (operation != ops::shift_left) return {};
  return (b > 0) & differ(shift_right({shift_left({a, b, DType::I64, false}), b, DType::I64, false}), a);
}

}  // namespace graft::native
