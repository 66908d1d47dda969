// Linear quantization, and the products and convolutions of quantized operands. These accumulate in i32.
#include <graft/ops.hpp>
#include <graft/ops/quantized.hpp>

#include "flow.hpp"
#include "nn.hpp"
#include "stored_products.hpp"
#include "weights.hpp"

namespace graft::onnx {
namespace {

constexpr const char* k_narrow_types = "No 8-bit floats; narrow integers only as stored weights";

/// A scale or zero point, shaped to broadcast to x: one for the tensor, one for each index on an axis, or one for
/// each block of such indices.
Value spread(const Operation& op, const Value& parameter, const Value& x, int64_t axis, int64_t block = 0) {
  if (parameter.type().element_count() == 1) return parameter.reshape({});
  axis = normal_axis(axis, x.rank());
  if (block == 0) {
    return placed_at(with_rank(parameter, 1, "a scale or zero point").broadcast({x.dim(axis)}), 0, x.rank() - axis);
  }
  Values sizes = x.dims();
  sizes[axis] = floor_divide(x.dim(axis) + (block - 1), block);
  return with_shape(parameter, sizes, "a scale or zero point").gather(floor_divide(op.iota(x.dim(axis)), block), axis);
}

/// Input 1 or 2 of QuantizeLinear or DequantizeLinear.
Value linear_parameter(const Operation& op, size_t index) {
  return spread(op, op.input(index), op.input(0), op.integer("axis", 1), size_attribute(op, "block_size", 0, 0));
}

/// An element type attribute for which 0 means that it is not set.
DType chosen_type(const Operation& op, const char* name, DType fallback) {
  return op.integer(name, 0) == 0 ? fallback : op.element_type(name);
}

Value quantize(const Value& steps, const Value& zero_point) {
  const DType element = zero_point.dtype();
  if (!is_integer(element) || size_of(element) > 2) refuse(text("cannot quantize to ", element));
  const Value rounded = widen(steps).apply(ops::round);
  return saturate_whole(rounded + zero_point.cast(rounded.dtype()), element);
}

Results quantize_linear(const Operation& op) {
  const DType element = chosen_type(op, "output_dtype", op.has(2) ? op.input(2).dtype() : DType::U8);
  const Value zero_point = op.has(2) ? linear_parameter(op, 2) : op.wrap(op.scalar(element, 0));
  if (zero_point.dtype() != element) refuse("output_dtype differs from the type of the zero point");
  const Value scale = linear_parameter(op, 1);
  const DType precision = chosen_type(op, "precision", is_float(scale.dtype()) ? scale.dtype() : DType::F64);
  if (!is_float(precision)) refuse(text("the precision must be a type of floats, got ", precision));
  return quantize(op.input(0).cast(precision) / scale.cast(precision), zero_point);
}

/// An input that holds quantized values, in a wider type. Only bytes may become i16, so that their differences fit.
Value quantized_input(const Operation& op, size_t index, DType wide = DType::I16) {
  const Value x = op.input(index);
  if (!is_integer(x.dtype()) || size_of(x.dtype()) > (wide == DType::I16 ? 1 : 4))
    refuse(text("input ", index, " is not quantized: ", x.type()));
  return x.cast(wide);
}

Results dequantize_linear(const Operation& op) {
  const DType element = chosen_type(op, "output_dtype", float_input(op, 1).dtype());
  const Value scale = widen(linear_parameter(op, 1));
  const Value zero_point = op.has(2) ? linear_parameter(op, 2).cast(DType::I32) : op.wrap(op.scalar(DType::I32, 0));
  if (const Node weights = dequantized_constant(op.input(0), scale.tensor(), zero_point.tensor()))
    return op.wrap(weights).cast(element);
  Value steps = quantized_input(op, 0, DType::I32);
  if (op.has(2)) steps = steps - zero_point;
  return (steps.cast(scale.dtype()) * scale).cast(element);
}

Results dynamic_quantize_linear(const Operation& op) {
  const Value x = float_input(op, 0).cast(DType::F32).tensor();
  const Value grid = x.apply(ops::byte_grid);
  return {x.apply(ops::round_to_grid, {grid}), grid.index(0, 0), grid.index(0, 1).cast(DType::U8)};
}

/// A parameter of a matrix operand: one in all, or one for each row (axis -2) or column (axis -1).
Value matrix_parameter(const Operation& op, const Value& parameter, const Value& matrix, int64_t axis) {
  if (parameter.rank() <= 1) return spread(op, parameter, matrix, axis);
  Values sizes = matrix.dims();
  sizes[normal_axis(-3 - axis, matrix.rank())] = op.number(1);
  return parameter.broadcast(sizes);
}

Value centered_matrix(const Operation& op, size_t index, size_t zero_point, int64_t axis) {
  const Value matrix = quantized_input(op, index);
  return op.has(zero_point) ? matrix - matrix_parameter(op, quantized_input(op, zero_point), matrix, axis) : matrix;
}

Value multiply_quantized(const Value& left, const Value& right) {
  if (right.rank() == 2) return left.apply(ops::widening_matmul, {right});
  // Sums of such products stay far below 2^53, so f64 is exact, and it has fast kernels.
  const Value wide = left.cast(DType::F64);
  return wide.apply(ops::matmul, {right.cast(DType::F64)}).cast(DType::I64).cast(DType::I32);
}

/// The zero points of MatMulInteger or ConvInteger as `centered_conv` takes them, if it can run the node.
std::optional<Values> centered_zero_points(const Operation& op, int64_t output_axis) {
  const auto holds_bytes = [&](size_t index) {
    return is_integer(op.input(index).dtype()) && size_of(op.input(index).dtype()) == 1;
  };
  const Type weights = op.input(1).type();
  if (!holds_bytes(0) || !holds_bytes(1) || !weights.value() || weights.element_count() == 0) return std::nullopt;
  Values points;
  for (const size_t index : {2, 3}) {
    const Value given = op.has(index) ? op.input(index) : op.wrap(op.scalar(op.input(index - 2).dtype(), 0));
    const bool for_each_output = index == 3 && given.type().shape() == Dims{weights.dim(output_axis)};
    if (given.dtype() != op.input(index - 2).dtype() || (!for_each_output && given.type().element_count() != 1))
      return std::nullopt;
    points.push_back((for_each_output ? given : given.tensor().reshape({})).cast(DType::I32).tensor());
  }
  return Values{points[0], points[1].broadcast({op.input(1).dim(output_axis)}).tensor()};
}

Value integer_matmul(const Operation& op) {
  if (op.input(0).rank() > 0 && op.input(1).rank() == 2) {
    if (const auto points = centered_zero_points(op, 1))
      return op.make(ops::centered_conv, {op.input(0), op.input(1), (*points)[0], (*points)[1]});
  }
  const Value left = centered_matrix(op, 0, 2, -2);
  return multiply_quantized(left, centered_matrix(op, 1, 3, -1));
}

/// A convolution's input, whose zero point is one number, or its weights, which may have one for each output.
Value centered_image(const Operation& op, size_t index, size_t zero_point) {
  const Value x = quantized_input(op, index);
  if (!op.has(zero_point)) return x;
  const Value offset = quantized_input(op, zero_point);
  return x - (index == 0 ? offset.reshape({}) : spread(op, offset, x, 0));
}

Value integer_convolution(const Operation& op) {
  if (op.input(1).rank() > 2 && op.integer("group", 1) == 1) {
    if (const auto points = centered_zero_points(op, 0))
      return convolve_centered(op, op.input(0), op.input(1), (*points)[0], (*points)[1]);
  }
  const Value x = centered_image(op, 0, 2);
  return convolve_quantized(op, x, centered_image(op, 1, 3));
}

Value single_scale(const Operation& op, size_t index) { return widen(float_input(op, index)).reshape({}); }

/// Scales i32 sums to the output of a QLinear operation, whose scale and zero point are inputs 6 and 7.
Value requantize(const Operation& op, const Value& sums, const Value& scale) {
  return quantize(sums.cast(scale.dtype()) * (scale / single_scale(op, 6)), op.input(7).reshape({}));
}

/// A QLinear operation with these weights [outputs, channels, kernel...] as `integer_conv`, if that can do it.
std::optional<Value> with_integer_weights(const Operation& op, const Value& weights, Node offsets) {
  if (op.input(4).rank() > 1 || op.input(0).rank() == 0) return std::nullopt;
  const auto steps = try_integer_conv(op, {op.input(0), op.input(1), op.input(2)}, {weights, op.input(4), op.input(5)},
                                      offsets, op.none(), single_scale(op, 6));
  return steps ? std::optional(quantize(*steps, op.input(7).reshape({}))) : std::nullopt;
}

Results quantized_matmul(const Operation& op) {
  if (op.input(3).rank() == 2 && op.input(3).type().value()) {
    if (const auto y = with_integer_weights(op, op.input(3).transpose({1, 0}), op.none())) return *y;
  }
  const Value left = centered_matrix(op, 0, 2, -2);
  const Value right = centered_matrix(op, 3, 5, -1);
  const Value scale = matrix_parameter(op, widen(float_input(op, 1)), left, -2) *
                      matrix_parameter(op, widen(float_input(op, 4)), right, -1);
  if (scale.rank() > 0 && std::min(left.rank(), right.rank()) < 2)
    refuse("a product with a vector takes single scales");
  return requantize(op, multiply_quantized(left, right), scale);
}

Results quantized_conv(const Operation& op) {
  const Node offsets = op.has(8) ? Node(quantized_input(op, 8, DType::I32).tensor()) : op.none();
  if (op.input(3).rank() > 2) {
    if (const auto y = with_integer_weights(op, op.input(3), offsets)) return *y;
  }
  const Value x = centered_image(op, 0, 2);
  Value sums = convolve_quantized(op, x, centered_image(op, 3, 5));
  if (op.has(8)) {
    const Value bias = with_shape(quantized_input(op, 8, DType::I32), {sums.dim(1)}, "the bias");
    sums = sums + placed_at(bias, 0, sums.rank() - 1);
  }
  return requantize(op, sums, single_scale(op, 1) * spread(op, widen(float_input(op, 4)), sums, 1));
}

}  // namespace

void add_quantization_operations(Table& table) {
  table.add({"QuantizeLinear", 10, "axis block_size output_dtype precision saturate", k_narrow_types}, quantize_linear);
  table.add({"DequantizeLinear", 10, "axis block_size output_dtype", k_narrow_types}, dequantize_linear);
  table.add({"DynamicQuantizeLinear", 11}, dynamic_quantize_linear);
  table.add({"MatMulInteger", 10}, integer_matmul);
  table.add({"QLinearMatMul", 10, "", "The output has one scale and zero point"}, quantized_matmul);
  table.add({"ConvInteger", 10, k_conv_attributes}, integer_convolution);
  table.add({"QLinearConv", 10, k_conv_attributes}, quantized_conv);
}

}  // namespace graft::onnx
