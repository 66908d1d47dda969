// The matrix product of quantized operands. Less their zero points, 8-bit values fit 16 bits, and CPUs multiply those
// several times faster than the 32-bit integers that hold the sums.
#include "nn_ops.hpp"

namespace graft::nn {
namespace {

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

}  // namespace

void add_quantized_ops(const Plugin& plugin) {
  add_compound(plugin, {"widening_matmul",
                        "widening_matmul(a, b): the product of i16 operands [..., depth] and [depth, columns], summed "
                        "in i32, which wraps.",
                        2, infer_widening_matmul, expand_widening_matmul});
}

}  // namespace graft::nn
