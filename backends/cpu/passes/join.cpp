// cpu-join replaces steps that would each pass over a large array by one that passes over it once.
//
//   %2 = matmul(%a, %x)                        %5 = cpu.paired_products{of_first = 1, of_y = -1}(%a, %x, %b)
//   %3 = subtract(%2, %b)                =>    %2 = item(%5, 0)
//   %4 = matmul(%3, %a)                        %4 = item(%5, 1)
//
//   %2 = search_sorted(%edges, %x)       =>    %4 = cpu.histogram(%zeros, %edges, %x, %weights)
//   %3 = expand_dims(%2, 1)
//   %4 = scatter_nd{reduction = "add"}(%zeros, %3, %weights)
//
// A product that may fail leaves a check in its place, so failures keep their order.
#include <graft/analysis/placement.hpp>
#include <graft/builder.hpp>
#include <graft/shape.hpp>
#include <unordered_map>

#include "../joined_ops.hpp"
#include "passes.hpp"

namespace graft::cpu {
namespace {

bool is_array_of(Type type, size_t rank, std::initializer_list<DType> dtypes) {
  return type.is_tensor() && !type.is_mutable() && type.rank() == rank && std::ranges::count(dtypes, type.dtype()) > 0;
}

bool is_real_array(Type type, size_t rank) { return is_array_of(type, rank, {DType::F32, DType::F64}); }

// Products

struct VectorProduct {
  Node node;
  Node matrix;
  Node vector;
  /// The axis of the matrix that is summed.
  int64_t axis;
};

/// Constant matrices are packed for their products, and small ones are multiplied inline.
std::optional<VectorProduct> vector_product(Node node) {
  constexpr int64_t k_fewest_elements = int64_t{1} << 17;
  if (!node.is(ops::matmul) || !is_real_array(node.type(), 1) || node.effects().has(effect::keep)) return std::nullopt;
  const size_t side = node.operand(0).type().rank() == 1 ? 1 : 0;
  VectorProduct product{node, node.operand(side), node.operand(1 - side), side == 0 ? 1 : 0};
  if (product.matrix.is(ops::transpose) && known_ints(product.matrix.operand(1).type()) == Dims{1, 0}) {
    product.matrix = product.matrix.operand(0);
    product.axis = 1 - product.axis;
  }
  const Type type = product.matrix.type();
  const bool is_large = type.element_count().value_or(k_fewest_elements) >= k_fewest_elements;
  return is_real_array(type, 2) && is_real_array(product.vector.type(), 1) && is_large && !type.value()
             ? std::optional(product)
             : std::nullopt;
}

/// The vector of the second product, as of_first * first + of_y * y.
struct Factors {
  Node y;
  int64_t of_first;
  int64_t of_y;
};

Factors factors_of(Node vector, const VectorProduct& first) {
  if (vector == first.node) return {first.vector, 1, 0};
  const int64_t sign = vector.is(ops::subtract) ? -1 : 1;
  for (size_t side = 0; side < 2 && vector.is(ops::add, ops::subtract); ++side) {
    const Node other = vector.operand(1 - side);
    if (vector.operand(side) == first.node && is_real_array(other.type(), 1))
      return {other, side == 0 ? 1 : sign, side == 0 ? sign : 1};
  }
  return {vector, 0, 1};
}

void take_result(const VectorProduct& product, Node results, int64_t index) {
  const Node node = product.node;
  const Builder builder = Builder::before(node).at(node.location());
  Node result = builder.create(ops::item, {results, builder.integer(index)}, {}, node.type(), {});
  if (node.effects().has(effect::fail)) {
    const auto size = [&](Node x, int64_t axis) { return builder.apply(ops::dim, {x, builder.integer(axis)}); };
    const Node fits = builder.apply(ops::equal, {size(product.matrix, product.axis),
                                                 size(node.operand(node.operand(0).type().rank() == 1 ? 0 : 1), 0)});
    const Attr failure = node.module().dict(
        {{"error", "ValueError"}, {"message", "matmul: the operands differ in the summed dimension"}});
    result = builder.create(ops::check, {result, fits}, failure, node.type(), node.effects());
  }
  const Nodes operands = node.operands();
  node.replace(result);
  for (const Node operand : operands) {
    if (operand.is_application() && operand.use_count() == 0 && operand.effects().empty()) operand.erase();
  }
}

bool pair_products(Function function) {
  bool changed = false;
  std::unordered_map<Node, size_t> positions;
  /// For each matrix, its latest product that has no partner yet.
  std::unordered_map<Node, Node> waiting;
  for (const Node node : function.body()) {
    positions.emplace(node, positions.size());
    const auto second = node.exists() ? vector_product(node) : std::nullopt;
    if (!second) continue;
    const Node earlier = std::exchange(waiting[second->matrix], node);
    const auto first = earlier && earlier.exists() ? vector_product(earlier) : std::nullopt;
    if (!first || first->axis == second->axis) continue;
    const auto [y, of_first, of_y] = factors_of(second->vector, *first);
    // What this pass has made has no position.
    if (y.is_application() && (!positions.contains(y) || positions.at(y) >= positions.at(earlier))) continue;
    const Module module = function.module();
    const Attr attrs = module.dict({{"transposed", first->axis == 0}, {"of_first", of_first}, {"of_y", of_y}});
    const Node results = Builder::before(earlier)
                             .at(earlier.location())
                             .create(joined::products, {first->matrix, first->vector, y}, attrs,
                                     module.tuple_type({earlier.type(), node.type()}), {});
    waiting.erase(second->matrix);
    take_result(*first, results, 0);
    take_result(*second, results, 1);
    changed = true;
  }
  return changed;
}

Type infer_products(Application& application) {
  const Type a = application.operand(0);
  const auto is_vector = [&](Type type) { return is_array_of(type, 1, {a.dtype()}); };
  if (!is_real_array(a, 2) || !is_vector(application.operand(1)) || !is_vector(application.operand(2)))
    type_error("'cpu.paired_products' takes a matrix and two vectors of one float type");
  const int64_t axis = joined::products.transposed(application) ? 1 : 0;
  const auto along = [&](int64_t kept) { return application.module().tensor_type(a.dtype(), Dims{a.dim(kept)}); };
  return application.module().tuple_type({along(axis), along(1 - axis)});
}

// Histograms

bool fit_histogram(Type totals, Type sorted, Type values, Type amounts) {
  return is_array_of(totals, 1, {DType::I64, DType::F64}) && is_array_of(amounts, 1, {totals.dtype()}) &&
         is_real_array(sorted, 1) && is_array_of(values, 1, {sorted.dtype()});
}

bool join_histogram(Node node) {
  if (!node.is(ops::scatter_nd) || ops::scatter_nd.reduction(node) != "add") return false;
  const Node column = node.operand(1);
  const auto is_only_used_here = [](Node step) { return step.use_count() == 1 && step.effects().empty(); };
  if (!column.is(ops::expand_dims) || !is_only_used_here(column) || known_ints(column.operand(1).type()) != Dims{1})
    return false;
  const Node search = column.operand(0);
  if (!search.is(ops::search_sorted) || !is_only_used_here(search)) return false;
  const Nodes operands{node.operand(0), search.operand(0), search.operand(1), node.operand(2)};
  if (!fit_histogram(operands[0].type(), operands[1].type(), operands[2].type(), operands[3].type())) return false;
  node.replace(Builder::before(node)
                   .at(node.location())
                   .create(joined::histogram, operands, search.attrs(), node.type(), node.effects()));
  column.erase();
  search.erase();
  return true;
}

Type infer_histogram(Application& application) {
  if (!fit_histogram(application.operand(0), application.operand(1), application.operand(2), application.operand(3)))
    type_error(
        "'cpu.histogram' takes vectors: totals and amounts of i64 or f64, and edges and values of one float type");
  application.may_fail();
  return application.operand(0).without_value();
}

}  // namespace

void add_joined_ops(const Plugin& plugin) {
  plugin.add_op(joined::products, {.infer = infer_products});
  plugin.add_op(joined::histogram, {.infer = infer_histogram});
}

Outcome join(Module module, Attr /*options*/) {
  if (has_device_work(module)) return changed_if(false);
  bool changed = false;
  for (const Function function : module.functions()) {
    if (function.attr("kernel")) continue;
    module.poll();
    changed |= pair_products(function);
    for (const Node node : function.body()) changed |= node.exists() && join_histogram(node);
  }
  return changed_if(changed);
}

}  // namespace graft::cpu
