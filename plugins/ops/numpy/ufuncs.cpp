// NumPy's universal functions: each chooses an element type, converts its operands, and applies one primitive.
#include "ufuncs.hpp"

#include <graft/ops.hpp>

#include "memory_order.hpp"

namespace graft::numpy {
namespace {

/// How a function chooses the element type in which it computes.
enum class Loop : uint8_t {
  Promoted,
  NoBool,      // rejects bool
  BoolAsInt,   // computes bool as int8
  Bits,        // rejects floats
  Shift,       // both of the last two
  Division,    // computes integers as float64
  Real,        // computes integers as the smallest float that holds them
  Double,      // computes all as float64
  Integers,    // rejects bool and floats
  Rounding,    // leaves integers as they are
  Comparison,  // exact for any two integers
};

struct UfuncFamily {
  Loop loop;
  size_t arity;
  std::string_view names;  // each between spaces; those of the primitives, or of functions that the library composes
};

constexpr std::array<UfuncFamily, 16> k_ufuncs = {{
    {Loop::Promoted, 2, " add multiply minimum maximum matmul fmin fmax "},
    {Loop::Promoted, 1, " abs "},
    {Loop::NoBool, 2, " subtract "},
    {Loop::NoBool, 1, " negate positive sign "},
    {Loop::BoolAsInt, 2, " floor_divide remainder fmod power divmod "},
    {Loop::BoolAsInt, 1, " square reciprocal "},
    {Loop::Double, 2, " float_power "},
    {Loop::Integers, 2, " gcd lcm "},
    {Loop::Bits, 2, " bit_and bit_or bit_xor "},
    {Loop::Bits, 1, " bit_not "},
    {Loop::Shift, 2, " shift_left shift_right "},
    {Loop::Division, 2, " divide "},
    {Loop::Real, 2, " atan2 copy_sign hypot logaddexp heaviside "},
    {Loop::Real, 1,
     " exp expm1 log log1p log2 log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh round is_nan "
     "is_inf fabs exp2 cbrt modf radians degrees signbit "},
    {Loop::Rounding, 1, " floor ceil trunc "},
    {Loop::Comparison, 2, " equal not_equal less less_equal greater greater_equal "},
}};

Loop find_loop(std::string_view name, size_t arity) {
  const std::string word = text(' ', name, ' ');
  for (const UfuncFamily& family : k_ufuncs) {
    if (family.arity == arity && family.names.find(word) != std::string_view::npos) return family.loop;
  }
  refuse(text("there is no universal function '", name, "' of ", arity, " operands"));
}

DType loop_dtype(std::string_view name, Loop loop, const Nodes& operands) {
  Types types;
  for (const Node operand : operands) types.push_back(operand.type());
  const DType dtype = result_dtype(types);
  const bool needs_integers = loop == Loop::Bits || loop == Loop::Shift || loop == Loop::Integers;
  const bool rejects_bool = loop == Loop::NoBool || loop == Loop::Integers;
  if ((rejects_bool && dtype == DType::Bool) || (needs_integers && is_float(dtype))) {
    raise_error("TypeError", text("NumPy's '", name, "' is not defined for ", info(dtype).numpy_name));
  }
  if ((loop == Loop::BoolAsInt || loop == Loop::Shift) && dtype == DType::Bool) return DType::I8;
  if (loop == Loop::Double || (loop == Loop::Division && !is_float(dtype))) return DType::F64;
  return loop == Loop::Real ? real_result_dtype(types) : dtype;
}

/// No element type holds both a uint64 and a signed integer.
Node compare_across_signs(const Emitter& emit, std::string_view name, Node a, Node b) {
  const bool signed_first = is_signed(a.type().dtype());
  const Node signed_one = signed_first ? a : b;
  const Node is_negative = emit(ops::less, {signed_one, emit.constant_of(signed_one.type().dtype(), 0)});
  const Node if_negative = emit(name, {emit.boolean(!signed_first), emit.boolean(signed_first)});
  return emit(ops::select,
              {is_negative, if_negative, emit(name, {emit.cast(a, DType::U64), emit.cast(b, DType::U64)})});
}

Node compare(const Emitter& emit, std::string_view name, DType dtype, Node a, Node b) {
  if (is_integer(a.type().dtype()) && is_integer(b.type().dtype())) {
    for (const Node operand : {a, b}) {
      const auto known = operand.type().integer();
      if (is_python_number(operand) && !(known && IntegerRange(dtype).contains(*known))) {
        dtype = promote(dtype, DType::I64);
      }
    }
    if (is_float(dtype)) return compare_across_signs(emit, name, a, b);
  }
  return emit(name, {emit.cast(a, dtype), emit.cast(b, dtype)});
}

Node power(const Emitter& emit, Node base, Node exponent) {
  const DType dtype = base.type().dtype();
  const auto known = known_real(exponent);
  if (known == 2) return emit(ops::multiply, {base, base});
  if (is_float(dtype) && base.type().is_tensor()) {
    if (known == 0.5) return emit(ops::sqrt, {base});
    if (known == -1) return emit(ops::divide, {emit.constant_of(dtype, 1), base});
    if (known == 3 || known == 4) {
      const Node square = emit(ops::multiply, {base, base});
      return emit(ops::multiply, {square, known == 3 ? base : square});
    }
  }
  if (is_float(dtype) && base.type().is_tensor() && !known && rank_of(exponent) == 0) {
    // NumPy takes the square root, which differs from the power at -0.0 and at -inf.
    const Node is_half = emit(ops::equal, {exponent, emit.constant_of(dtype, 0.5)});
    return emit(ops::select, {is_half, emit(ops::sqrt, {base}), emit(ops::power, {base, exponent})});
  }
  if (is_signed(dtype) && !(known >= 0)) {
    const Node is_natural = emit(ops::greater_equal, {exponent, emit.constant_of(dtype, 0)});
    const Node is_unused = emit(ops::equal, {emit.size(base), emit.integer(0)});
    exponent = emit.require(exponent, emit.either(is_natural, is_unused), "ValueError",
                            "Integers to negative integer powers are not allowed.");
  }
  return emit(ops::power, {base, exponent});
}

Node compute(const Emitter& emit, std::string_view name, Nodes operands) {
  const Loop loop = find_loop(name, operands.size());
  const DType dtype = loop_dtype(name, loop, operands);
  if (loop == Loop::Comparison) return compare(emit, name, dtype, operands[0], operands[1]);
  for (Node& operand : operands) operand = emit.to_operand(operand, dtype);
  const bool changes_nothing = name == "positive" || (loop == Loop::Rounding && !is_float(dtype)) ||
                               (name == ops::abs && (dtype == DType::Bool || is_unsigned(dtype)));
  if (changes_nothing) return operands[0].type().is_tensor() ? emit(ops::copy, operands) : operands[0];
  if (name == ops::matmul && (rank_of(operands[0]) == 0 || rank_of(operands[1]) == 0)) {
    raise_error("ValueError", "matmul: an operand does not have enough dimensions");
  }
  return name == ops::power ? power(emit, operands[0], operands[1]) : emit(name, operands);
}

bool gives_bool(std::string_view name, size_t arity) {
  return find_loop(name, arity) == Loop::Comparison || name == ops::is_nan || name == ops::is_inf || name == "signbit";
}

[[noreturn]] void raise_no_loop(std::string_view name, DType dtype) {
  raise_error("TypeError", text("NumPy's '", name, "' cannot give ", info(dtype).numpy_name));
}

}  // namespace

void require_same_kind(DType from, DType to) {
  if (is_same_kind_cast(from, to)) return;
  raise_error("TypeError", text("Cannot cast from ", info(from).numpy_name, " to ", info(to).numpy_name,
                                " with casting rule 'same_kind'"));
}

Node as_mask(const Emitter& emit, Node where) {
  if (numeric_dtype(where) != DType::Bool && where.type().is_tensor()) {
    raise_error("TypeError", "'where' must hold bools");
  }
  return emit.cast(where, DType::Bool);
}

Nodes convert_ufunc_inputs(const Emitter& emit, std::string_view name, Nodes inputs, DType dtype) {
  for (const Node input : inputs) numeric_dtype(input);
  const Loop loop = find_loop(name, inputs.size());
  if (dtype != DType::Invalid && gives_bool(name, inputs.size()) && dtype != DType::Bool) raise_no_loop(name, dtype);
  if (dtype == DType::Invalid || gives_bool(name, inputs.size())) {
    dtype = loop_dtype(name, loop, inputs);
  } else {
    const Node sample = emit.to_numpy(emit.constant_of(dtype, 0));
    if (loop_dtype(name, loop, {sample}) != dtype) raise_no_loop(name, dtype);
    for (const Node input : inputs) {
      const Type type = input.type();
      // A Python number is weak only beside another operand.
      const bool is_weak = is_python_number(input) && inputs.size() > 1;
      require_same_kind(is_weak ? result_dtype({type, sample.type()}) : type.dtype(), dtype);
    }
  }
  for (Node& input : inputs) {
    const Node converted = emit.to_numpy(emit.to_operand(input, dtype));
    input = converted == input ? input : in_order(emit, OrderRule::Joint, converted, {input});
  }
  return inputs;
}

Node apply_ufunc_in(const Emitter& emit, std::string_view name, const Nodes& inputs, DType dtype) {
  const bool demands_nothing = dtype == DType::Invalid || (dtype == DType::Bool && gives_bool(name, inputs.size()));
  return apply_ufunc(emit, name, demands_nothing ? inputs : convert_ufunc_inputs(emit, name, inputs, dtype));
}

Node apply_ufunc(const Emitter& emit, std::string_view name, const Nodes& operands) {
  for (const Node operand : operands) numeric_dtype(operand);
  const OrderRule rule = name == ops::matmul ? OrderRule::Batched : OrderRule::Joint;
  return in_order(emit, rule, emit.to_numpy(compute(emit, name, operands)), operands);
}

}  // namespace graft::numpy
