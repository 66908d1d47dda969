// Operations that give a copy of a tensor with some elements updated.
#include <graft/ops.hpp>

#include "operation.hpp"

namespace graft::onnx {
namespace {

Value scatter_by(std::string_view reduction, const Value& x, const Value& indices, const Value& updates) {
  return x.tensor().apply(ops::scatter_nd, {indices, updates.tensor()}, {{"reduction", reduction}});
}

/// The mean of each element and its updates. It is right even where their sum would overflow.
Value scatter_mean(const Operation& op, const Value& data, const Value& indices, const Value& given) {
  if (data.dtype() == DType::Bool || given.dtype() != data.dtype())
    type_error(text("cannot take the mean of ", data.dtype(), " and ", given.dtype()));
  const DType wide = is_float(data.dtype()) ? DType::F64 : is_signed(data.dtype()) ? DType::I64 : DType::U64;
  const Value x = data.cast(wide);
  const Value updates = given.cast(wide);
  const auto sum = [&](const Value& own, const Value& others) { return scatter_by("add", own, indices, others); };
  const Value counts = sum(op.full(x.dims(), wide, 1), x.like(1.0));
  const Value update_counts = counts.apply(ops::gather_nd, {indices});
  if (!is_float(wide)) {
    const Value wholes = sum(floor_divide(x, counts), floor_divide(updates, update_counts));
    return (wholes + floor_divide(sum(x % counts, updates % update_counts), counts)).cast(data.dtype());
  }
  const Value total = sum(x, updates);
  if (data.dtype() != DType::F64) return (total / counts).cast(data.dtype());
  return select(total.apply(ops::abs) < HUGE_VAL, total / counts, sum(x / counts, updates / update_counts));
}

Value scatter(const Operation& op, const Value& x, const Value& indices, const Value& updates) {
  const std::string_view given = op.choice("reduction", {"none", "add", "mul", "min", "max", "mean"});
  if (given == "mean") return scatter_mean(op, x, indices, updates);
  const std::string_view reduction = given == "mul"   ? "multiply"
                                     : given == "min" ? "minimum"
                                     : given == "max" ? "maximum"
                                                      : given;
  return scatter_by(reduction, x, indices, updates);
}

/// Full coordinates for `indices`, which gives those along one axis.
Value coordinates(const Operation& op, const Value& indices, int64_t axis) {
  Values columns;
  for (int64_t other = 0; other < indices.rank(); ++other) {
    columns.push_back(other == axis ? indices : positions_along(indices, other).broadcast(indices.dims()).tensor());
  }
  return op.stack(columns, -1);
}

Value scatter_elements(const Operation& op) {
  const Value x = op.input(0);
  const Value indices = indices_of(op, 1);
  const int64_t axis = normal_axis(op.integer("axis", 0), x.rank());
  return scatter(op, x, coordinates(op, with_rank(indices, x.rank(), "the indices"), axis), op.input(2));
}

Value tensor_scatter(const Operation& op) {
  const Value cache = op.input(0);
  const Value update = op.input(1);
  const int64_t axis = normal_axis(op.integer("axis", -2), with_rank(update, cache.rank(), "the update").rank());
  if (axis == 0) refuse("the axis of TensorScatter cannot be the batch axis");
  Values sizes = update.dims();
  sizes.erase(sizes.begin() + axis + 1, sizes.end());
  Value positions = op.iota(sizes.back());
  if (op.has(2)) positions = positions + indices_of(op, 2).expand_dims(axis_range(1, axis + 1));
  if (op.choice("mode", {"linear", "circular"}) == "circular") positions = positions % cache.dim(axis);
  positions = positions.checked(positions >= 0, "a write index of TensorScatter is negative", "IndexError");
  return scatter(op, cache, coordinates(op, positions.broadcast(sizes).tensor(), axis), update);
}

}  // namespace

void add_scatter_operations(Table& table) {
  table.add({"Scatter", 9, "axis"}, scatter_elements);
  table.add({"ScatterElements", 11, "axis reduction"}, scatter_elements);
  table.add({"ScatterND", 11, "reduction"}, [](const Operation& op) {
    op.fixed_size(1, -1, op.operand(0).rank());
    return scatter(op, op.input(0), indices_of(op, 1), op.input(2));
  });
  table.add({"TensorScatter", 24, "axis mode"}, tensor_scatter);
}

}  // namespace graft::onnx
