// A region first checks all that it assumes: shapes, indices, strides, and that its target may be written. If any of
// that does not hold, it has done nothing yet, and the kernel runs in its place. So failures keep their order and
// their line, and the loops have no exits.
#include "region.hpp"

#include <graft/fusion/roles.hpp>
#include <graft/ops.hpp>
#include <graft/shape.hpp>

#include "expression.hpp"
#include "overlaps.hpp"

namespace graft::native {
namespace {

constexpr size_t k_most_members = 256;
/// Operations on so many elements take about as long as a launch.
constexpr int64_t k_most_inline_elements = 4096;
/// A longer sum must look for cancellation, which the kernel of a product does.
constexpr int64_t k_longest_inline_dot = int64_t{1} << 27;
/// Shorter rows are joined into one where the strides allow it.
constexpr int64_t k_shortest_good_row = 64;

int64_t count_or_huge(Type type) { return type.element_count().value_or(INT64_MAX); }

/// What is left of a view that can fail once its users have their own copies of it.
bool is_unused_view(Node step) {
  const Node root = step.is(ops::fused) ? step.operand(0).type().function().result() : step;
  if (!root.is_application() || (!root.op().has(GRAFT_OP_VIEW) && (!root.is(ops::gather) || is_lookup(root))))
    return false;
  const Nodes users = step.users();
  return std::all_of(users.begin(), users.end(), [](Node user) { return user.is(ops::release); });
}

class Region {
 public:
  Region(Values& values, Guards& guards, Node step, const std::vector<Value>& operands)
      : values_(values),
        code_(values.code()),
        guards_(guards),
        expression_(values, guards, [this](Node node) { return input(node); }),
        members_{step},
        only_checks_(is_unused_view(step)) {
    const Function body = step.is(ops::fused) ? step.operand(0).type().function() : Function();
    if (body) members_ = body.body();
    for (size_t i = body ? 1 : 0; i < operands.size(); ++i) {
      inputs_.emplace(body ? body.parameter(i - 1) : step.operand(i), operands[i]);
    }
    if (members_.empty() || members_.size() > k_most_members) throw NotInline();
    root_ = members_.back();
    members_.pop_back();
    result_.type = root_.type();
    if (body && body.result() != root_ && !(body.result().is_constant() && root_.op().has(GRAFT_OP_WRITES))) {
      throw NotInline();
    }
  }

  Value emit() {
    if (only_checks_) {
      for (const Node member : members_) add_member(member);
      add_member(root_);
      return {root_.type()};
    }
    if (root_.type().is_mutable()) throw NotInline();
    if (root_.op().has(GRAFT_OP_WRITES)) begin_write();
    for (const Node member : members_) add_member(member);
    if (root_.is(ops::read_element)) return read_element();
    if (root_.is(ops::write_element)) return write_element();
    if (root_.is(ops::write)) return write();
    if (root_.is(ops::matmul)) {
      product();
    } else if (root_.is(ops::pack)) {
      pack();
    } else if (root_.is(ops::concat, ops::stack)) {
      join();
    } else {
      add_member(root_);
      root_.is(ops::reduce) ? reduce() : compute();
    }
    if (root_.type().is_tensor()) return result_;
    return {root_.type(), Form::Scalar, code_.load_elements(root_.type().dtype(), result_.word)};
  }

 private:
  Value input(Node node) {
    if (node.is_constant()) return values_.constant(node);
    const auto found = inputs_.find(node);
    if (found == inputs_.end()) throw NotInline();
    return found->second;
  }

  void add_member(Node member) {
    expression_.add_member(member);
    if (is_lookup(member)) check_indices(member.operand(ops::gather.indices), expression_.dims(member.operand(0))[0]);
  }

  /// A nest of its own looks at all indices first, so that the one that uses them has no exit.
  void check_indices(Node indices, Ssa size) {
    Nest nest = evaluate(indices, expression_.dims(indices)).first;
    const size_t index = nest.apply(ops::cast, DType::I64, {nest.root});
    nest.root = nest.apply(ops::bit_or, DType::Bool,
                           {nest.apply(ops::less, DType::Bool, {index, nest.scalar(DType::I64, -size)}),
                            nest.apply(ops::greater_equal, DType::Bool, {index, nest.scalar(DType::I64, size)})});
    if (nest.length) nest.root = nest.reduce(ops::maximum, nest.root, std::exchange(nest.length, {}));
    const Ssa any_outside = code_.stack_memory(1, false);
    code_.store_elements(code_.boolean(false), any_outside);
    nest.output = {DType::Bool, any_outside, Ssas(nest.outer.size(), code_.integer(0))};
    nest.accumulate = ops::maximum;
    settle_steps(guards_, nest);
    emit_nest(values_, std::move(nest));
    guards_.check(~code_.load_elements(DType::Bool, any_outside));
  }

  /// No guard may follow this.
  Memory allocate(const Ssas& dims) {
    const Type type = root_.type();
    if (type.is_scalar() || is_small(type)) {
      result_ = {type, Form::Elements, code_.stack_memory(size_in_bytes(type))};
      return dense_memory(type.dtype(), result_.word, dims);
    }
    const Ssas arguments{code_.integer(static_cast<int64_t>(type.dtype())), code_.integer(std::ssize(dims)),
                         values_.pass(dims)};
    result_ = {type, Form::Object, values_.checked_support("graft_create_tensor", code_.pointer(), arguments)};
    const Ssa buffer = code_.load(code_.pointer(), result_.word, offsetof(GraftTensor, buffer));
    return dense_memory(type.dtype(), code_.load(code_.pointer(), buffer, offsetof(GraftBuffer, data)), dims);
  }

  // Loop nests

  /// A nest without an output that evaluates `node`, broadcast to `dims`.
  std::pair<Nest, Index> evaluate(Node node, const Ssas& dims) {
    for (const bool sweeps : {true, false}) {
      Nest nest;
      const Index index = lay_out(nest, dims, sweeps);
      expression_.begin_nest();
      if (const auto root = expression_.term(nest, node, expression_.broadcast_index(node, dims, index))) {
        nest.root = *root;
        return {std::move(nest), index};
      }
    }
    throw NotInline();
  }

  /// Makes one sweep of all loops, where rows are short and every operand is one run of elements or one element.
  void flatten(Nest& nest) {
    if (nest.outer.empty() || !nest.length) return;
    std::vector<Access*> walkers;
    if (nest.output.data) walkers.push_back(&nest.output);
    for (Term& term : nest.terms) {
      if (term.kind == Term::Kind::Reduce) return;
      const Ssas& strides = term.access.strides;
      const bool moves = std::any_of(strides.begin(), strides.end(), [](Ssa stride) { return stride.known() != 0; });
      if (term.kind == Term::Kind::Read && (term.varies || moves)) walkers.push_back(&term.access);
    }
    if (!std::all_of(walkers.begin(), walkers.end(), [](const Access* access) { return access->likely_flat; })) return;
    if (nest.length.known() >= k_shortest_good_row) return;
    const Ssas dims = with_last(nest.outer, nest.length);
    for (Access* access : walkers) {
      // Evenly spaced elements will do, such as the real parts of complex numbers.
      const bool keeps_step = access->likely_step == 1 && !product_of(code_, dims).known();
      const Ssa step = keeps_step ? select(nest.length <= 1, code_.integer(1), access->step) : code_.integer(1);
      guards_.assume(is_dense(code_, dims, with_last(access->strides, access->step), step));
      access->step = step;
      access->likely_step = keeps_step ? 1 : 0;
    }
    nest.outer.clear();
    nest.length = product_of(code_, dims);
  }

  void compute() {
    const Ssas dims = expression_.dims(root_);
    Nest nest = evaluate(root_, dims).first;
    flatten(nest);
    settle_steps(guards_, nest);
    nest.owns_output = true;
    nest.output = dense_output(nest, root_.type().dtype(), allocate(dims).data);
    emit_nest(values_, std::move(nest));
  }

  /// Where the loops of a reduction put what they find.
  struct Totals {
    /// The operand's sizes, with 1 for each reduced axis.
    Ssas dims;
    Index index;
    /// Whether the innermost loop runs along a reduced axis, and whether an outer one does.
    bool along_sweep = false;
    bool along_outer_loop = false;
    bool is_one_element = true;
  };

  Totals find_totals(const Ssas& dims, const Index& index, uint32_t reduced) const {
    Totals totals{dims, index};
    for (size_t axis = 0; axis < dims.size(); ++axis) {
      if (!has_axis(reduced, axis)) {
        totals.is_one_element &= index[axis] == k_stays;
        continue;
      }
      totals.along_sweep |= index[axis] == k_swept;
      totals.along_outer_loop |= index[axis] >= 0;
      totals.dims[axis] = code_.integer(1);
      totals.index[axis] = k_stays;
    }
    return totals;
  }

  void reduce() {
    const Node operand = root_.operand(ops::reduce.x);
    const Ssas dims = expression_.dims(operand);
    auto [nest, index] = evaluate(operand, dims);
    const uint32_t axes = known_axes(root_.operand(ops::reduce.axes).type(), dims.size());
    reduce(std::move(nest), reduction_of(root_), find_totals(dims, index, axes), expression_.dims(root_));
  }

  /// A product with a vector is a sum, whose terms may be computed on the way.
  void product() {
    const Node a = root_.operand(0);
    const Node b = root_.operand(1);
    const bool is_dot = a.type().rank() == 1 && b.type().rank() == 1;
    const bool in_memory = expression_.is_in_memory(a) && expression_.is_in_memory(b);
    const auto summed = fusion::summed_operand(root_);
    if (!summed || (in_memory && (!is_dot || is_inline_product(expression_.dims(a), expression_.dims(b))))) {
      return emit_product(values_, guards_, expression_.memory(a), expression_.memory(b),
                          [&](const Ssas& dims) { return allocate(dims).data; });
    }
    const Ssas dims = expression_.dims(root_.operand(*summed));
    const size_t axis = *summed == 0 ? dims.size() - 1 : 0;
    const Node vector = root_.operand(1 - *summed);
    guards_.check(equal(expression_.dims(vector)[0], dims[axis]));
    guards_.assume(dims[axis] <= k_longest_inline_dot);
    auto [nest, index] = evaluate(root_.operand(*summed), dims);
    const std::optional<size_t> factor = expression_.term(nest, vector, {index[axis]});
    if (!factor) throw NotInline();
    nest.root = nest.apply(ops::multiply, root_.type().dtype(), {nest.root, *factor});
    Ssas result = dims;
    result.erase(result.begin() + static_cast<std::ptrdiff_t>(axis));
    reduce(std::move(nest), ops::add, find_totals(dims, index, 1U << axis), result);
  }

  /// Walks the terms in their own order. The innermost loop reduces in registers, and outer loops in the result's
  /// memory.
  void reduce(Nest nest, std::string_view operation, const Totals& totals, const Ssas& result_dims) {
    const DType dtype = root_.type().dtype();
    if (!is_computable(dtype)) throw NotInline();
    if (totals.is_one_element) flatten(nest);
    const bool accumulates = totals.along_outer_loop && !nest.outer.empty();
    if (accumulates) nest.accumulate = operation;
    if (totals.along_sweep) {
      nest.root = nest.reduce(operation, nest.root, std::exchange(nest.length, {}));
    } else if (!accumulates && operation == ops::add && is_float(dtype)) {
      // A sum starts from +0, even that of one element.
      nest.root = nest.apply(ops::add, dtype, {nest.scalar(dtype, identity_of(code_, ops::add, dtype)), nest.root});
    }
    settle_steps(guards_, nest);
    emit_totals(std::move(nest), totals, result_dims);
  }

  /// One f32 sum over many rows is kept in f64, since it would lose digits with each row.
  void emit_totals(Nest nest, const Totals& totals, const Ssas& result_dims) {
    const DType dtype = root_.type().dtype();
    const Ssa result = allocate(result_dims).data;
    const bool widens = totals.is_one_element && dtype == DType::F32 && nest.accumulate == ops::add;
    const Memory memory = widens ? dense_memory(DType::F64, code_.stack_memory(sizeof(double)), totals.dims)
                                 : dense_memory(dtype, result, totals.dims);
    if (widens) nest.root = nest.apply(ops::cast, DType::F64, {nest.root});
    if (!nest.accumulate.empty()) fill(memory, identity_of(code_, nest.accumulate, memory.dtype));
    nest.output = expression_.access(nest, memory, totals.index);
    emit_nest(values_, std::move(nest));
    if (widens) code_.store(cast(code_.load_elements(DType::F64, memory.data), DType::F64, dtype), result);
  }

  void fill(const Memory& dense, Ssa value) {
    Nest nest{.length = product_of(code_, dense.dims)};
    nest.root = nest.scalar(dense.dtype, value);
    nest.output = dense_output(nest, dense.dtype, dense.data);
    emit_nest(values_, std::move(nest));
  }

  void pack() {
    Ssas scalars;
    for (const Node operand : root_.operands()) {
      if (operand.type().element_count() != 1) throw NotInline();
      scalars.push_back(values_.scalar(input(operand)));
    }
    const Memory result = allocate(fixed_dims(code_, root_.type()));
    for (size_t i = 0; i < scalars.size(); ++i) {
      code_.store_elements(scalars[i], code_.offset(result.data, i * size_of(result.dtype)));
    }
  }

  void join() {
    const Value sequence = input(root_.operand(0));
    if (!sequence.type.is(Kind::Tuple) || !is_small(root_.type()) || root_.effects().has(effect::fail))
      throw NotInline();
    const size_t axis = known_axis(root_.operand(1).type(), root_.type().rank());
    Memory target = allocate(fixed_dims(code_, root_.type()));
    const Ssa stride = target.strides[axis];
    if (root_.is(ops::stack)) target.strides.erase(target.strides.begin() + static_cast<std::ptrdiff_t>(axis));
    for (size_t i = 0; i < sequence.type.children().size(); ++i) {
      const Memory part = memory_of(values_, values_.item(sequence, i));
      Nest nest;
      const Index index = lay_out(nest, part.dims, true);
      nest.root = nest.read(expression_.access(nest, part, index));
      nest.output = expression_.access(nest, target, index);
      settle_steps(guards_, nest);
      emit_nest(values_, std::move(nest));
      target.data = code_.element(target.data, target.dtype, root_.is(ops::stack) ? stride : stride * part.dims[axis]);
    }
  }

  // Elements and writes

  Ssa element_address(const Memory& memory, size_t first_index) {
    Ssa offset = code_.integer(0);
    if (root_.operands().size() != first_index + memory.dims.size()) throw NotInline();
    for (size_t axis = 0; axis < memory.dims.size(); ++axis) {
      const Value index = input(root_.operand(first_index + axis));
      offset = offset + guards_.position(values_, index, memory.dims[axis]) * memory.strides[axis];
    }
    return code_.element(memory.data, memory.dtype, offset);
  }

  Value read_element() {
    const Memory& memory = expression_.memory(root_.operand(0));
    return {root_.type(), Form::Scalar, code_.load_elements(memory.dtype, element_address(memory, 1))};
  }

  /// It may move the elements of an input, so it comes before any address is taken.
  void begin_write() {
    Node base = root_.operand(0);
    while (!base.is_constant() && !inputs_.contains(base)) base = base.operand(0);
    if (!base.type().is_mutable()) throw NotInline();
    values_.begin_write(input(base));
  }

  const Memory& writable_target() {
    const Memory& target = expression_.memory(root_.operand(0));
    if (!target.owner || root_.operand(1).type().dtype() != target.dtype) throw NotInline();

    guards_.check(values_.is_writable(*target.owner));
    return target;
  }

  Value write_element() {
    if (root_.operand(1).type().element_count() != 1) throw NotInline();
    const Ssa address = element_address(writable_target(), 2);
    code_.store_elements(values_.scalar(input(root_.operand(1))), address);
    return result_;
  }

  Value write() {
    const Memory& target = writable_target();
    auto [nest, index] = evaluate(root_.operand(1), target.dims);
    nest.output = expression_.access(nest, target, index);
    if (changes_nothing(nest)) return result_;
    const Overlaps overlaps(nest, expression_.mutable_reads(), target);
    flatten(nest);
    settle_steps(guards_, nest);
    const Type type = root_.operand(0).type().with_flag(GRAFT_TYPE_MUTABLE, false);
    overlaps.emit_write(values_, std::move(nest), is_small(type) ? size_in_bytes(type) : 0);
    return result_;
  }

  Values& values_;
  Code& code_;
  Guards& guards_;
  std::unordered_map<Node, Value> inputs_;
  Expression expression_;
  /// Without the root.
  Nodes members_;
  bool only_checks_;
  Node root_;
  Value result_;
};

/// Fills the guards' exit with a launch, and joins its result with that of the inline code.
Value join_with_kernel(Values& values, Block exit, Node step, const std::vector<Value>& operands, Value result) {
  Code& code = values.code();
  const bool in_register = result.form == Form::Scalar || result.form == Form::Object;
  const Ssa joined = in_register ? code.variable(result.word.type()) : Ssa();
  Block next = code.new_block();
  if (in_register) code.store(result.word, joined);
  code.jump(next);
  code.move_to(exit);
  const Value launched = values.launch(step, operands);
  if (in_register) code.store(launched.word, joined);
  if (result.form == Form::Elements) values.unbox(launched, result.word);
  if (result.form == Form::Nothing) values.release(launched);
  code.jump(next);
  code.move_to(next);
  if (in_register) result.word = code.load(result.word.type(), joined);
  return result;
}

Value launch_region(Values& values, Node step, const std::vector<Value>& operands) {
  // A small result must not be a snapshot, which a QuietLoop would not notice.
  const Value launched = values.launch(step, operands);
  const bool is_view = step.is(ops::fused, ops::load);
  return is_view && is_small(step.type()) ? values.convert(launched, step.type()) : launched;
}

}  // namespace

bool pays_inline(Node step, bool hot) {
  if (step.is(ops::fused)) return true;
  if (!hot || step.operands().empty() || (step.op().has(GRAFT_OP_STRUCTURAL) && !step.is(ops::load))) return false;
  if (step.is(ops::read_element, ops::write_element) || is_unused_view(step)) return true;
  const Type first = step.operand(0).type();
  if (step.is(ops::matmul) && first.rank() == 1 && step.type().rank() == 0) return true;
  const Type result = step.is(ops::write) ? first : step.type();
  if (!result.is_numeric() || count_or_huge(result) > k_most_inline_elements) return false;
  // A view that is not copied costs less than that.
  if (step.op().has(GRAFT_OP_VIEW) || step.is(ops::load)) return is_small(result);
  if (step.is(ops::matmul))
    return is_fixed(first.dim(-1)) &&
           first.dim(-1) <= fusion::k_most_products / std::max<int64_t>(count_or_huge(result), 1);
  return !(step.is(ops::reduce, ops::arg_reduce)) || count_or_huge(first) <= k_most_inline_elements;
}

Value emit_region(Values& values, Node step, const std::vector<Value>& operands) {
  Code& code = values.code();
  Guards guards(code);
  Value result;
  try {
    result = Region(values, guards, step, operands).emit();
  } catch (const NotInline&) {
    if (guards.exit() != nullptr) {
      code.jump(guards.exit());
      code.move_to(guards.exit());
    }
    return launch_region(values, step, operands);
  }
  if (guards.exit() == nullptr) return result;
  if (!guards.exit_fails()) return join_with_kernel(values, guards.exit(), step, operands, result);
  Block next = code.here();
  code.move_to(guards.exit());
  values.launch_to_fail(step, operands);
  code.move_to(next);
  return result;
}

}  // namespace graft::native
