// NumPy's universal functions: each chooses an element type, converts its operands, and applies one primitive.
#include "emitter.hpp"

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
  Rounding,    // leaves integers as they are
  Comparison,  // exact for any two integers
};

struct UfuncFamily {
  Loop loop;
  size_t arity;
  std::string_view names;  // those of the primitives, each between spaces
};

constexpr std::array<UfuncFamily, 13> k_ufuncs = {{
    {Loop::Promoted, 2, " add multiply minimum maximum matmul "},
    {Loop::Promoted, 1, " abs "},
    {Loop::NoBool, 2, " subtract "},
    {Loop::NoBool, 1, " negate positive sign "},
    {Loop::BoolAsInt, 2, " floor_divide remainder fmod power "},
    {Loop::Bits, 2, " bit_and bit_or bit_xor "},
    {Loop::Bits, 1, " bit_not "},
    {Loop::Shift, 2, " shift_left shift_right "},
    {Loop::Division, 2, " divide "},
    {Loop::Real, 2, " atan2 "},
    {Loop::Real, 1,
     " exp expm1 log log1p log2 log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh round is_nan "
     "is_inf "},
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
  const bool needs_integers = loop == Loop::Bits || loop == Loop::Shift;
  if ((loop == Loop::NoBool && dtype == DType::Bool) || (needs_integers && is_float(dtype))) {
    raise_error("TypeError", text("NumPy's '", name, "' is not defined for ", info(dtype).numpy_name));
  }
  if ((loop == Loop::BoolAsInt || loop == Loop::Shift) && dtype == DType::Bool) return DType::I8;
  if (loop == Loop::Division && !is_float(dtype)) return DType::F64;
  return loop == Loop::Real ? real_result_dtype(types) : dtype;
}

/// No element type holds both a uint64 and a signed integer.
Node compare_across_signs(const Emitter& emit, std::string_view name, Node a, Node b) {
  const bool signed_first = is_signed(a.type().dtype());
  const Node signed_one = signed_first ? a : b;
  const Node is_negative = emit("less", {signed_one, emit.constant_of(signed_one.type().dtype(), 0)});
  const Node if_negative = emit(name, {emit.boolean(!signed_first), emit.boolean(signed_first)});
  return emit("select", {is_negative, if_negative, emit(name, {emit.cast(a, DType::U64), emit.cast(b, DType::U64)})});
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
  if (known == 2) return emit("multiply", {base, base});
  if (is_float(dtype) && base.type().is_tensor()) {
    if (known == 0.5) return emit("sqrt", {base});
    if (known == -1) return emit("divide", {emit.constant_of(dtype, 1), base});
    if (known == 3 || known == 4) {
      const Node square = emit("multiply", {base, base});
      return emit("multiply", {square, known == 3 ? base : square});
    }
  }
  if (is_signed(dtype)) {
    exponent = emit.require(exponent, emit("greater_equal", {exponent, emit.constant_of(dtype, 0)}), "ValueError",
                            "Integers to negative integer powers are not allowed.");
  }
  return emit("power", {base, exponent});
}

Node compute(const Emitter& emit, std::string_view name, Nodes operands) {
  const Loop loop = find_loop(name, operands.size());
  const DType dtype = loop_dtype(name, loop, operands);
  if (loop == Loop::Comparison) return compare(emit, name, dtype, operands[0], operands[1]);
  for (Node& operand : operands) operand = emit.to_operand(operand, dtype);
  const bool changes_nothing = name == "positive" || (loop == Loop::Rounding && !is_float(dtype)) ||
                               (name == "abs" && (dtype == DType::Bool || is_unsigned(dtype)));
  if (changes_nothing) return operands[0].type().is_tensor() ? emit("copy", operands) : operands[0];
  if (name == "matmul" && (rank_of(operands[0]) == 0 || rank_of(operands[1]) == 0)) {
    raise_error("ValueError", "matmul: an operand does not have enough dimensions");
  }
  return name == "power" ? power(emit, operands[0], operands[1]) : emit(name, operands);
}

}  // namespace

Node apply_ufunc(const Emitter& emit, std::string_view name, const Nodes& operands) {
  for (const Node operand : operands) numeric_dtype(operand);
  return emit.to_numpy(compute(emit, name, operands));
}

}  // namespace graft::numpy
