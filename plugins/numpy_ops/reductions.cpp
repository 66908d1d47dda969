// NumPy's reductions and running totals, with their element types and their forms of `axis`.
#include <numeric>

#include "emitter.hpp"

namespace graft::numpy {
namespace {

/// The element type in which NumPy reduces unless it is told one.
DType accumulator_dtype(std::string_view kind, DType dtype) {
  if (kind == "any" || kind == "all") return DType::Bool;
  if (kind == "mean") return is_float(dtype) ? dtype : DType::F64;
  if (kind == "minimum" || kind == "maximum" || is_float(dtype)) return dtype;
  return is_unsigned(dtype) ? DType::U64 : DType::I64;
}

std::vector<int64_t> all_axes(Node x) {
  std::vector<int64_t> axes(x.type().rank());
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Node reduced_axes(const Emitter& emit, Node x, Node axis) {
  // NumPy lets the axis 0 or -1 stand for all of a scalar.
  const auto known = axis.type().integer();
  const bool is_whole = is_none(axis) || (rank_of(x) == 0 && (known == 0 || known == -1));
  return is_whole ? emit.integers(all_axes(x)) : emit.tuple(emit.to_indices(axis));
}

Node reduced_count(const Emitter& emit, Node x, Node axes) {
  Nodes sizes;
  for (const Node axis : emit.items(axes)) sizes.push_back(emit("dim", {x, axis}));
  return emit.product(sizes);
}

/// The result, or `out` with its elements. Unlike elsewhere, nothing is broadcast.
Node deliver(const Emitter& emit, Node result, Node out) {
  if (is_none(out)) return result;
  if (!out.type().is_tensor() || out.type().dtype() != result.type().dtype()) {
    refuse("'out' must be an array with the dtype of the result", "assign the result with out[...] = result");
  }
  Node fits = emit.boolean(rank_of(out) == rank_of(result));
  for (int64_t axis = 0; axis < std::min(rank_of(out), rank_of(result)); ++axis) {
    fits = emit.both(fits, emit("equal", {emit.dim(out, axis), emit.dim(result, axis)}));
  }
  emit("write", {out, emit.require(result, fits, "ValueError", "'out' does not have the shape of the result")});
  return out;
}

Node expand_count(const Emitter& emit, const Nodes& operands) {
  if (operands[1].type().is(Kind::List)) return emit.again_with_tuple(operands, 1, rank_of(operands[0]));
  numeric_dtype(operands[0]);
  return reduced_count(emit, operands[0], reduced_axes(emit, operands[0], operands[1]));
}

Node expand_reduce(const Emitter& emit, const Nodes& operands) {
  if (operands[1].type().is(Kind::List)) return emit.again_with_tuple(operands, 1, rank_of(operands[0]));
  const auto keepdims = operands[3].type().integer();
  if (!keepdims) return emit.again_with_known_flag(operands, 3);
  const std::string_view kind = emit.attr("kind").string();
  const DType dtype = dtype_argument(operands[2], accumulator_dtype(kind, numeric_dtype(operands[0])));
  const DType working = kind == "mean" && dtype == DType::F16 ? DType::F32 : dtype;
  const Node x = emit.cast(as_tensor(emit, operands[0]), working);
  const Node axes = reduced_axes(emit, x, operands[1]);
  const std::string_view primitive = kind == "any" || kind == "mean" ? "sum" : (kind == "all" ? "product" : kind);
  const Node result = emit.to_numpy(emit("reduce", {x, axes}, {{"kind", primitive}, {"keepdims", keepdims != 0}}));
  if (kind != "mean") return deliver(emit, result, operands[4]);
  return deliver(emit, emit.cast(apply_ufunc(emit, "divide", {result, reduced_count(emit, x, axes)}), dtype),
                 operands[4]);
}

Node expand_arg_reduce(const Emitter& emit, const Nodes& operands) {
  const Node x = operands[0];
  numeric_dtype(x);
  if (!operands[2].type().integer()) return emit.again_with_known_flag(operands, 2);
  const bool keepdims = operands[2].type().integer() != 0;
  const bool is_flat = is_none(operands[1]) || rank_of(x) == 0;
  const Node axis = is_none(operands[1]) ? emit.integer(0) : emit.to_index(operands[1]);
  const Node found = emit("arg_reduce", {is_flat ? emit.flatten(x) : x, axis},
                          {{"kind", emit.attr("kind")}, {"keepdims", keepdims && !is_flat}, {"last", false}});
  return emit.to_numpy(keepdims && is_flat ? emit("expand_dims", {found, emit.integers(all_axes(x))}) : found);
}

Node expand_cumulate(const Emitter& emit, const Nodes& operands) {
  const std::string_view kind = emit.attr("kind").string();
  const Node x =
      emit.cast(operands[0], dtype_argument(operands[2], accumulator_dtype(kind, numeric_dtype(operands[0]))));
  const bool is_flat = is_none(operands[1]) || rank_of(x) == 0;
  const Node axis = is_none(operands[1]) ? emit.integer(0) : emit.to_index(operands[1]);
  return deliver(emit, emit("cumulate", {is_flat ? emit.flatten(x) : x, axis}, {{"kind", kind}}), operands[3]);
}

}  // namespace

void add_reductions(const Plugin& plugin) {
  add_generic_operations(
      plugin,
      {
          {"np.reduce",
           "np.reduce{kind}(x, axis, dtype, keepdims, out): sum, product, minimum, maximum, any, all or mean.", 5, 1,
           expand_reduce},
          {"np.count", "np.count(x, axis): how many elements a reduction combines.", 2, 1, expand_count},
          {"np.arg_reduce", "np.arg_reduce{kind}(x, axis, keepdims): argmin or argmax.", 3, 1, expand_arg_reduce},
          {"np.cumulate", "np.cumulate{kind}(x, axis, dtype, out): cumsum or cumprod.", 4, 1, expand_cumulate},
      });
}

}  // namespace graft::numpy
