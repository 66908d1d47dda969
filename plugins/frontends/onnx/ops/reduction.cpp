// Reductions, cumulative operations and the softmax family.
#include <graft/ops.hpp>
#include <graft/ops/reduction_kinds.hpp>

#include "flow.hpp"
#include "operation.hpp"
#include "scalars.hpp"

namespace graft::onnx {
namespace {

/// The axes and the options of one Reduce node. The axes may be run-time values.
class Reduction {
 public:
  explicit Reduction(const Operation& op)
      : op_(op), axes_(op.has(1) ? op.integer_inputs(1) : op.numbers(op.attr("axes").integers())) {
    if (axes_.empty() && !op.flag("noop_with_empty_axes")) axes_ = op.numbers(axis_range(0, op.operand(0).rank()));
    if (const auto known = known_values(axes_)) axes_ = op.numbers(distinct_axes(*known, op.operand(0).rank()));
  }

  Value apply(std::string_view kind, const Value& x) const { return apply(kind, x, op_.flag("keepdims", true)); }

  Value apply(std::string_view kind, const Value& x, bool keepdims) const {
    if (axes_.empty()) return x;
    if (is_scalars_record(x.type()) && x.rank() == 1 && axes_[0].known()) {
      const Value folded = fold(kind, x);
      return keepdims ? folded.expand_dims({0}) : folded;
    }
    return x.tensor().apply(ops::reduce, {op_.group(axes_)}, {{"kind", kind}, {"keepdims", keepdims}});
  }

  Value mean(const Value& x) const {
    if (const auto axes = known_values(axes_)) return x.reduce("mean", *axes, op_.flag("keepdims", true));
    return apply("sum", x) / count(x).cast(x.dtype());
  }

  /// How many elements go into each result.
  Value count(const Value& x) const {
    Value product = op_.number(1);
    for (const Value& axis : axes_)
      product = product * (axis.known() ? x.dim(*axis.known()) : x.tensor().apply(ops::dim, {axis}));
    return product;
  }

  Value log_sum_exp(const Value& x) const {
    const Value peak = apply(ops::maximum, x, true);
    const Value shift = select(peak.apply(ops::is_inf), peak.like(0.0), peak);
    // The outer sum only drops the axes, which have one element by then.
    return apply("sum", apply("sum", (x - shift).apply(ops::exp), true).apply(ops::log) + shift);
  }

 private:
  Value fold(std::string_view kind, const Value& x) const {
    Value result = x.index(0, 0);
    for (int64_t i = 1; i < x.tensor_type().dim(0); ++i) result = binary(combining_op(kind), result, x.index(0, i));
    return result;
  }

  const Operation& op_;
  Values axes_;
};

enum class Precision : uint8_t { Same, WideIntegers, Real };

/// The sum of narrow integers can overflow where their mean does not, and integers have no root or logarithm.
DType working_type(DType dtype, Precision precision) {
  if (precision == Precision::Same || is_float(dtype)) return dtype;
  if (precision == Precision::Real) return DType::F64;
  return size_of(dtype) < 8 ? DType::I64 : dtype;
}

/// The lowest or the highest value of the element type.
Value end_of_range(const Value& x, bool lowest) {
  if (is_float(x.dtype())) return x.like(lowest ? -HUGE_VAL : HUGE_VAL);
  const bool has_sign = is_signed(x.dtype());
  const auto highest = static_cast<int64_t>(UINT64_MAX >> (64 - 8 * size_of(x.dtype()) + (has_sign ? 1 : 0)));
  if (!lowest) return x.like(highest);
  return x.like(has_sign ? ~highest : 0);
}

/// The result for no elements, where the primitives for extremes would fail.
enum class IfEmpty : uint8_t { Computed, Lowest, Highest };

struct Reducer {
  const char* name;
  Precision precision;
  IfEmpty if_empty;
  Value (*formula)(const Reduction&, const Value& x);
};

/// Applies the operation again in each branch, with the attribute `empty` to say which it is.
Node branch_on_emptiness(const Operation& op, const char* name, const Value& is_empty) {
  const auto again = [&](bool empty) {
    return [&op, name, empty](const Builder& builder, const Nodes& inputs) {
      return untyped_onnx(builder, name, inputs,
                          {{"axes", op.attr("axes")}, {"keepdims", op.attr("keepdims")}, {"empty", empty}});
    };
  };
  return build_branch(op, is_empty, {op.raw_input(0), op.raw_input(1)}, again(true), again(false));
}

Node reduce(const Operation& op, const Reducer& reducer) {
  const Reduction reduction(op);
  const Value x = op.operand(0);
  if (reducer.if_empty != IfEmpty::Computed && x.tensor_type().element_count().value_or(0) == 0) {
    const Value is_empty = op.attr("empty") ? op.wrap(op.boolean(op.flag("empty"))) : equal(reduction.count(x), 0);
    if (!is_empty.known()) return branch_on_emptiness(op, reducer.name, is_empty);
    if (is_empty.known() == 1) {
      return op.make(ops::full, {op.group(reduction.apply("sum", x).dims()),
                                 end_of_range(x, reducer.if_empty == IfEmpty::Lowest)});
    }
  }
  return reducer.formula(reduction, x.cast(working_type(x.dtype(), reducer.precision))).cast(x.dtype());
}

void add_reduce_family(Table& table) {
  using By = const Reduction&;
  using X = const Value&;
  using enum Precision;
  using enum IfEmpty;
  const std::initializer_list<Reducer> reducers = {
      {"ReduceSum", Same, Computed, [](By by, X x) { return by.apply("sum", x); }},
      {"ReduceProd", Same, Computed, [](By by, X x) { return by.apply("product", x); }},
      {"ReduceMax", Same, Lowest, [](By by, X x) { return by.apply(ops::maximum, x); }},
      {"ReduceMin", Same, Highest, [](By by, X x) { return by.apply(ops::minimum, x); }},
      {"ReduceMean", WideIntegers, Computed, [](By by, X x) { return by.mean(x); }},
      {"ReduceL1", Same, Computed, [](By by, X x) { return by.apply("sum", x.apply(ops::abs)); }},
      {"ReduceSumSquare", Same, Computed, [](By by, X x) { return by.apply("sum", x * x); }},
      {"ReduceL2", Real, Computed, [](By by, X x) { return by.apply("sum", x * x).apply(ops::sqrt); }},
      {"ReduceLogSum", Real, Computed, [](By by, X x) { return by.apply("sum", x).apply(ops::log); }},
      {"ReduceLogSumExp", Real, Lowest, [](By by, X x) { return by.log_sum_exp(x); }},
  };
  for (const Reducer& reducer : reducers) {
    table.add({reducer.name, 1, "axes keepdims noop_with_empty_axes"},
              [reducer](const Operation& op) { return reduce(op, reducer); });
  }
}

Value arg_reduce(const Operation& op, std::string_view kind) {
  return op.input(0).apply(
      ops::arg_reduce, {op.integer(op.integer("axis", 0))},
      {{"kind", kind}, {"keepdims", op.flag("keepdims", true)}, {"last", op.flag("select_last_index")}});
}

Value cumulate(const Operation& op, std::string_view kind, double identity) {
  const Value axis = op.integer_input(1);
  const auto slice = [&](const Value& x, Node stop, int64_t step) {
    return x.apply(ops::slice, {axis, op.none(), stop, op.integer(step)});
  };
  const auto directed = [&](const Value& x) { return op.flag("reverse") ? slice(x, op.none(), -1) : x; };
  Value x = directed(op.input(0));
  if (op.flag("exclusive")) {
    const Value first = op.full(slice(x, op.integer(1), 1).dims(), x.dtype(), identity);
    x = op.make(ops::concat, {op.group({first, slice(x, op.integer(-1), 1)}), axis}).reshape(x.dims());
  }
  return directed(x.apply(ops::cumulate, {axis}, {{"kind", kind}}));
}

/// Before opset 13, these operations treat all axes from `axis` on as one.
Value along_axis(const Operation& op, Value (*formula)(const Value& x, int64_t axis)) {
  const Value x = op.input(0);
  const int64_t given = op.integer("axis", op.opset() < 13 ? 1 : -1);
  // The axis of a Flatten, which the importer has merged into this node, may also be the end.
  const int64_t axis = op.attr("flattened") && given == x.rank() ? given : normal_axis(given, x.rank());
  if (op.opset() >= 13 || axis == x.rank() - 1) return formula(x, axis);
  return formula(x.reshape({x.size(0, axis), x.size(axis, x.rank())}).tensor(), 1).reshape(x.dims());
}

template <bool Logarithm>
Value softmax(const Value& x, int64_t axis) {
  return x.apply(Logarithm ? OpName(ops::log_softmax) : OpName(ops::softmax), {x.builder().integer(axis)});
}

Value hardmax(const Value& x, int64_t axis) {
  // An empty axis has no maximum, so a new first axis is made empty in its place.
  Values sizes = x.dims();
  sizes[axis] = maximum(x.dim(axis), 1);
  sizes.insert(sizes.begin(), minimum(x.dim(axis), 1));
  const Value lines = x.reshape(sizes).tensor();
  const Entries first_maximum{{"kind", "maximum"}, {"keepdims", true}, {"last", false}};
  const Value chosen = lines.apply(ops::arg_reduce, {x.builder().integer(axis + 1)}, first_maximum);
  return equal(chosen, positions_along(lines, axis + 1)).cast(x.dtype()).reshape(x.dims());
}

}  // namespace

void add_reduction_operations(Table& table) {
  add_reduce_family(table);
  table.add({"ArgMax", 1, "axis keepdims select_last_index"},
            [](const Operation& op) { return arg_reduce(op, "maximum"); });
  table.add({"ArgMin", 1, "axis keepdims select_last_index"},
            [](const Operation& op) { return arg_reduce(op, "minimum"); });
  table.add({"CumSum", 11, "exclusive reverse"}, [](const Operation& op) { return cumulate(op, "sum", 0); });
  table.add({"CumProd", 26, "exclusive reverse"}, [](const Operation& op) { return cumulate(op, "product", 1); });
  table.add({"LogCumSumExp", 29, "axis"}, [](const Operation& op) {
    const Value x = op.input(0);
    return x.apply(ops::cumulate_log_sum_exp, {op.integer(normal_axis(op.integer("axis", 0), x.rank()))});
  });
  table.add({"Softmax", 1, "axis"}, [](const Operation& op) { return along_axis(op, softmax<false>); });
  table.add({"LogSoftmax", 1, "axis"}, [](const Operation& op) { return along_axis(op, softmax<true>); });
  table.add({"Hardmax", 1, "axis"}, [](const Operation& op) { return along_axis(op, hardmax); });
}

}  // namespace graft::onnx
