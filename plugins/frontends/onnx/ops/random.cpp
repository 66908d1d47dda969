// Operations that draw random numbers: from the instance's generator, or with a `seed` from the node's own stream.
#include "random.hpp"

#include <graft/ops.hpp>
#include <numbers>

namespace graft::onnx {
namespace {

/// After the inputs of any random operation. A node has a stream of its own if the importer gave it this input.
constexpr size_t k_turn_input = 3;

/// Output number `index` of the generator SplitMix64 from a state. Both are u64.
Value split_mix(const Value& state, const Value& index) {
  Value bits = state + (index + 1) * 0x9e3779b97f4a7c15;
  const auto folded = [&](int64_t by) { return binary(ops::bit_xor, bits, binary(ops::shift_right, bits, by)); };
  bits = folded(30) * 0xbf58476d1ce4e5b9;
  bits = folded(27) * 0x94d049bb133111eb;
  return folded(31);
}

/// The precision of a type of floats. A uniform number with more could round up to 1.
int digits_of(DType dtype) {
  switch (dtype) {
    case DType::BF16: return 8;
    case DType::F16: return 11;
    case DType::F32: return 24;
    default: return 53;
  }
}

Value seeded_random(const Operation& op, std::string_view distribution, const Values& sizes, DType dtype) {
  // Adding 0 makes both zeros one seed.
  const Value seed = op.wrap(op.scalar(DType::U64, std::bit_cast<int64_t>(op.attr("seed").real() + 0.0)));
  const Value state = split_mix(split_mix(seed, seed.like(0.0)), op.integer_input(k_turn_input).cast(DType::U64));
  const Value shaped = op.full(sizes, DType::Bool, 0);
  const Value indices = op.iota(shaped.size(0, shaped.rank())).cast(DType::U64);
  const auto uniform = [&](const Value& at, int digits) {
    return binary(ops::shift_right, split_mix(state, at), 64 - digits).cast(DType::F64) * std::ldexp(1.0, -digits);
  };
  if (distribution == "uniform") return uniform(indices, digits_of(dtype)).cast(dtype).reshape(shaped.dims());
  // The Box-Muller transform.
  const int digits = digits_of(DType::F64);
  const Value radius = ((-uniform(indices * 2, digits) + 1).apply(ops::log) * -2).apply(ops::sqrt);
  const Value angle = uniform(indices * 2 + 1, digits) * (2 * std::numbers::pi);
  return (radius * angle.apply(ops::cos)).cast(dtype).reshape(shaped.dims());
}

Value random(const Operation& op, std::string_view distribution, const Values& sizes, DType dtype) {
  if (!is_float(dtype)) type_error(text("random numbers must be floats, got ", dtype));
  if (op.has(k_turn_input)) return seeded_random(op, distribution, sizes, dtype);
  return op.make(ops::random, {op.group(sizes)}, {{"distribution", distribution}, {"dtype", dtype}});
}

/// The Like forms take the shape and the default element type from their input.
Value random_for(const Operation& op, std::string_view distribution) {
  if (op.has(0) && !op.attr("shape"))
    return random(op, distribution, op.operand(0).dims(), op.element_type("dtype", op.operand(0).dtype()));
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
  const Value weights = (with_rank(logits, 2, "the input") - logits.reduce("maximum", {1}, true)).apply(ops::exp);
  const Value bounds = weights.apply(ops::cumulate, {op.integer(1)}, {{"kind", "sum"}}).expand_dims({1});
  const Value draws =
      random(op, "uniform", {logits.dim(0), op.number(op.integer("sample_size", 1)), op.number(1)}, DType::F64);
  const Value below = bounds.slice(2, op.none(), op.integer(-1)) <= draws * bounds.slice(2, op.integer(-1), op.none());
  return below.cast(op.element_type("dtype", DType::I32)).reduce("sum", {2}, false);
}

/// Before opset 12 it has no training mode, and so nothing to do with its `ratio`.
Results dropout(const Operation& op) {
  const Value x = op.input(0);
  const DType mask_type = op.opset() >= 10 ? DType::Bool : x.dtype();
  op.raw_input(op.has(k_turn_input) ? k_turn_input : 2);  // No input is left over, whether it is used or not.
  if (!op.has(2) || op.scalar_input(2).known() == 0) {
    return op.output_count() == 1 ? Results(x) : Results{x, op.full(x.dims(), mask_type, 1)};
  }
  const Value given = op.has(1) ? op.scalar_input(1).cast(DType::F32) : op.wrap(op.scalar(DType::F32, 0.5));
  const Value wanted = select(op.scalar_input(2), given, 0);
  const Value ratio = wanted.checked((wanted >= 0) & (wanted < 1), "the ratio of Dropout must be in [0, 1)");
  const Value mask = random(op, "uniform", x.dims(), DType::F32) >= ratio;
  return {x * mask.cast(x.dtype()) / (ratio.like(1.0) - ratio).cast(x.dtype()), mask};
}

}  // namespace

bool has_own_stream(std::string_view type, Attr attributes, const Nodes& inputs) {
  const bool never_trains = type == "Dropout" && (inputs.size() < 3 || inputs[2].type().is(Kind::None));
  return attributes["seed"] && !never_trains;
}

Nodes RandomStreams::with_turn(const Builder& builder, Nodes inputs) {
  if (inputs.size() > k_turn_input) refuse(text("the node has ", inputs.size(), " inputs, which is too many"));
  if (!initializer_) {
    initializer_ = builder.module().create_function("start_streams");
    initializer_.set_attr("initializer", true);
    initializer_.set_result(builder.none());
  }
  const std::string name = text("turn ", count_++);
  const auto cell = [&](const Builder& at) {
    return at.untyped(ops::global, {}, {{"name", name}, {"definite", true}});
  };
  const Builder start(initializer_, builder.location());
  start.untyped(ops::store, {cell(start), start.integer(0)});

  const Node turn = builder.untyped(ops::load, {cell(builder)});
  builder.untyped(ops::store, {cell(builder), builder.untyped(ops::add, {turn, builder.integer(1)})});
  inputs.resize(k_turn_input, builder.none());
  inputs.push_back(turn);
  return inputs;
}

void add_random_operations(Table& table) {
  table.add({"RandomNormal", 1, "dtype mean scale seed shape"}, random_normal);
  table.add({"RandomNormalLike", 1, "dtype mean scale seed"}, random_normal);
  table.add({"RandomUniform", 1, "dtype low high seed shape"}, random_uniform);
  table.add({"RandomUniformLike", 1, "dtype low high seed"}, random_uniform);
  table.add({"Bernoulli", 15, "dtype seed"}, bernoulli);
  table.add({"Multinomial", 7, "dtype sample_size seed"}, multinomial);
  table.add({"Dropout", 7, "ratio<12 seed"}, dropout);
}

}  // namespace graft::onnx
