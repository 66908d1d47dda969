// The operations that cpu-fuse makes. Each is defined by its expansion, so a fused program runs on any backend, and
// its type rule asks those of its parts.
#include <graft/ops.hpp>
#include <graft/ops/quantized.hpp>
#include <graft/term.hpp>

#include "../activation.hpp"
#include "../fused_ops.hpp"
#include "../requantization.hpp"
#include "passes.hpp"

namespace graft::cpu {
namespace {

/// The type of one part of a fused application, which takes on that part's effects.
Type infer_part(Application& whole, std::string_view op, Types operands, Attr attrs = {}) {
  for (Type& operand : operands) {
    if (operand.is_tensor()) operand = operand.without_value();
  }
  Application part{whole.module().op(op), attrs, std::move(operands)};
  whole.module().infer(part);
  whole.effects |= part.effects;
  return part.result;
}

/// Checks that the operands are tensors of one float type, of which all but the first `required` may be None.
void check_operands(const Application& application, size_t required) {
  for (size_t index = 0; index < application.operands.size(); ++index) {
    const Type type = application.operand(index);
    if (index >= required && type.is(Kind::None)) continue;
    if (!type.is_tensor() || !is_float(type.dtype()) || type.dtype() != application.operand(0).dtype()) {
      type_error(text("the operands of '", application.op.name(), "' must be tensors of one float type, got ", type));
    }
  }
  read_activation(application.attr("activation"));
  read_activation(application.attr("input_activation"));
}

void check_vector(const Application& application, size_t index, int64_t size) {
  const Type type = application.operand(index);
  if (type.is(Kind::None) || (type.rank() == 1 && is_fixed(size) && type.dim(0) == size)) return;
  type_error(
      text("operand ", index, " of '", application.op.name(), "' must have one value for each output, got ", type));
}

Type infer_addend(Application& application, Type sum, size_t index) {
  const Type addend = application.operand(index);
  return addend.is(Kind::None) ? sum : infer_part(application, ops::add, {sum, addend});
}

Term plus(const Term& sum, Node addend) { return addend.type().is(Kind::None) ? sum : sum + addend; }

Term activate(const Term& x, Attr attr) {
  const auto [kind, alpha, beta] = read_activation(attr);
  switch (kind) {
    case UnaryKind::tanh: return x.apply(ops::tanh);
    case UnaryKind::sigmoid: return x.apply(ops::sigmoid);
    case UnaryKind::silu: return x * x.apply(ops::sigmoid);
    case UnaryKind::gelu: return x.apply(ops::gelu);
    case UnaryKind::gelu_tanh: return x.apply(ops::gelu, {}, {{"approximate", true}});
    case UnaryKind::clamp: return x.clamp(alpha, beta);
    case UnaryKind::leaky_relu: return (x * alpha).where(x < 0, x);
    case UnaryKind::hard_swish: return x * (x * alpha + beta).clamp(0, 1);
    default: return x;
  }
}

// cpu.activate

Type infer_activate(Application& application) {
  check_operands(application, 1);
  return application.operand(0).without_value();
}

Node expand_activate(const Builder& builder, const Nodes& operands, const Application& application) {
  return activate({builder, operands[0]}, application.attr("activation"));
}

// cpu.matmul

Type infer_product(Application& application) {
  check_operands(application, 2);
  const Type right = application.operand(1);
  const Type product = infer_part(application, ops::matmul, {application.operand(0), right});
  check_vector(application, 2, right.rank() >= 2 ? right.dim(-1) : k_unknown_dim);
  return infer_addend(application, product, 3);
}

Node expand_product(const Builder& builder, const Nodes& operands, const Application& application) {
  const Term product = Term(builder, operands[0]).apply(ops::matmul, {operands[1]});
  return activate(plus(plus(product, operands[2]), operands[3]), application.attr("activation"));
}

// cpu.packed_matmul

Type infer_packed_product(Application& application) {
  const auto& op = fused::packed_matmul;
  Application part{application.module().op(ops::packed_matmul), application.attrs.with(op.activation, Attr()),
                   Types(application.operands.begin(), application.operands.begin() + op.bias)};
  application.module().infer(part);
  application.effects |= part.effects;
  for (const Type addend : {application.operand(op.bias), application.operand(op.residual)}) {
    if (!addend.is(Kind::None) && !(addend.is_tensor() && addend.dtype() == DType::F32))
      type_error(text("'cpu.packed_matmul' adds tensors of f32, got ", addend));
  }
  read_activation(op.activation(application));
  check_vector(application, op.bias, part.result.dim(-1));
  return infer_addend(application, part.result, op.residual);
}

Node expand_packed_product(const Builder& builder, const Nodes& operands, const Application& application) {
  const auto& op = fused::packed_matmul;
  const Nodes plain(operands.begin(), operands.begin() + op.bias);
  const Term product(builder, builder.apply(builder.module().op(ops::packed_matmul), plain,
                                            application.attrs.with(op.activation, Attr())));
  return activate(plus(plus(product, operands[op.bias]), operands[op.residual]), op.activation(application));
}

// cpu.conv

Term map_channels(Term image, Node scale, Node bias) {
  for (const auto& [op, values] :
       {std::pair(OpName(ops::multiply), image.term(scale)), std::pair(OpName(ops::add), image.term(bias))}) {
    if (!values.is_none()) image = image.apply(op, {values.placed_at(0, image.rank() - 1)});
  }
  return image;
}

OpName convolution_of(const Application& application) {
  return fused::conv.transposed(application) ? OpName(ops::conv_transpose) : OpName(ops::conv);
}

/// Those that are left for the plain convolution.
Attr window_attributes(const Application& application) {
  const auto& conv = fused::conv;
  return application.attrs.with(conv.transposed, Attr())
      .with(conv.input_activation, Attr())
      .with(conv.activation, Attr());
}

Type infer_convolution(Application& application) {
  check_operands(application, 2);
  const Type image = infer_part(application, convolution_of(application),
                                {application.operand(0), application.operand(1), application.operand(2)},
                                window_attributes(application));
  check_vector(application, 3, image.dim(1));
  return infer_addend(application, image, 4);
}

Node expand_convolution(const Builder& builder, const Nodes& operands, const Application& application) {
  const Term x = activate({builder, operands[0]}, application.attr("input_activation"));
  const Term image = x.term(builder.apply(builder.module().op(convolution_of(application)),
                                          {x, operands[1], builder.none()}, window_attributes(application)));
  return activate(plus(map_channels(image, operands[3], operands[2]), operands[4]), application.attr("activation"));
}

// cpu.affine

Type infer_affine(Application& application) {
  check_operands(application, 3);
  const Type image = application.operand(0).without_value();
  check_vector(application, 1, image.dim(1));
  check_vector(application, 2, image.dim(1));
  return infer_addend(application, image, 3);
}

Node expand_affine(const Builder& builder, const Nodes& operands, const Application& application) {
  const Term mapped = map_channels({builder, operands[0]}, operands[2], operands[1]);
  return activate(plus(mapped, operands[3]), application.attr("activation"));
}

// cpu.requantize

Type infer_requantize(Application& application) {
  check_operands(application, 1);
  Requantization::read(application.attrs);
  return infer_addend(application, application.operand(0).without_value(), 1);
}

Term quantized(const Term& x, Attr stage) {
  const Requantization given = Requantization::read(stage);
  return ((x / given.scale).apply(ops::round) + given.zero_point)
      .clamp(stage["rectified"].boolean(false) ? given.zero_point : given.lowest(), given.highest())
      .cast(given.element);
}

Term dequantized(const Term& stored, Attr stage, DType element = DType::F32) {
  const Requantization given = Requantization::read(stage);
  return (stored.cast(element) - given.zero_point) * given.scale;
}

Node expand_requantize(const Builder& builder, const Nodes& operands, const Application& application) {
  const Term x(builder, operands[0]);
  const Term restored = dequantized(quantized(x, application.attrs), application.attrs, x.dtype());
  return activate(plus(restored, operands[1]), application.attr("activation"));
}

// cpu.integer_conv

Attr without_stages(const Application& application) {
  const auto& op = fused::integer_conv;
  return application.attrs.with(op.stored, Attr())
      .with(op.own_scale, Attr())
      .with(op.addend, Attr())
      .with(op.sum, Attr());
}

Type infer_integer_layer(Application& application) {
  const auto& op = fused::integer_conv;
  const Types plain(application.operands.begin(), application.operands.begin() + op.residual);
  const Type reals = infer_part(application, ops::integer_conv, plain, without_stages(application));
  if (reals.dtype() != DType::F32) type_error("'cpu.integer_conv' needs scales");
  const auto bytes_of = [&](Attr stage) {
    const DType element = Requantization::read(stage).element;
    if (size_of(element) != 1) refuse("'cpu.integer_conv' quantizes to bytes");
    return application.module().tensor_type(element, reals.shape());
  };
  const Type stored = bytes_of(op.stored(application));
  const Type residual = application.operand(op.residual);
  if (residual.is(Kind::None) && !op.sum(application)) return stored;
  if (!residual.is_tensor() || residual.dtype() != bytes_of(op.addend(application)).dtype() ||
      !std::ranges::equal(residual.dims(), reals.dims(), same_dim))
    type_error(text("the residual of 'cpu.integer_conv' must be bytes of the result's shape, got ", residual));
  return bytes_of(op.sum(application));
}

Node expand_integer_layer(const Builder& builder, const Nodes& operands, const Application& application) {
  const auto& op = fused::integer_conv;
  const Nodes plain(operands.begin(), operands.begin() + op.residual);
  const Term reals(builder, builder.apply(builder.module().op(ops::integer_conv), plain, without_stages(application)));
  const Term stored = quantized(reals, op.stored(application));
  if (!op.sum(application)) return stored;
  const Term addend = dequantized(reals.term(operands[op.residual]), op.addend(application));
  const Term own = dequantized(stored, op.stored(application).with("scale", op.own_scale(application)));
  return quantized(own + addend, op.sum(application));
}

// cpu.pool_bytes

Type infer_pool_bytes(Application& application) {
  const Type x = application.operand(0);
  if (!x.is_tensor() || x.rank() < 3 || !is_integer(x.dtype()) || size_of(x.dtype()) != 1)
    type_error(text("'cpu.pool_bytes' needs an image of bytes, got ", x));
  const Module module = application.module();
  Dims dims = x.shape();
  std::rotate(dims.begin() + 1, dims.end() - 1, dims.end());
  dims = infer_part(application, ops::pool, {module.tensor_type(DType::F32, dims)}, application.attrs).shape();
  std::rotate(dims.begin() + 1, dims.begin() + 2, dims.end());
  return module.tensor_type(x.dtype(), dims);
}

Node expand_pool_bytes(const Builder& builder, const Nodes& operands, const Application& application) {
  const Term x(builder, operands[0]);
  const Term image = x.cast(DType::F32).move_axis(x.rank() - 1, 1);
  const Term maxima = x.term(builder.apply(builder.module().op(ops::pool), {image}, application.attrs));
  return maxima.maximum(is_signed(x.dtype()) ? -128 : 0).cast(x.dtype()).move_axis(1, x.rank() - 1);
}

// cpu.attention

Type infer_attention(Application& application) {
  check_operands(application, 3);
  for (size_t index = 0; index < 3; ++index) {
    if (application.operand(index).rank() < 2) type_error("the operands of 'cpu.attention' must be matrices");
  }
  const Type scores = infer_part(application, ops::matmul, {application.operand(0), application.operand(1)});
  const Type result =
      infer_part(application, ops::matmul, {infer_addend(application, scores, 3), application.operand(2)});
  if (!fused::attention.heads_inside(application)) return result;
  if (result.rank() != 4) type_error("'heads_inside' needs a result of rank 4");
  return result.with_dims(Dims{result.dim(0), result.dim(2), result.dim(1), result.dim(3)});
}

Node expand_attention(const Builder& builder, const Nodes& operands, const Application& application) {
  const Term product = Term(builder, operands[0]).apply(ops::matmul, {operands[1]});
  const Term scores = plus(product * application.attr("scale").real(1), operands[3]);
  Term weights = scores.apply(ops::softmax, {builder.integer(-1)});
  if (fused::attention.zero_nan(application))
    weights = weights.apply(ops::is_nan).apply(ops::select, {weights.like(0), weights});
  const Term result = weights.apply(ops::matmul, {operands[2]});
  return fused::attention.heads_inside(application) ? result.transpose({0, 2, 1, 3}) : result;
}

}  // namespace

void add_fused_ops(const Plugin& plugin) {
  plugin.add_op(fused::activate, {.infer = infer_activate, .expand = expand_activate});
  plugin.add_op(fused::matmul, {.infer = infer_product, .expand = expand_product});
  plugin.add_op(fused::packed_matmul, {.infer = infer_packed_product, .expand = expand_packed_product});
  plugin.add_op(fused::conv, {.infer = infer_convolution, .expand = expand_convolution});
  plugin.add_op(fused::affine, {.infer = infer_affine, .expand = expand_affine});
  plugin.add_op(fused::requantize, {.infer = infer_requantize, .expand = expand_requantize});
  plugin.add_op(fused::integer_conv, {.infer = infer_integer_layer, .expand = expand_integer_layer});
  plugin.add_op(fused::pool_bytes, {.infer = infer_pool_bytes, .expand = expand_pool_bytes});
  plugin.add_op(fused::attention, {.infer = infer_attention, .expand = expand_attention});
}

}  // namespace graft::cpu
