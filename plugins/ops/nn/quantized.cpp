// Operations for quantized values.
#include "nn_ops.hpp"

namespace graft::nn {
namespace {

/// Less their zero points, 8-bit values fit 16 bits. CPUs multiply those several times faster than the 32-bit integers
/// that hold the sums.
Type infer_widening_matmul(Application& application) {
  const Type left = tensor_operand(application, 0, 1);
  if (left.dtype() != DType::I16) type_error(text("'widening_matmul' multiplies i16, got ", left));
  const Type right = matching_operand(application, 1, 2);
  agree(application, left.dim(-1), right.dim(0), "the depth");
  Dims dims = left.shape();
  dims.back() = right.dim(1);
  return application.module().tensor_type(DType::I32, dims);
}

Term expand_widening_matmul(const Terms& operands, const Application& /*application*/) {
  const Term left = operands[0].cast(DType::I32);
  return left.matmul(operands[1].cast(DType::I32));
}

Type infer_reinterpret(Application& application) {
  const Type x = application.operand(ops::reinterpret.x);
  const DType dtype = ops::reinterpret.dtype(application);
  if (!x.is_tensor() || size_of(x.dtype()) != size_of(dtype)) type_error(text("cannot reinterpret ", x, " as ", dtype));
  return application.module().tensor_type(dtype, x.shape());
}

Kernel prepare_reinterpret(const Application& /*application*/) {
  return [](Launch& launch) {
    const TensorView x = launch.contiguous(0);
    const TensorView result = launch.make_result(x.dims);
    const auto bytes = std::span(x.as<uint8_t>(), static_cast<size_t>(x.count()) * size_of(x.dtype));
    const uint8_t highest = result.dtype == DType::Bool ? 1 : UINT8_MAX;
    std::ranges::transform(bytes, result.as<uint8_t>(), [&](uint8_t byte) { return std::min(byte, highest); });
  };
}

}  // namespace

void add_quantized_ops(const Plugin& plugin) {
  add_compound(plugin, {ops::widening_matmul, infer_widening_matmul, expand_widening_matmul});
  add_primitive(plugin, {ops::reinterpret, infer_reinterpret, prepare_reinterpret});
}

}  // namespace graft::nn
