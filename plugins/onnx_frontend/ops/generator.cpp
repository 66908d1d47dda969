// Operations that make a tensor from a shape: constants, ranges and random numbers.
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
  return op.make("full", {op.group(sizes), fill});
}

Value range(const Operation& op) {
  const Value start = op.scalar_input(0);
  const Value limit = op.scalar_input(1);
  const Value given = op.scalar_input(2);
  const Value delta = given.checked(~equal(given, 0), "the step of Range is 0");
  const DType wide = is_float(start.dtype()) ? DType::F64 : DType::I64;
  const Value distance = limit.cast(wide) - start.cast(wide);
  Value steps = distance;
  if (is_float(wide)) {
    steps = (distance / delta.cast(wide)).apply("ceil");
    steps = steps.checked(steps.apply("abs") < 0x1p62, "Range has no finite length");
  } else if (delta.known() != 1) {
    steps = -floor_divide(-distance, delta.cast(wide));
  }
  Value values = op.iota(maximum(steps.cast(DType::I64), 0)).cast(start.dtype());
  if (delta.known() != 1) values = values * delta;
  return start.known() == 0 ? values : values + start;
}

Value eye_like(const Operation& op) {
  const Value x = op.operand(0);
  const Value offsets = positions_along(with_rank(x, 2, "the input"), 1) - positions_along(x, 0);
  return equal(offsets, op.integer("k", 0)).cast(op.element_type("dtype", x.dtype()));
}

Value random(const Operation& op, std::string_view distribution, const Values& sizes, DType dtype) {
  if (!is_float(dtype)) type_error(text("random numbers must be floats, got ", dtype));
  return op.make("random", {op.group(sizes)}, {{"distribution", distribution}, {"dtype", dtype}});
}

/// The Like forms take the shape and the default element type from their input.
Value random_for(const Operation& op, std::string_view distribution) {
  if (op.has(0)) return random(op, distribution, op.operand(0).dims(), op.element_type("dtype", op.operand(0).dtype()));
  return random(op, distribution, op.numbers(op.required("shape").integers()), op.element_type("dtype", DType::F32));
}

Value affine(const Value& x, double scale, double offset) {
  const Value scaled = scale == 1 ? x : x * scale;
  return offset == 0 ? scaled : scaled + offset;
}

Value random_normal(const Operation& op) {
  return affine(random_for(op, "normal"), op.real("scale", 1), op.real("mean", 0));
}

Value random_uniform(const Operation& op) {
  return affine(random_for(op, "uniform"), op.real("high", 1) - op.real("low", 0), op.real("low", 0));
}

Value bernoulli(const Operation& op) {
  const Value chances = op.input(0);
  const Value drawn = random(op, "uniform", chances.dims(), DType::F64) < chances.cast(DType::F64);
  return drawn.cast(op.element_type("dtype", chances.dtype()));
}

/// A sample is the number of classes whose cumulative weight is at most a uniform draw.
Value multinomial(const Operation& op) {
  const Value logits = op.input(0).cast(DType::F64);
  const Value weights = (with_rank(logits, 2, "the input") - logits.reduce("maximum", {1}, true)).apply("exp");
  const Value bounds = weights.apply("cumulate", {op.integer(1)}, {{"kind", "sum"}}).expand_dims({1});
  const Value draws =
      random(op, "uniform", {logits.dim(0), op.number(op.integer("sample_size", 1)), op.number(1)}, DType::F64);
  const Value below = bounds.slice(2, op.none(), op.integer(-1)) <= draws * bounds.slice(2, op.integer(-1), op.none());
  return below.cast(op.element_type("dtype", DType::I32)).reduce("sum", {2}, false);
}

}  // namespace

void add_generator_operations(Table& table) {
  constexpr const char* k_seed = "`seed` is ignored";
  table.add({"Constant", 1, "value sparse_value value_int value_ints value_float value_floats"}, constant);
  table.add({"ConstantOfShape", 9, "value"}, constant_of_shape);
  table.add({"Range", 11}, range);
  table.add({"EyeLike", 9, "dtype k"}, eye_like);
  table.add({"RandomNormal", 1, "dtype mean scale seed shape", k_seed}, random_normal);
  table.add({"RandomNormalLike", 1, "dtype mean scale seed", k_seed}, random_normal);
  table.add({"RandomUniform", 1, "dtype low high seed shape", k_seed}, random_uniform);
  table.add({"RandomUniformLike", 1, "dtype low high seed", k_seed}, random_uniform);
  table.add({"Bernoulli", 15, "dtype seed", k_seed}, bernoulli);
  table.add({"Multinomial", 7, "dtype sample_size seed", k_seed}, multinomial);
}

}  // namespace graft::onnx
