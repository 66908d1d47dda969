// `raise-loops` gives a nest a version on whole arrays; array_form.hpp says which nests have one.
//
//   for i in range(n):                             if the indices are in range and the arrays apart:
//       for j in range(m):                             c[:n, :m] += a[:n, :p] @ b[:p, :m]
//           for k in range(p):              =>     else:
//               c[i, j] += a[i, k] * b[k, j]           the loops
//
// It does so for products of matrices, whose kernels beat any loop. `differentiate` can also ask it for all nests in
// its scopes: the gradient of a loop walks a tape on the host, but that of array operations can run on a device.
#include <graft/members.hpp>
#include <graft/ops/gradients.hpp>

#include "array_form.hpp"
#include "passes.hpp"
#include "versions.hpp"

namespace graft::loops {
namespace {

using Kind = Expression::Kind;

/// A product with a shorter side is no faster than its loops.
constexpr int64_t k_shortest_side = 8;

bool has_axis(Axes axes, size_t loop) { return (axes >> loop & 1) != 0; }

/// A sum over one loop of `left * right`, where only the left factors change with `rows` and only the right with
/// `columns`.
struct Product {
  size_t rows, columns;
  std::array<Vertices, 2> factors;
};

std::optional<Product> product_of(const ArrayForm& form, const Expression& sum) {
  if (sum.kind != Kind::Sum || !is_float(sum.dtype)) return {};
  Vertices factors;
  for (Vertices work = sum.operands; !work.empty() && factors.size() + work.size() < k_most_loops;) {
    const size_t next = work.back();
    work.pop_back();
    const Expression& term = form.expressions[next];
    term.op.is(ops::multiply) ? void(work.insert(work.end(), term.operands.begin(), term.operands.end()))
                              : factors.push_back(next);
    if (factors.size() + work.size() >= k_most_loops) return {};
  }
  const auto axes = static_cast<size_t>(std::bit_width(sum.axes));
  for (size_t pair = 0; pair < axes * axes; ++pair) {
    Product product{pair / axes, pair % axes};
    std::array<Axes, 2> sides{};
    for (const size_t factor : factors) {
      const size_t side = has_axis(form.expressions[factor].axes, product.columns) ? 1 : 0;
      product.factors.at(side).push_back(factor);
      sides.at(side) |= form.expressions[factor].axes;
    }
    if (has_axis(sides[0] & ~sides[1], product.rows) && has_axis(sides[1], product.columns) &&
        has_axis(sides[0] & sides[1], sum.subject))
      return product;
  }
  return {};
}

/// Builds formulas. A value with axes is a tensor that has one for each loop, of size 1 where it does not change.
class Emitter {
 public:
  Emitter(const Builder& builder, const Nest& nest, const Bounds& bounds, const ArrayForm& form, const Nodes& arguments)
      : steady_(builder, nest, arguments, built_), bounds_(bounds), form_(form) {}

  const Steady& steady() const { return steady_; }

  Term emit(size_t expression) {
    if (!emitted_.contains(expression)) emitted_[expression] = build(form_.expressions[expression]);
    return {steady_.builder(), emitted_[expression]};
  }

  Term view_of(size_t access) const {
    const std::vector<Walk> walks = walks_of(nest_, bounds_, access);
    Term view = steady_.of(nest_.values[access].operands[0]);
    Vertices loops;
    for (size_t axis = walks.size(); axis-- > 0;) {
      view = walk_along(view, static_cast<int64_t>(axis), walks[axis]);
      if (walks[axis].loop != k_none) loops.insert(loops.begin(), walks[axis].loop);
    }
    return in_loop_order(view, loops);
  }

  Term all_of(size_t condition) {
    const Term flags = emit(condition);
    Dims axes(flags.type().rank());
    std::iota(axes.begin(), axes.end(), 0);
    const Term least = flags.type().is_tensor()
                           ? flags.apply(ops::reduce, {flags.builder().integers(axes)}, {{"kind", "minimum"}})
                           : flags;
    return least.apply(ops::to_scalar, {}, {{"python", true}});
  }

 private:
  Term walk_along(const Term& view, int64_t axis, const Walk& walk) const {
    if (walk.loop == k_none) return view.index(axis, steady_.of(walk.offset));
    const NestCounter counter = nest_.loops[walk.loop].counter.value();
    const int64_t step = walk.factor * counter.step;
    const Term first = steady_.of(walk.offset + bounds_.of(counter.start) * walk.factor);
    const Term last = (steady_.turns_of(walk.loop) - 1) * step + first;
    if (step > 0) return view.slice(axis, first, last + 1, step);
    const Node none = view.builder().none();
    return view.slice(axis, last, first + 1, -step)
        .apply(ops::slice, {view.integer(axis), none, none, view.integer(-1)});
  }

  /// For a tensor whose axes stand for these loops.
  Term in_loop_order(Term tensor, const Vertices& loops) const {
    Dims order, added;
    for (size_t loop = 0; loop < nest_.loops.size(); ++loop) {
      const auto found = std::ranges::find(loops, loop);
      found != loops.end() ? order.push_back(found - loops.begin()) : added.push_back(static_cast<int64_t>(loop));
    }
    if (!std::ranges::is_sorted(order)) tensor = tensor.transpose(order);
    return added.empty() ? tensor : tensor.expand_dims(added);
  }

  Node build(const Expression& own) {
    const Builder& builder = steady_.builder();
    if (own.kind == Kind::Steady) return steady_.of(own.subject);
    if (own.kind == Kind::Member) {
      return map_members(builder, steady_.of(own.subject), builder.module().scalar_type(own.dtype),
                         [&](const Builder& inner, Node member) {
                           return Term(inner, member).cast(own.dtype).apply(ops::to_scalar).node();
                         });
    }
    if (own.kind == Kind::Zero) return builder.scalar(own.dtype, 0);
    if (own.kind == Kind::Sum) return build_sum(own);
    if (own.kind == Kind::Counter) {
      const NestCounter counter = nest_.loops[own.subject].counter.value();
      return in_loop_order(steady_.turns_of(own.subject).apply(ops::iota) * counter.step + steady_.of(counter.start),
                           {own.subject});
    }
    if (own.kind == Kind::Elements) {
      const Term view = view_of(own.subject);
      return view.type().is_mutable() ? view.apply(ops::load) : view;
    }
    Nodes operands;
    for (const size_t operand : own.operands) operands.push_back(emit(operand));
    return builder.apply(own.op, operands, own.attrs);
  }

  Term build_sum(const Expression& sum) {
    if (const std::optional<Product> product = product_of(form_, sum)) return build_product(*product, sum);
    const Term terms = emit(sum.operands[0]);
    if (!has_axis(form_.expressions[sum.operands[0]].axes, sum.subject))
      return terms.apply(ops::multiply, {steady_.turns_of(sum.subject).cast(sum.dtype)});
    return terms.apply(ops::reduce, {terms.builder().integers({static_cast<int64_t>(sum.subject)})},
                       {{"keepdims", true}});
  }

  Term build_product(const Product& product, const Expression& sum) {
    Vertices batch;
    for (size_t loop = 0; loop < nest_.loops.size(); ++loop) {
      if (has_axis(sum.axes, loop) && loop != product.rows && loop != product.columns) batch.push_back(loop);
    }
    const auto with = [&](size_t first, size_t second) {
      Vertices loops = batch;
      loops.insert(loops.end(), {first, second});
      return loops;
    };
    const Term left = matrix_of(product.factors[0], with(product.rows, sum.subject));
    const Term right = matrix_of(product.factors[1], with(sum.subject, product.columns));
    return in_loop_order(left.apply(ops::matmul, {right}), with(product.rows, product.columns));
  }

  /// The product of the factors, with only the axes of these loops, in this order.
  Term matrix_of(const Vertices& factors, const Vertices& loops) {
    Term matrix = emit(factors.back());
    for (size_t i = factors.size() - 1; i-- > 0;) matrix = matrix.apply(ops::multiply, {emit(factors[i])});
    Dims dropped, order;
    for (size_t loop = 0; loop < nest_.loops.size(); ++loop) {
      if (std::ranges::count(loops, loop) == 0) dropped.push_back(static_cast<int64_t>(loop));
    }
    for (const size_t loop : loops)
      order.push_back(std::ranges::count_if(loops, [&](size_t other) { return other < loop; }));
    matrix = matrix.apply(ops::squeeze, {matrix.builder().integers(dropped)});
    return std::ranges::is_sorted(order) ? matrix : matrix.transpose(order);
  }

  Steady::Built built_;
  Steady steady_;
  const Nest& nest_ = steady_.nest();
  const Bounds& bounds_;
  const ArrayForm& form_;
  std::map<size_t, Node> emitted_;
};

class Raiser {
 public:
  Raiser(Draft& draft, const FunctionLoops& loops, const Loop& root)
      : draft_(draft), header_(loops.header_of(root)), entry_(loops.entry_of(root)), nest_(loops.nest_of(root)) {}

  void run(bool only_products, int64_t least_work) {
    const Function first = draft_.block_like(header_, ".guard");
    Emitter emitter = emitter_in(first);
    Guard guard(emitter.steady().builder());
    if (only_products) require_products(guard, emitter.steady());
    require_work(guard, emitter.steady(), least_work);
    guard.cover(emitter.steady(), bounds_);
    const Node holds = guard.finish();
    lead_on(first, holds, form_.conditions.empty() ? add_arrays() : add_checks());
    entry_.set_operand(ops::call.callee, first.value());
    const Node test = nest_.values[nest_.blocks[nest_.loops[0].header].condition].node;
    remark(test, only_products ? "a product of matrices stands in for it if there is enough work"
                               : "array operations stand in for it if there is enough work");
  }

 private:
  Builder builder_in(Function block) const {
    return Builder(block, nest_.values[nest_.accesses.at(0).step].node.location());
  }
  Emitter emitter_in(Function block) const {
    return {builder_in(block), nest_, bounds_, form_, arguments_in(block, entry_)};
  }

  void lead_on(Function block, Node holds, Function next) const {
    const Builder builder = builder_in(block);
    builder.finish(builder.branch(holds, next, header_, arguments_in(block, entry_)));
  }

  /// No temporary array may be larger than those that the nest reads and writes.
  void require_products(Guard& guard, const Steady& steady) const {
    bool has_product = false;
    const auto require_small = [&](Axes axes) {
      const auto covers = [&](const Expression& other) {
        return other.kind == Kind::Elements && (axes & ~other.axes) == 0;
      };
      if (std::ranges::none_of(form_.expressions, covers)) throw Obstacle{"it needs a large temporary array"};
    };
    Vertices work = form_.conditions;
    for (const auto& write : form_.writes) work.push_back(write.second);
    for (const ArrayForm::Variable& variable : form_.variables) work.push_back(variable.expression);
    for (std::set<size_t> seen; !work.empty();) {
      const size_t next = work.back();
      work.pop_back();
      if (!seen.insert(next).second) continue;
      const Expression& own = form_.expressions[next];
      require_small(own.axes);
      const std::optional<Product> product = product_of(form_, own);
      if (own.kind == Kind::Sum && !product) throw Obstacle{"it has a plain sum, which keeps its order"};
      if (!product) work.insert(work.end(), own.operands.begin(), own.operands.end());
      if (!product) continue;
      has_product = true;
      for (const Vertices& side : product->factors) {
        require_small(std::accumulate(side.begin(), side.end(), Axes{0},
                                      [&](Axes axes, size_t factor) { return axes | form_.expressions[factor].axes; }));
        work.insert(work.end(), side.begin(), side.end());
      }
      for (const size_t loop : {product->rows, product->columns, own.subject})
        guard.require(steady.turns_of(loop) >= k_shortest_side);
    }
    if (!has_product) throw Obstacle{"it is no product"};
  }

  /// The work is the number of turns of all loops.
  void require_work(Guard& guard, const Steady& steady, int64_t least) const {
    Terms runs;
    for (size_t loop = 0; loop < nest_.loops.size(); ++loop) {
      const Term turns = steady.turns_of(loop);
      guard.require(turns > 0);
      runs.push_back(loop == 0 ? turns.cast(DType::F64) : turns.cast(DType::F64) * runs[nest_.loops[loop].parent]);
    }
    const Term work =
        std::accumulate(runs.begin() + 1, runs.end(), runs[0], [](const Term& a, const Term& b) { return a + b; });
    guard.require(work >= work.builder().real(static_cast<double>(least)));
  }

  Function add_checks() const {
    const Function block = draft_.block_like(header_, ".checks");
    Emitter emitter = emitter_in(block);
    Guard guard(builder_in(block));
    for (const size_t condition : form_.conditions) guard.require(emitter.all_of(condition));
    lead_on(block, guard.finish(), add_arrays());
    return block;
  }

  /// All values come before the first write, since they read the arrays as they were.
  Function add_arrays() const {
    const Function block = draft_.block_like(header_, ".arrays");
    const Builder builder = builder_in(block);
    Emitter emitter = emitter_in(block);
    Nodes arguments = arguments_in(block, entry_);
    const auto argument_for = [&, parameters = Nodes(header_.parameters())](Node parameter) -> Node& {
      return arguments.at(static_cast<size_t>(std::ranges::find(parameters, parameter) - parameters.begin()));
    };
    for (const auto& [parameter, expression, type] : form_.variables)
      argument_for(parameter) =
          emitter.emit(expression).apply(ops::to_scalar, {}, {{"python", type.is(graft::Kind::Number)}});
    for (const auto& write : form_.writes) emitter.emit(write.second);
    for (const auto& [access, expression] : form_.writes)
      builder.apply(ops::write, {emitter.view_of(access), emitter.emit(expression)});
    const NestCounter counter = nest_.loops[0].counter.value();
    argument_for(nest_.values[counter.value].node) =
        emitter.steady().turns_of(0) * counter.step + emitter.steady().of(counter.start).number();
    builder.finish(builder.call(block_after(header_), arguments_after(builder, header_, arguments)));
    return block;
  }

  Draft& draft_;
  Function header_;
  Node entry_;
  Nest nest_;
  Bounds bounds_{nest_};
  ArrayForm form_ = nest_.accesses.empty() ? throw Obstacle{"it uses no array"} : find_array_form(nest_, bounds_);
};

/// For each block, whether a scope of `differentiate` may run it.
std::vector<bool> find_differentiated(const Blocks& blocks) {
  std::unordered_map<Function, size_t> places;
  for (size_t block = 1; block < blocks.size(); ++block) places[blocks[block].function] = block;
  Adjacency calls(blocks.size());
  std::vector<bool> marks(blocks.size());
  for (size_t block = 1; block < blocks.size(); ++block) {
    for (const Node step : blocks[block].steps) {
      if (step.is(ops::ad::begin) && step.attr("mode").string("") == "reverse") marks[block] = true;
      for (const Function target : step.is(ops::call) ? targets_of(step) : std::vector<Function>())
        calls[block].push_back(places.at(target));
    }
  }
  spread(calls, marks);
  return marks;
}

}  // namespace

Outcome raise_loops(Module module, Attr options) {
  if (module.has_property("labels")) return Outcome::Unchanged;
  const bool only_products = !options["gradients"].boolean();
  const FunctionLoops loops(module);
  const std::vector<bool> is_differentiated = only_products ? std::vector<bool>() : find_differentiated(loops.blocks());
  std::vector<bool> is_taken(loops.blocks().size());
  bool changed = false;
  for (const Loop& root : loops.loops()) {
    if (is_taken[root.header] || (only_products ? loops.count_within(root) < 3 : !is_differentiated[root.header]))
      continue;
    module.poll();
    changed |= Draft::attempt(module, [&](Draft& draft) {
      Raiser(draft, loops, root).run(only_products, options["least_work"].integer());
      for (const size_t block : root.blocks) is_taken[block] = true;
    });
  }
  return changed_if(changed);
}

}  // namespace graft::loops
