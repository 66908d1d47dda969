// Python's operators and conversions on numbers, NumPy scalars and arrays.
#include <graft/ops.hpp>
#include <graft/ops/array_likes.hpp>
#include <graft/ops/complex.hpp>
#include <graft/ops/integers.hpp>

#include "memory_order.hpp"
#include "ufuncs.hpp"

namespace graft::numpy {
namespace {

using Spelling = std::pair<std::string_view, std::string_view>;

constexpr std::array<Spelling, 19> k_binary_operators = {{
    {"+", ops::add},           {"-", ops::subtract},     {"*", ops::multiply},       {"/", ops::divide},
    {"//", ops::floor_divide}, {"%", ops::remainder},    {"**", ops::power},         {"@", ops::matmul},
    {"<<", ops::shift_left},   {">>", ops::shift_right}, {"&", ops::bit_and},        {"|", ops::bit_or},
    {"^", ops::bit_xor},       {"==", ops::equal},       {"!=", ops::not_equal},     {"<", ops::less},
    {"<=", ops::less_equal},   {">", ops::greater},      {">=", ops::greater_equal},
}};

constexpr std::array<Spelling, 4> k_unary_operators = {{
    {"-", ops::negate},
    {"+", "positive"},
    {"~", ops::bit_not},
    {"abs", "abs"},
}};

std::string_view operator_name(const Emitter& emit, std::span<const Spelling> spellings) {
  const std::string_view wanted = emit.attr("operator").string();
  for (const auto& [symbol, name] : spellings) {
    if (symbol == wanted) return name;
  }
  refuse(text("there is no operator '", wanted, "'"));
}

/// The front end's library applies np.unary and np.binary directly, also to what turns out to be complex.
Node forward_complex(const Emitter& emit, const Nodes& operands) {
  const auto is_complex = [](Node operand) {
    return operand.type().is(Kind::Tuple) && records::involves_complex(operand.type());
  };
  if (std::ranges::none_of(operands, is_complex)) return {};
  return emit.untyped(ops::np::complex_operator, operands, {{"operator", emit.attr("operator")}});
}

Node expand_binary(const Emitter& emit, const Nodes& operands) {
  if (const Node result = forward_complex(emit, operands)) return result;
  const std::string_view name = operator_name(emit, k_binary_operators);
  const Type a = operands[0].type();
  const Type b = operands[1].type();
  if (!a.is_numeric() || !b.is_numeric() || (name == ops::matmul && a.is_scalar() && b.is_scalar())) {
    type_error(text("unsupported operand type(s) for ", emit.attr("operator").string(), ": '", python_name(a),
                    "' and '", python_name(b), "'"));
  }
  if (a.is(Kind::Number) && b.is(Kind::Number)) return apply_python_operator(emit, name, operands);
  // NumPy turns `array ** 2` into np.square, which for bools has another element type than np.power.
  const bool squares = name == ops::power && a.is_tensor() && b.is(Kind::Number) && b.integer() == 2;
  if (squares && a.dtype() == DType::Bool) {
    return in_order(emit, OrderRule::Joint, emit.to_numpy(emit.cast(operands[0], DType::I8)), {operands[0]});
  }
  const auto is_among = [&](std::initializer_list<std::string_view> names) {
    return std::ranges::count(names, name) != 0;
  };
  const bool commutes = is_among({ops::add, ops::multiply, ops::bit_and, ops::bit_or, ops::bit_xor});
  const bool reuses =
      commutes || is_among({ops::subtract, ops::divide, ops::floor_divide, ops::shift_left, ops::shift_right});
  const auto answer = [&](bool applies, std::string_view is_temporary) {
    const std::string_view word = applies ? emit.attr(is_temporary).string("no") : "no";
    return word == "no" ? Temporary::No : (word == "yes" ? Temporary::Yes : Temporary::Maybe);
  };
  return in_order_of_reused(emit, apply_ufunc(emit, name, operands), operands,
                            {answer(reuses, "left_is_temporary"), answer(commutes, "right_is_temporary")});
}

Node expand_unary(const Emitter& emit, const Nodes& operands) {
  if (const Node result = forward_complex(emit, operands)) return result;
  const auto apply = is_python_number(operands[0]) ? apply_python_operator : apply_ufunc;
  return apply(emit, operator_name(emit, k_unary_operators), {operands[0]});
}

Node write_output(const Emitter& emit, Node target, Node result) {
  const Type type = target.type();
  if (!type.is_tensor()) type_error("the output must be an array");
  require_same_kind(numeric_dtype(result), type.dtype());
  if (result.type().rank() > type.rank()) {
    raise_error("ValueError", text("non-broadcastable output operand with shape ", shape_text(type.dims()),
                                   " doesn't match the broadcast shape ", shape_text(result.type().dims())));
  }
  emit(ops::write, {target, emit.cast(result, type.dtype())});
  return target;
}

Node expand_inplace(const Emitter& emit, const Nodes& operands) {
  const Node result = expand_binary(emit, operands);
  return operands[0].type().is_tensor() ? write_output(emit, operands[0], result) : result;
}

Node expand_output(const Emitter& emit, const Nodes& operands) {
  return is_none(operands[1]) ? operands[0] : write_output(emit, operands[1], operands[0]);
}

/// The argument `out` of a universal function may be a tuple of one array.
Node only_output(const Emitter& emit, Node out) {
  const Type type = out.type();
  return type.is(Kind::Tuple) && type.name().empty() && type.children().size() == 1 ? emit.item(out, 0) : out;
}

Node deliver_where(const Emitter& emit, Node result, Node out, Node where) {
  out = only_output(emit, out);
  if (is_everywhere(where)) return expand_output(emit, {result, out});
  if (is_none(out)) refuse("'where' without 'out' leaves elements undefined", "pass 'out', or use np.where");
  const Node mask = as_mask(emit, where);
  require_same_kind(result.type().dtype(), numeric_dtype(out));
  return write_output(emit, out, emit(ops::select, {mask, emit.cast(result, out.type().dtype()), out}));
}

Node again_with_mask_array(const Emitter& emit, Nodes operands, size_t where) {
  operands[where] = emit.untyped(ops::np::array, {operands[where], emit.dtype(DType::Bool)});
  return emit.again(operands);
}

DType demanded_dtype(Node dtype) { return is_none(dtype) ? DType::Invalid : dtype_argument(dtype); }

Node expand_ufunc(const Emitter& emit, const Nodes& operands) {
  const std::string_view name = emit.attr("name").string();
  Nodes inputs(operands.begin(), operands.end() - 3);
  if (const Type last = inputs.back().type(); is_sequence(last) || is_range(last)) {
    Nodes converted = operands;
    converted[inputs.size() - 1] = emit.untyped(ops::np::array, {inputs.back()});
    return emit.again(converted);
  }
  const Node where = operands[inputs.size() + 1];
  if (is_sequence(where.type())) return again_with_mask_array(emit, operands, inputs.size() + 1);
  const DType dtype = demanded_dtype(operands.back());
  if (name == ops::power && !is_everywhere(where)) {
    // A negative power of an integer is no error where it is not computed.
    inputs = convert_ufunc_inputs(emit, name, inputs, dtype);
    const DType working = inputs[1].type().dtype();
    if (is_signed(working))
      inputs[1] = emit(ops::select, {as_mask(emit, where), inputs[1], emit.constant_of(working, 0)});
  }
  return deliver_where(emit, apply_ufunc_in(emit, name, inputs, dtype), operands[inputs.size()], where);
}

Node expand_ufunc_inputs(const Emitter& emit, const Nodes& operands) {
  const Nodes inputs(operands.begin(), operands.end() - 1);
  return emit.tuple(convert_ufunc_inputs(emit, emit.attr("name").string(), inputs, demanded_dtype(operands.back())));
}

Node expand_ufunc_output(const Emitter& emit, const Nodes& operands) {
  if (is_sequence(operands[2].type())) return again_with_mask_array(emit, operands, 2);
  numeric_dtype(operands[0]);
  return deliver_where(emit, emit.to_numpy(operands[0]), operands[1], operands[2]);
}

Node expand_where(const Emitter& emit, const Nodes& operands) {
  for (const Node operand : operands) numeric_dtype(operand);
  const DType dtype = result_dtype({operands[1].type(), operands[2].type()});
  const Node chosen = emit(
      ops::select, {emit.cast(operands[0], DType::Bool), emit.cast(operands[1], dtype), emit.cast(operands[2], dtype)});
  return in_order(emit, OrderRule::Joint, as_tensor(emit, chosen), operands);
}

Node only_element(const Emitter& emit, Node value, std::string_view message) {
  numeric_dtype(value);
  if (rank_of(value) == 0) return value;
  value = emit.require(value, emit(ops::equal, {emit.size(value), emit.integer(1)}), "ValueError", message);
  return emit(ops::reshape, {value, emit.integers({})});
}

Node expand_truth(const Emitter& emit, const Nodes& operands) {
  Node value = operands[0];
  if (rank_of(value) > 0) {
    value = emit.require(
        value, emit(ops::not_equal, {emit.size(value), emit.integer(0)}), "ValueError",
        "The truth value of an empty array is ambiguous. Use `array.size > 0` to check that an array is not empty.");
  }
  value = only_element(emit, value,
                       "The truth value of an array with more than one element is ambiguous. Use a.any() or a.all()");
  return emit.to_python(emit.cast(value, DType::Bool));
}

Node expand_item(const Emitter& emit, const Nodes& operands) {
  return emit.to_python(only_element(emit, operands[0], "can only convert an array of size 1 to a Python scalar"));
}

Node without_axes(Node value) {
  numeric_dtype(value);
  if (rank_of(value) > 0) raise_error("TypeError", "only 0-dimensional arrays can be converted to Python scalars");
  return value;
}

Node expand_int(const Emitter& emit, const Nodes& operands) {
  const double known = known_real(operands[0]).value_or(0);
  if (std::isfinite(known) && std::fabs(known) >= 0x1p63 && is_float(operands[0].type().dtype()) &&
      emit.module().find_op(ops::integers::apply))
    return emit.untyped(ops::integers::apply, {emit.real(known)}, {{"function", "from_float"}});
  return emit.to_int(without_axes(operands[0]));
}

Node expand_float(const Emitter& emit, const Nodes& operands) {
  return emit.to_python(emit.cast(without_axes(operands[0]), DType::F64));
}

Node expand_index(const Emitter& emit, const Nodes& operands) { return emit.to_index(operands[0]); }

/// Being generic, it has its unions split. So the callee's tests of ranks and element types fold.
Node expand_call(const Emitter& emit, const Nodes& operands) {
  const auto is_complex = [](Node operand) { return records::involves_complex(operand.type()); };
  const auto is_object = [](Node operand) {
    return is_record(operand.type(), records::object, RecordKind("deque ")) || records::involves_matrix(operand.type());
  };
  if (std::ranges::any_of(operands, is_complex)) return emit.untyped(ops::np::call_complex, operands);
  return emit.untyped(std::ranges::any_of(operands, is_object) ? OpName(ops::np::call_with_object) : OpName(ops::call),
                      operands);
}

}  // namespace

void add_operators(const Plugin& plugin) {
  add_generic_operations(plugin, {
                                     {ops::np::binary, 2, expand_binary},
                                     {ops::np::inplace, 2, expand_inplace},
                                     {ops::np::unary, 0, expand_unary},
                                     {ops::np::ufunc, 1, expand_ufunc},
                                     {ops::np::ufunc_inputs, 2, expand_ufunc_inputs},
                                     {ops::np::ufunc_output, 0, expand_ufunc_output},
                                     {ops::np::output, 0, expand_output},
                                     {ops::np::where, 3, expand_where},
                                     {ops::np::truth, 0, expand_truth},
                                     {ops::np::item, 0, expand_item},
                                     {ops::np::int_, 0, expand_int},
                                     {ops::np::float_, 0, expand_float},
                                     {ops::np::call, 0, expand_call},
                                     {ops::np::index, 0, expand_index},
                                 });
}

}  // namespace graft::numpy
