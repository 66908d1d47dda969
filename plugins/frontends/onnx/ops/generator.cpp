// Operations that make a tensor from a shape: constants and ranges.
#include <graft/ops.hpp>

#include "operation.hpp"
#include "scalars.hpp"

namespace graft::onnx {
namespace {

Node constant(const Operation& op) {
  if (const Attr tensor = op.attr("value") ? op.attr("value") : op.attr("sparse_value"))
    return op.constant(tensor.type());
  if (op.attr("value_int")) return op.integer(op.attr("value_int").integer());
  if (op.attr("value_float")) return op.scalar(DType::F32, op.attr("value_float").real());
  if (op.attr("value_ints")) {
    const Dims values = op.attr("value_ints").integers();
    return op.tensor(DType::I64, {std::ssize(values)}, values.data());
  }
  if (!op.attr("value_floats")) op.required("value");
  std::vector<float> values;
  for (const Attr item : op.attr("value_floats").items()) values.push_back(static_cast<float>(item.real()));
  return op.tensor(DType::F32, {std::ssize(values)}, values.data());
}

Value constant_of_shape(const Operation& op) {
  const Attr given = op.attr("value");
  const Value fill = op.wrap(given ? scalar_of(op, op.constant(given.type())) : op.scalar(DType::F32, 0));
  const Values sizes = op.integer_inputs(0);
  if (!is_float(fill.dtype()) && sizes.size() == 1 && sizes[0].known().value_or(k_max_scalars + 1) <= k_max_scalars) {
    return fill.broadcast(sizes);
  }
  return op.make(ops::full, {op.group(sizes), fill});
}

Value range(const Operation& op) {
  // 16-bit floats arrive as f32, which `stash_type` may ask to exceed.
  const bool precise = op.attr("half") && op.element_type("stash_type", DType::F32) == DType::F64;
  const auto input = [&](size_t index) {
    return precise ? op.scalar_input(index).cast(DType::F64) : op.scalar_input(index);
  };
  const Value start = input(0);
  const Value limit = input(1);
  const Value given = input(2);
  const Value delta = given.checked(~equal(given, 0), "the step of Range is 0");
  const DType wide = is_float(start.dtype()) ? DType::F64 : DType::I64;
  const Value distance = limit.cast(wide) - start.cast(wide);
  Value steps = distance;
  if (is_float(wide)) {
    steps = (distance / delta.cast(wide)).apply(ops::ceil);
    steps = steps.checked(steps.apply(ops::abs) < 0x1p62, "Range has no finite length");
  } else if (delta.known() != 1) {
    steps = -floor_divide(-distance, delta.cast(wide));
  }
  Value values = op.iota(maximum(steps.cast(DType::I64), 0)).cast(start.dtype());
  if (delta.known() != 1) values = values * delta;
  return (start.known() == 0 ? values : values + start).cast(op.operand(0).dtype());
}

Value eye_like(const Operation& op) {
  const Value x = op.operand(0);
  const Value offsets = positions_along(with_rank(x, 2, "the input"), 1) - positions_along(x, 0);
  return equal(offsets, op.integer("k", 0)).cast(op.element_type("dtype", x.dtype()));
}

}  // namespace

void add_generator_operations(Table& table) {
  table.add({"Constant", 1, "value sparse_value value_int value_ints value_float value_floats"}, constant);
  table.add({"ConstantOfShape", 9, "value"}, constant_of_shape);
  table.add({"Range", 11, "stash_type"}, range);
  table.add({"EyeLike", 9, "dtype k"}, eye_like);
}

}  // namespace graft::onnx
