// The elementwise primitives as expressions, with the same edge cases as the reference kernels.
#include "formula.hpp"

#include <graft/ops.hpp>
#include <graft/ops/gradients.hpp>
#include <graft/ops/numpy.hpp>

namespace graft::gpu {
namespace {

/// Expressions in `a`, `b` and `c`, whose type is `Wide`: float, double, long or ulong. Null where there is none.
struct Expressions {
  OpName operation;
  const char* real;
  const char* integer = nullptr;
  const char* if_unsigned = integer;
};

constexpr Expressions on_all(OpName operation, const char* expression) { return {operation, expression, expression}; }

constexpr Expressions k_expressions[] = {
    {ops::add, "a + b", "(ulong)a + (ulong)b"},
    {ops::subtract, "a - b", "(ulong)a - (ulong)b"},
    {ops::multiply, "a * b", "(ulong)a * (ulong)b"},
    {ops::divide, "a / b", "b == 0 ? 0 : b == -1 ? -(ulong)a : a / b", "b == 0 ? 0 : a / b"},
    {ops::floor_divide, nullptr, "b == 0 ? 0 : b == -1 ? -(ulong)a : a / b - (a % b != 0 && (a < 0) != (b < 0))",
     "b == 0 ? 0 : a / b"},
    {ops::remainder, "fmod(a, b) == 0 ? copysign((Wide)0, b) : fmod(a, b) + ((a < 0) != (b < 0) ? b : 0)",
     "b == 0 || b == -1 ? 0 : a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0)", "b == 0 ? 0 : a % b"},
    {ops::fmod, "fmod(a, b)", "b == 0 || b == -1 ? 0 : a % b", "b == 0 ? 0 : a % b"},
    {ops::power, "b == 2 ? a * a : pow(a, b)"},
    on_all(ops::minimum, "a < b || a != a ? a : b"),
    on_all(ops::maximum, "a > b || a != a ? a : b"),
    {ops::atan2, "atan2(a, b)"},
    {ops::copy_sign, "copysign(a, b)"},
    {ops::np::hypot, "hypot(a, b)"},
    {ops::np::exp2, "exp2(a)"},
    {ops::ad::scale, "isnan(a * b) && (a == 0 || b == 0) ? 0 : a * b"},
    {ops::bit_and, nullptr, "a & b"},
    {ops::bit_or, nullptr, "a | b"},
    {ops::bit_xor, nullptr, "a ^ b"},
    {ops::bit_not, nullptr, "~a"},
    {ops::shift_left, nullptr, "(ulong)b < 64 ? (ulong)a << b : 0"},
    {ops::shift_right, nullptr, "a >> min((ulong)b, 63UL)", "b < 64 ? a >> b : 0"},
    on_all(ops::equal, "a == b"),
    on_all(ops::not_equal, "a != b"),
    on_all(ops::less, "a < b"),
    on_all(ops::less_equal, "a <= b"),
    on_all(ops::greater, "a > b"),
    on_all(ops::greater_equal, "a >= b"),
    on_all(ops::select, "a != 0 ? b : c"),
    on_all(ops::cast, "a"),
    on_all(ops::is_nan, "a != a"),
    on_all(ops::sign, "a != a ? a : (Wide)((a > 0) - (a < 0))"),
    {ops::is_inf, "isinf(a)", "0"},
    {ops::negate, "-a", "-(ulong)a"},
    {ops::abs, "fabs(a)", "a < 0 ? -(ulong)a : a"},
    {ops::floor, "floor(a)", "a"},
    {ops::ceil, "ceil(a)", "a"},
    {ops::trunc, "trunc(a)", "a"},
    {ops::round, "rint(a)", "a"},
    {ops::sigmoid, "(a < 0 ? exp(-fabs(a)) : 1) / (1 + exp(-fabs(a)))"},
    {ops::exp, "exp(a)"},
    {ops::expm1, "expm1(a)"},
    {ops::log, "log(a)"},
    {ops::log1p, "log1p(a)"},
    {ops::log2, "log2(a)"},
    {ops::log10, "log10(a)"},
    {ops::sqrt, "sqrt(a)"},
    {ops::erf, "erf(a)"},
    {ops::sin, "sin(a)"},
    {ops::cos, "cos(a)"},
    {ops::tan, "tan(a)"},
    {ops::asin, "asin(a)"},
    {ops::acos, "acos(a)"},
    {ops::atan, "atan(a)"},
    {ops::sinh, "sinh(a)"},
    {ops::cosh, "cosh(a)"},
    {ops::tanh, "tanh(a)"},
    {ops::asinh, "asinh(a)"},
    {ops::acosh, "acosh(a)"},
    {ops::atanh, "atanh(a)"},
};

const char* wide_type(DType dtype) {
  if (is_float(dtype)) return variable_type(dtype);
  return is_signed(dtype) ? "long" : "ulong";
}

/// Both languages leave a value out of range to the device.
const char* truncation_to(DType result) {
  if (result == DType::U64) return nullptr;
  if (result == DType::I64 || result == DType::U32) return "fabs(a) < 0x1p63f ? (long)a : LONG_MIN";
  return "fabs(a) < 0x1p31f ? (int)a : INT_MIN";
}

const char* expression_for(std::string_view operation, DType operand, DType result) {
  if (operand == DType::BF16 || result == DType::BF16) return nullptr;
  if (operation == ops::bit_not && operand == DType::Bool) return "!a";
  if (operation == ops::cast && is_float(operand) && is_integer(result)) return truncation_to(result);
  for (const Expressions& entry : k_expressions) {
    if (std::string_view(entry.operation) != operation) continue;
    return is_float(operand) ? entry.real : (is_signed(operand) ? entry.integer : entry.if_unsigned);
  }
  return nullptr;
}

}  // namespace

const char* storage_type(DType dtype) {
  switch (dtype) {
    case DType::I8: return "schar";
    case DType::I16: return "short";
    case DType::I32: return "int";
    case DType::I64: return "long";
    case DType::F16:
    case DType::U16: return "ushort";
    case DType::U32: return "uint";
    case DType::U64: return "ulong";
    case DType::F32: return "float";
    case DType::F64: return "double";
    default: return "uchar";
  }
}

const char* variable_type(DType dtype) { return storage_type(dtype == DType::F16 ? DType::F32 : dtype); }

std::string loaded(DType dtype, const std::string& element) {
  if (dtype == DType::F16) return text("widen_half(", element, ')');
  return dtype == DType::Bool ? element + " != 0" : element;
}

std::string from_bits(DType dtype, const std::string& word) {
  switch (dtype) {
    case DType::F16: return text("widen_half((ushort)", word, ')');
    case DType::F32: return text("as_float((uint)", word, ')');
    case DType::F64: return text("as_double(", word, ')');
    default: return word;
  }
}

std::string to_bits(DType dtype, const std::string& variable) {
  switch (dtype) {
    case DType::I8: return "(uchar)" + variable;
    case DType::I16: return "(ushort)" + variable;
    case DType::I32: return "(uint)" + variable;
    case DType::F16: return text("narrow_float(", variable, ')');
    case DType::F32: return text("as_uint(", variable, ')');
    case DType::F64: return text("as_long(", variable, ')');
    default: return variable;
  }
}

std::vector<OpName> Formula::operations() {
  std::vector<OpName> names;
  for (const Expressions& entry : k_expressions) names.push_back(entry.operation);
  return names;
}

bool Formula::has(std::string_view operation, DType operand, DType result) {
  return expression_for(operation, operand, result) != nullptr;
}

Formula::Value Formula::define(DType dtype, const std::string& expression) {
  result_ = {text('v', value_count_++), dtype};
  statements_ +=
      text("  ", variable_type(dtype), ' ', result_.name, expression.empty() ? "" : " = ", expression, ";\n");
  return result_;
}

Formula::Value Formula::load_at(DType dtype, const std::string& further) {
  const std::string tensor = text('x', tensors_.size());
  const std::string offset = text('o', tensors_.size(), further);
  tensors_.push_back(dtype);
  return define(dtype, loaded(dtype, text(tensor, '[', offset, ']')));
}

Formula::Value Formula::load(DType dtype) { return load_at(dtype, ""); }

Formula::Value Formula::scalar(DType dtype) { return define(dtype, from_bits(dtype, next_scalar())); }

Formula::Value Formula::position() {
  tensors_.push_back(DType::Invalid);
  return define(DType::I64, text('o', tensors_.size() - 1));
}

Formula::Value Formula::gather(DType dtype, const Value& index) {
  const std::string size = next_scalar();
  const std::string stride = next_scalar();
  return load_at(dtype, text(" + ((long)", index.name, " + (", index.name, " < 0 ? ", size, " : 0)) * ", stride));
}

Formula::Value Formula::apply(std::string_view operation, const std::vector<Value>& operands, DType result) {
  const Value target = define(result, "");
  statements_ += assignment(target, operation, operands);
  return target;
}

std::string Formula::assignment(const Value& target, std::string_view operation, const std::vector<Value>& operands) {
  const DType dtype = operands.back().dtype;
  const char* expression = expression_for(operation, dtype, target.dtype);
  if (expression == nullptr) internal_error(text("there is no formula for '", operation, "' on ", dtype));
  std::string statement = text("  { typedef ", wide_type(dtype), " Wide; const Wide ");
  for (size_t i = 0; i < operands.size(); ++i) statement += text(i == 0 ? "" : ", ", "abc"[i], " = ", operands[i].name);
  if (target.dtype == DType::F16) {
    const char* narrow = dtype == DType::F64 ? "narrow_double" : "narrow_float";
    return text(statement, "; ", target.name, " = widen_half(", narrow, '(', expression, ")); }\n");
  }
  return text(statement, "; ", target.name, " = (", expression, target.dtype == DType::Bool ? ") != 0; }\n" : "); }\n");
}

}  // namespace graft::gpu
