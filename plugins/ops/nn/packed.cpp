// Products with weights that stay in few bits, and the cache of keys and values that language models keep.
#include <graft/ops/quantized.hpp>

#include "nn_ops.hpp"

namespace graft::nn {
namespace {

/// An operand with this element type and exactly this shape.
void require_table(const Application& application, size_t index, DType dtype, const Dims& shape) {
  const Type type = application.operand(index);
  if (type.is_tensor() && type.dtype() == dtype && type.shape() == shape) return;
  type_error(text("operand ", index, " of '", application.op.name(), "' must be ",
                  application.module().tensor_type(dtype, shape), ", got ", type.without_value()));
}

Type stored_weights(const Application& application, DType dtype, size_t least_rank) {
  const Type weights = tensor_operand(application, 1, least_rank);
  if (weights.dtype() != dtype || weights.element_count().value_or(0) == 0) {
    type_error(
        text("'", application.op.name(), "' needs weights of ", dtype, " with a fixed size above 0, got ", weights));
  }
  return weights;
}

// packed_matmul

Type infer_packed_matmul(Application& application) {
  const int64_t bits = ops::packed_matmul.bits(application);
  if (bits != 2 && bits != 4 && bits != 8) refuse(text("a packed weight has 2, 4 or 8 bits, not ", bits));
  const Type x = tensor_operand(application, 0, 1);
  const Type weights = stored_weights(application, DType::U8, 3);
  if (x.dtype() != DType::F32 || weights.rank() != 3)
    type_error(text("'packed_matmul' multiplies f32 with weights of rank 3, got ", x, " and ", weights));
  const Dims blocks{weights.dim(0), weights.dim(1)};
  require_table(application, 2, DType::F32, blocks);
  if (has_operand(application, 3)) require_table(application, 3, DType::U8, blocks);
  agree(application, x.dim(-1), weights.dim(1) * weights.dim(2) * (8 / bits), "the depth");
  Dims dims = x.shape();
  dims.back() = weights.dim(0);
  return x.with_dims(dims);
}

Term expand_packed_matmul(const Terms& operands, const Application& application) {
  const Term &x = operands[0], &weights = operands[1], &scales = operands[2], &zero_points = operands[3];
  const int64_t bits = ops::packed_matmul.bits(application);
  const Term shifts = (x.iota(8 / bits) * bits).cast(DType::U8);
  const Term fields = weights.expand_dims({3}).apply(ops::shift_right, {shifts}).apply(ops::bit_and, {(1 << bits) - 1});
  const Term steps = fields.cast(DType::F32);
  const Term middle = zero_points.is_none() ? x.like(1 << (bits - 1)) : zero_points.cast(DType::F32).placed_at(0, 4);
  const Term columns = (steps - middle) * scales.placed_at(0, 4);
  return x.matmul(columns.reshape({weights.dim(0), x.product(columns.dims(1))}).transpose({1, 0}));
}

// half_matmul

Type infer_half_matmul(Application& application) {
  const Type x = tensor_operand(application, 0, 1);
  const Type weights = stored_weights(application, float_operand(application, 1).dtype(), 2);
  if (x.dtype() != DType::F32 || size_of(weights.dtype()) != 2 || weights.rank() != 2)
    type_error(text("'half_matmul' multiplies f32 with a matrix of 16-bit floats, got ", x, " and ", weights));
  agree(application, x.dim(-1), weights.dim(0), "the depth");
  Dims dims = x.shape();
  dims.back() = weights.dim(1);
  return x.with_dims(dims);
}

Term expand_half_matmul(const Terms& operands, const Application& /*application*/) {
  return operands[0].matmul(operands[1].widened());
}

// integer_conv

Attr window_of(const Application& application) { return application.attrs.with(ops::integer_conv.zero_point, Attr()); }

/// The type of a convolution with channels last, or without kernel axes that of a product.
Type convolved_type(Application& application, const Dims& weights, DType element) {
  const Module module = application.module();
  const Type x = application.operand(0);
  agree(application, x.dim(-1), weights[1], "the channels");
  Dims dims = x.shape();
  dims.back() = weights[0];
  if (weights.size() == 2) return module.tensor_type(element, dims);

  dims = tensor_operand(application, 0, 3).shape();
  std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  Application plain{
      module.op(ops::conv),
      window_of(application),
      {module.tensor_type(DType::F32, dims), module.tensor_type(DType::F32, weights), module.none_type()}};
  module.infer(plain);
  application.effects |= plain.effects;
  dims = plain.result.shape();
  std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  return module.tensor_type(element, dims);
}

/// Sums of products of bytes stay far below 2^53, so f64 is exact, and it has faster kernels than integers.
Term exact_sums(const Term& x, const Term& weights, const Application& application) {
  if (weights.rank() == 2) return x.matmul(weights.transpose({1, 0}));
  const Builder& builder = x.builder();
  const Nodes plain{x.move_axis(x.rank() - 1, 1), weights, builder.none()};
  return x.term(builder.apply(builder.module().op(ops::conv), plain, window_of(application)))
      .move_axis(1, x.rank() - 1);
}

Type infer_integer_conv(Application& application) {
  const Type x = tensor_operand(application, 0, 1);
  const Type weights = stored_weights(application, DType::I8, 2);
  const int64_t place = ops::integer_conv.zero_point(application) + (is_signed(x.dtype()) ? 128 : 0);
  if (size_of(x.dtype()) != 1 || place < 0 || place > UINT8_MAX)
    type_error(text("'integer_conv' needs bytes, and one of them as the zero point, got ", x));
  if (has_operand(application, 2)) require_table(application, 2, DType::I32, {weights.dim(0)});
  const bool scaled = has_operand(application, 3) || has_operand(application, 4);
  const DType element = scaled ? DType::F32 : DType::I32;
  if (scaled) require_table(application, 3, DType::F32, {weights.dim(0)});
  if (has_operand(application, 4)) require_table(application, 4, DType::F32, {weights.dim(0)});
  return convolved_type(application, weights.shape(), element);
}

Term expand_integer_conv(const Terms& operands, const Application& application) {
  const Term x = operands[0].cast(DType::F64) - ops::integer_conv.zero_point(application);
  Term sums = exact_sums(x, operands[1].cast(DType::F64), application);
  if (!operands[2].is_none()) sums = sums + operands[2].cast(DType::F64);
  sums = sums.cast(DType::I64).cast(DType::I32);
  if (operands[3].is_none()) return sums;
  const Term scaled = sums.cast(DType::F32) * operands[3];
  return operands[4].is_none() ? scaled : scaled + operands[4];
}

// centered_conv

Type infer_centered_conv(Application& application) {
  const Type x = tensor_operand(application, 0, 1);
  const bool is_unsigned = tensor_operand(application, 1).dtype() == DType::U8;
  Dims weights = stored_weights(application, is_unsigned ? DType::U8 : DType::I8, 2).shape();
  if (!is_integer(x.dtype()) || size_of(x.dtype()) != 1) type_error(text("'centered_conv' needs bytes, got ", x));
  if (weights.size() == 2) std::swap(weights[0], weights[1]);
  require_table(application, 2, DType::I32, {});
  require_table(application, 3, DType::I32, {weights[0]});
  return convolved_type(application, weights, DType::I32);
}

Term expand_centered_conv(const Terms& operands, const Application& application) {
  const Term x = operands[0].cast(DType::F64) - operands[2].cast(DType::F64);
  const Term stored = operands[1].rank() == 2 ? operands[1].transpose({1, 0}) : operands[1];
  const Term weights = stored.cast(DType::F64) - operands[3].cast(DType::F64).placed_at(0, stored.rank());
  return exact_sums(x, weights, application).cast(DType::I64).cast(DType::I32);
}

// byte_grid and round_to_grid

constexpr double k_byte_steps = 255;

Type single_floats(const Application& application) {
  const Type x = tensor_operand(application, 0);
  if (x.dtype() != DType::F32) type_error(text("'", application.op.name(), "' takes f32, got ", x));
  return x;
}

Type infer_byte_grid(Application& application) {
  single_floats(application);
  return application.module().tensor_type(DType::F32, {2});
}

Term expand_byte_grid(const Terms& operands, const Application& /*application*/) {
  const Term& x = operands[0];
  const Term all = x.reshape({x.product(x.dims(0))}).concat({x.full({1}, 0)}, 0);
  const Term low = all.reduce("minimum", {0});
  const Term high = all.reduce("maximum", {0});
  const Term scale = x.like(1).where(high.apply(ops::equal, {low}), (high - low) / k_byte_steps);
  const Term steps = ((x.like(0) - low) / scale).apply(ops::round).clamp(0, k_byte_steps);
  return scale.concat({steps.cast(DType::U8).cast(DType::F32)}, 0);
}

Type infer_round_to_grid(Application& application) {
  require_table(application, 1, DType::F32, {2});
  return application.module().tensor_type(DType::U8, single_floats(application).shape());
}

Term expand_round_to_grid(const Terms& operands, const Application& /*application*/) {
  const Term &x = operands[0], &grid = operands[1];
  return ((x / grid.index(0, 0)).apply(ops::round) + grid.index(0, 1)).clamp(0, k_byte_steps).cast(DType::U8);
}

// extend_cache

Type infer_extend_cache(Application& application) {
  tensor_operand(application, 0);
  const Type past = matching_operand(application, 0, 4);
  const Type rows = matching_operand(application, 1, 4);
  const Type starts = tensor_operand(application, 2);
  const Type length = application.operand(3);
  if (starts.dtype() != DType::I64 || starts.rank() != 1 || !length.is(Kind::Number) || length.dtype() != DType::I64)
    type_error(text("'extend_cache' needs a vector of i64 and an int, got ", starts, " and ", length));
  if (length.integer().value_or(0) < 0) raise_error("ValueError", "the length of a cache is negative");
  Dims dims = rows.shape();
  for (const int64_t axis : {0, 1, 3}) dims[axis] = agree(application, dims[axis], past.dim(axis), "a size");
  agree(application, dims[0], starts.dim(0), "the batch");
  dims[2] = length.as_dim();
  application.may_fail(true);
  return application.module().tensor_type(past.dtype(), dims);
}

Term expand_extend_cache(const Terms& operands, const Application& /*application*/) {
  const Term &past = operands[0], &rows = operands[1], &length = operands[3];
  const Term given = operands[2].reshape({rows.dim(0), 1, 1, 1});
  const Term starts = given.checked((given >= 0) & (given <= past.dim(2)) & (given <= length - rows.dim(2)),
                                    "the new rows do not fit the cache");
  const Term all = past.concat({rows, rows.full({rows.dim(0), rows.dim(1), 1, rows.dim(3)}, 0)}, 2);
  const Term positions = rows.iota(length).expand_dims({1});
  const Term sources = positions.where(positions < starts, (positions - starts).minimum(rows.dim(2)) + past.dim(2));
  const Term spread = sources.broadcast({rows.dim(0), rows.dim(1), length, rows.dim(3)});
  return all.apply(ops::gather_elements, {spread, all.integer(2)});
}

}  // namespace

void add_packed_ops(const Plugin& plugin) {
  add_compound(plugin, {ops::packed_matmul, infer_packed_matmul, expand_packed_matmul});
  add_compound(plugin, {ops::half_matmul, infer_half_matmul, expand_half_matmul});
  add_compound(plugin, {ops::integer_conv, infer_integer_conv, expand_integer_conv});
  add_compound(plugin, {ops::centered_conv, infer_centered_conv, expand_centered_conv});
  add_compound(plugin, {ops::byte_grid, infer_byte_grid, expand_byte_grid});
  add_compound(plugin, {ops::round_to_grid, infer_round_to_grid, expand_round_to_grid});
  add_compound(plugin, {ops::extend_cache, infer_extend_cache, expand_extend_cache});
}

}  // namespace graft::nn
