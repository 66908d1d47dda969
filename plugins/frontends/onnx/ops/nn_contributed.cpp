// Operations outside the standard that ONNX Runtime's optimizer and older exporters write, as standard ones.
#include <graft/ops.hpp>

#include "nn.hpp"

namespace graft::onnx {
namespace {

Value plus_optional(const Operation& op, const Value& x, size_t index) {
  return op.has(index) ? x + op.input(index) : x;
}

Value gelu(const Value& x, bool approximate) { return x.apply(ops::gelu, {}, {{"approximate", approximate}}); }

/// With `batch`, the first axis holds the rows and the batch axes follow it.
Value matrix_input(const Operation& op, size_t index, const char* transposed, const char* batch) {
  Value x = float_input(op, index, op.flag(batch) ? 3 : 1);
  if (op.flag(batch)) x = x.move_axis(0, -2);
  return op.flag(transposed) && x.rank() > 1 ? x.move_axis(-1, -2) : x;
}

Value fused_matmul(const Operation& op) {
  const Value left = matrix_input(op, 0, "transA", "transBatchA");
  const Value product = left.apply(ops::matmul, {matrix_input(op, 1, "transB", "transBatchB")});
  return op.real("alpha", 1) == 1 ? product : product * op.real("alpha", 1);
}

Results simplified_layer_normalization(const Operation& op) {
  const Value x = float_input(op, 0, 1);
  const int64_t axis = normal_axis(op.integer("axis", -1), x.rank());
  const double epsilon = op.real("epsilon", 1e-5);
  const Entries attrs{{"axis", axis}, {"epsilon", epsilon}, {"stash_type", op.attr("stash_type")}};
  const Value y = op.onnx("RMSNormalization", {x, op.input(1)}, attrs);
  if (op.output_count() == 1) return y;
  const Value squares = (widen(x) * widen(x)).reduce("mean", axis_range(axis, x.rank()), true);
  return {y,
          (squares.like(1.0) / (squares + epsilon).apply(ops::sqrt)).cast(op.element_type("stash_type", DType::F32))};
}

/// Normalizes the sum of the input, the skip and a bias. The outputs are the result, the mean, the inverse of the
/// deviation, and that sum.
Results skip_normalization(const Operation& op, bool centered) {
  const Value x = float_input(op, 0, 2);
  const Value sum = with_shape(plus_optional(op, x + op.input(1), centered ? 4 : 3), x.dims(), "the sum");
  const double epsilon = op.real("epsilon", 1e-12);
  const Value y = centered ? op.onnx("LayerNormalization", {sum, op.input(2), op.raw_input(3)}, {{"epsilon", epsilon}})
                           : op.onnx("RMSNormalization", {sum, op.input(2)}, {{"epsilon", epsilon}});
  if (op.output_count() == 1) return y;
  const Dims last{x.rank() - 1};
  const Value mean = widen(sum).reduce("mean", last, true);
  const Value deviations = centered ? widen(sum) - mean : widen(sum);
  const Value deviation = ((deviations * deviations).reduce("mean", last, true) + epsilon).apply(ops::sqrt);
  const Value center = centered ? mean.cast(DType::F32) : op.full(mean.dims(), DType::F32, 0);
  return {y, center, (deviation.like(1.0) / deviation).cast(DType::F32), sum};
}

Value image_scaler(const Operation& op) {
  const Value x = with_rank(float_input(op, 0), 4, "the input");
  std::vector<double> biases;
  for (const Attr bias : op.required("bias").items()) biases.push_back(bias.real());
  const Value bias = op.wrap(op.tensor(DType::F64, {std::ssize(biases)}, biases.data())).cast(x.dtype());
  return x * op.real("scale", 1) + placed_at(with_shape(bias, {x.dim(1)}, "the bias"), 0, 3);
}

}  // namespace

void add_contributed_operations(Table& table) {
  using Op = const Operation&;
  table.add({"com.microsoft.Gelu", 1}, [](Op op) { return gelu(op.input(0), false); });
  table.add({"com.microsoft.BiasGelu", 1}, [](Op op) { return gelu(op.input(0) + op.input(1), false); });
  table.add({"com.microsoft.FastGelu", 1}, [](Op op) { return gelu(plus_optional(op, op.input(0), 1), true); });
  table.add({"com.microsoft.QuickGelu", 1, "alpha"},
            [](Op op) { return op.onnx("Swish", {op.input(0)}, {{"alpha", op.real("alpha", 1.702)}}); });
  table.add({"com.microsoft.FusedMatMul", 1, "alpha transA transB transBatchA transBatchB"}, fused_matmul);
  table.add({"com.microsoft.SkipLayerNormalization", 1, "epsilon"}, [](Op op) { return skip_normalization(op, true); });
  table.add({"com.microsoft.SkipSimplifiedLayerNormalization", 1, "epsilon"},
            [](Op op) { return skip_normalization(op, false); });
  table.add({"SimplifiedLayerNormalization", 1, "axis epsilon stash_type"}, simplified_layer_normalization);
  table.add({"ImageScaler", 1, "bias scale"}, image_scaler);
}

}  // namespace graft::onnx
