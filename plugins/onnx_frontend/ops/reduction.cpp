// Reductions, cumulative operations and the softmax family.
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
  }

  Value apply(std::string_view kind, const Value& x) const { return apply(kind, x, op_.flag("keepdims", true)); }

  Value apply(std::string_view kind, const Value& x, bool keepdims) const {
    if (axes_.empty()) return x;
    if (is_scalars_record(x.type()) && x.rank() == 1 && (axes_[0].known() == 0 || axes_[0].known() == -1)) {
      const Value folded = fold(kind, x);
      return keepdims ? folded.expand_dims({0}) : folded;
    }
    return x.tensor().apply("reduce", {op_.group(axes_)}, {{"kind", kind}, {"keepdims", keepdims}});
  }

  Value mean(const Value& x) const {
    if (const auto axes = known_values(axes_)) return x.reduce("mean", *axes, op_.flag("keepdims", true));
    Value count = op_.number(1);
    for (const Value& axis : axes_) count = count * x.tensor().apply("dim", {axis});
    return apply("sum", x) / count.cast(x.dtype());
  }

  /// The extreme of no elements is the opposite end of the range, where the primitive would fail.
  Value extreme(std::string_view kind, const Value& x, bool keepdims) const {
    const Type type = x.tensor_type();
    if (std::find(type.dims().begin(), type.dims().end(), 0) == type.dims().end()) return apply(kind, x, keepdims);
    const bool lowest = kind == "maximum";
    const auto highest =
        static_cast<int64_t>(UINT64_MAX >> (64 - 8 * size_of(x.dtype()) + (is_signed(x.dtype()) ? 1 : 0)));
    const Value end = is_float(x.dtype()) ? x.like(lowest ? -HUGE_VAL : HUGE_VAL)
                                          : x.like(!lowest                ? highest
                                                   : is_signed(x.dtype()) ? ~highest
                                                                          : 0);
    return op_.make("full", {op_.group(apply("sum", x, keepdims).dims()), end});
  }

  Value log_sum_exp(const Value& x) const {
    const Value peak = extreme("maximum", x, true);
    const Value shift = select(peak.apply("is_inf"), peak.like(0.0), peak);
    // The outer sum only drops the axes, which have one element by then.
    return apply("sum", apply("sum", (x - shift).apply("exp"), true).apply("log") + shift);
  }

 private:
  Value fold(std::string_view kind, const Value& x) const {
    const std::string_view primitive = kind == "sum" ? "add" : kind == "product" ? "multiply" : kind;
    Value result = x.index(0, 0);
    for (int64_t i = 1; i < x.tensor_type().dim(0); ++i) result = binary(primitive, result, x.index(0, i));
    return result;
  }

  const Operation& op_;
  Values axes_;
};

enum class Precision : uint8_t { Same, WideFloats, Real };

/// 16-bit floats would overflow in a sum of squares, and integers have no root or logarithm.
DType working_type(DType dtype, Precision precision) {
  if (precision == Precision::Same) return dtype;
  if (is_float(dtype)) return size_of(dtype) == 2 ? DType::F32 : dtype;
  return precision == Precision::Real ? DType::F64 : dtype;
}

void add_reduce_family(Table& table) {
  using By = const Reduction&;
  using X = const Value&;
  const auto add = [&](const char* name, Precision precision, Value (*formula)(By, X)) {
    table.add({name, 1, "axes keepdims noop_with_empty_axes"}, [=](const Operation& op) {
      const Value x = op.operand(0);
      return formula(Reduction(op), x.cast(working_type(x.dtype(), precision))).cast(x.dtype());
    });
  };
  add("ReduceSum", Precision::Same, [](By by, X x) { return by.apply("sum", x); });
  add("ReduceProd", Precision::Same, [](By by, X x) { return by.apply("product", x); });
  add("ReduceMean", Precision::WideFloats, [](By by, X x) { return by.mean(x); });
  add("ReduceL1", Precision::Same, [](By by, X x) { return by.apply("sum", x.apply("abs")); });
  add("ReduceSumSquare", Precision::WideFloats, [](By by, X x) { return by.apply("sum", x * x); });
  add("ReduceL2", Precision::Real, [](By by, X x) { return by.apply("sum", x * x).apply("sqrt"); });
  add("ReduceLogSum", Precision::Real, [](By by, X x) { return by.apply("sum", x).apply("log"); });
  add("ReduceLogSumExp", Precision::Real, [](By by, X x) { return by.log_sum_exp(x); });
  for (const auto& [name, kind] : {std::pair("ReduceMax", "maximum"), std::pair("ReduceMin", "minimum")}) {
    table.add({name, 1, "axes keepdims noop_with_empty_axes", "An axis that turns out empty at run time is an error"},
              [kind = kind](const Operation& op) {
                return Reduction(op).extreme(kind, op.operand(0), op.flag("keepdims", true));
              });
  }
}

Value arg_reduce(const Operation& op, std::string_view kind) {
  return op.input(0).apply(
      "arg_reduce", {op.integer(op.integer("axis", 0))},
      {{"kind", kind}, {"keepdims", op.flag("keepdims", true)}, {"last", op.flag("select_last_index")}});
}

Value cumulate(const Operation& op, std::string_view kind, double identity) {
  const Value axis = op.integer_input(1);
  const auto slice = [&](const Value& x, Node stop, int64_t step) {
    return x.apply("slice", {axis, op.none(), stop, op.integer(step)});
  };
  const auto directed = [&](const Value& x) { return op.flag("reverse") ? slice(x, op.none(), -1) : x; };
  Value x = directed(op.input(0));
  if (op.flag("exclusive")) {
    const Value first = op.full(slice(x, op.integer(1), 1).dims(), x.dtype(), identity);
    x = op.make("concat", {op.group({first, slice(x, op.integer(-1), 1)}), axis}).reshape(x.dims());
  }
  return directed(x.apply("cumulate", {axis}, {{"kind", kind}}));
}

/// Before opset 13, these operations treat all axes from `axis` on as one.
Value along_axis(const Operation& op, Value (*formula)(const Value& x, int64_t axis)) {
  const Value x = op.input(0);
  const int64_t axis = normal_axis(op.integer("axis", op.opset() < 13 ? 1 : -1), x.rank());
  if (op.opset() >= 13 || axis == x.rank() - 1) return formula(x, axis);
  return formula(x.reshape({x.size(0, axis), x.size(axis, x.rank())}).tensor(), 1).reshape(x.dims());
}

template <bool Logarithm>
Value softmax(const Value& x, int64_t axis) {
  return x.apply("softmax", {x.builder().integer(axis)}, {{"log", Logarithm}});
}

Value hardmax(const Value& x, int64_t axis) {
  const Entries first_maximum{{"kind", "maximum"}, {"keepdims", true}, {"last", false}};
  return equal(x.apply("arg_reduce", {x.builder().integer(axis)}, first_maximum), positions_along(x, axis))
      .cast(x.dtype());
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
  table.add({"Softmax", 1, "axis"}, [](const Operation& op) { return along_axis(op, softmax<false>); });
  table.add({"LogSoftmax", 1, "axis"}, [](const Operation& op) { return along_axis(op, softmax<true>); });
  table.add({"Hardmax", 1, "axis"}, [](const Operation& op) { return along_axis(op, hardmax); });
}

}  // namespace graft::onnx
