// Operations that sort: TopK and Unique.
#include <graft/ops.hpp>

#include "flow.hpp"
#include "operation.hpp"

namespace graft::onnx {
namespace {

Value argsort(const Value& x, int64_t axis) { return x.tensor().apply(ops::argsort, {x.builder().integer(axis)}); }
Value reversed(const Value& x, int64_t axis) { return x.slice(axis, x.builder().none(), x.builder().none(), -1); }

Results top_k(const Operation& op) {
  const Value x = op.input(0);
  const int64_t axis = normal_axis(op.integer("axis", -1), x.rank());
  const Value given = op.opset() < 10 ? op.number(op.required("k").integer()) : op.integer_input(1);
  const Value count = given.checked((given >= 0) & (given <= x.dim(axis)), "k of TopK is out of range");
  Values sizes = x.dims();
  sizes[static_cast<size_t>(axis)] = count;
  const Entries order = {{"largest", op.flag("largest", true)}};
  const Value indices = x.tensor().apply(ops::top_positions, {op.integer(axis), count}, order).reshape(sizes).tensor();
  return {x.apply(ops::gather_elements, {indices, op.integer(axis)}), indices};
}

/// The stable lexicographic order of a matrix's rows: one stable sort per column, from the last.
Node row_order(const Operation& op, const Value& rows) {
  const Value columns = reversed(rows, 1).tensor();
  const auto test = [](const Builder& builder, Node count, const Nodes& state) {
    return builder.untyped(ops::less, {count, builder.untyped(ops::dim, {state[0], builder.integer(1)})});
  };
  const auto step = [](const Builder& builder, Node count, const Nodes& state) {
    const Node zero = builder.integer(0);
    const Node keys = builder.untyped(
        ops::gather, {builder.untyped(ops::index, {state[0], builder.integer(1), count}), state[1], zero});
    return Nodes{state[0], builder.untyped(ops::gather, {state[1], builder.untyped(ops::argsort, {keys, zero}), zero})};
  };
  return build_loop(op, {columns, op.iota(rows.dim(0))},
                    {test, step, [](const Builder&, const Nodes& state) { return state[1]; }});
}

/// The input of Unique as a matrix with one row for each item.
Value rows_of(const Operation& op) {
  const Value x = op.input(0);
  if (!op.attr("axis")) return x.reshape({x.size(0, x.rank()), op.number(1)}).tensor();
  const Value moved = x.move_axis(op.integer("axis", 0), 0);
  return moved.reshape({moved.dim(0), moved.size(1, x.rank())}).tensor();
}

/// The outputs of Unique, given the order of the items as input 1.
Results unique_in_order(const Operation& op) {
  const Value order = op.input(1);
  const Value count = order.dim(0);
  const Value rows = rows_of(op).gather(order, 0);
  const Value differs =
      binary(ops::not_equal, rows.slice(0, op.integer(1), op.none()), rows.slice(0, op.none(), op.integer(-1)));
  const Value is_first =
      concatenate({op.full({minimum(count, 1)}, DType::Bool, 1), differs.reduce("sum", {1}, false)}, 0);
  const Value starts = is_first.apply(ops::nonzero).index(0, 0);
  const Value ends = concatenate({starts, count.expand_dims({0})}, 0).slice(0, op.integer(1), op.none());
  const Value groups = is_first.cast(DType::I64).apply(ops::cumulate, {op.integer(0)}, {{"kind", "sum"}}) - 1;

  Value indices = order.gather(starts, 0);
  Value inverse = groups.gather(argsort(order, 0), 0);
  Value counts = ends - starts;
  if (!op.flag("sorted", true)) {
    const Value by_appearance = argsort(indices, 0);
    indices = indices.gather(by_appearance, 0);
    counts = counts.gather(by_appearance, 0);
    inverse = argsort(by_appearance, 0).gather(inverse, 0);
  }
  const Value items = op.attr("axis") ? op.input(0) : rows_of(op).squeeze({1});
  return {items.gather(indices, op.integer("axis", 0)), indices, inverse, counts};
}

Nodes unique(const Operation& op) {
  const Node all = untyped_onnx(op, "unique_in_order", {op.input(0), row_order(op, rows_of(op))},
                                {{"axis", op.attr("axis")}, {"sorted", op.attr("sorted")}, {"outputs", 4}});
  Nodes outputs;
  for (int64_t i = 0; i < 4; ++i) outputs.push_back(op.untyped(ops::item, {all, op.integer(i)}));
  return outputs;
}

}  // namespace

void add_ordering_operations(Table& table) {
  table.add({"TopK", 1, "axis k<10 largest sorted"}, top_k);
  table.add({"Unique", 11, "axis sorted"}, unique);
  table.add_internal("unique_in_order", unique_in_order);
}

}  // namespace graft::onnx
