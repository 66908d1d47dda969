// For `for i in range(n): b[i] = a[i] + 1` the checked kernel is, in short:
//
//   void run(const double* x0, double* x1, long* outcome, Arguments arguments) {
//     long v2; double v3, v4;                       // one variable for each value of the nest
//     v2 = first + thread;
//     b2: { long k = v2; if (k < 0) k += size; if (k >= size) goto fail; v3 = x0[k]; } ...
//     return;
//     fail: outcome[0] = 1;
//   }
#include "nest_source.hpp"

#include <graft/ops/numpy.hpp>

#include "formula.hpp"

namespace graft::gpu {
namespace {

using loops::NestBlock;
using loops::NestValue;

std::string name_of(size_t value) { return text('v', value); }

/// The condition under which the arithmetic on the longs `a` and `b` leaves 64 bits.
const char* overflow_of(std::string_view operation) {
  if (operation == ops::add) return "b > 0 ? a > LONG_MAX - b : a < LONG_MIN - b";
  if (operation == ops::subtract) return "b < 0 ? a > LONG_MAX + b : a < LONG_MIN + b";
  if (operation == ops::multiply) return "mul_hi(a, b) != (long)((ulong)a * (ulong)b) >> 63";
  if (operation == ops::floor_divide) return "a == LONG_MIN && b == -1";
  return "a != 0 && ((ulong)b > 62 || (long)((ulong)a << b) >> b != a)";
}

class NestWriter {
 public:
  NestWriter(const Dialect& dialect, const loops::Analysis& analysis, const NestPlan& plan, NestKernel kind)
      : dialect_(dialect), nest_(analysis.nest), tail_(analysis.tail), plan_(plan), kind_(kind) {}

  std::string run() {
    write_opening();
    for (const size_t value : nest_.blocks[0].steps) write_value(value);
    kind_ == NestKernel::Tails ? write_tails() : write_turn();
    add("  return;\n", checks() ? "fail:\n  outcome[0] = 1;\n}\n" : "}\n");
    return std::move(code_);
  }

 private:
  template <class... Parts>
  void add(const Parts&... parts) {
    code_ += text(parts...);
  }

  bool checks() const { return kind_ != NestKernel::Plain; }
  DType dtype_of(size_t value) const { return nest_.values[value].type.dtype(); }

  void fail_if(const std::string& condition) {
    if (checks()) add("  if (", condition, ") goto fail;\n");
  }

  // The opening

  std::string next_word() { return text("arguments.words[", word_count_++, ']'); }

  /// All variables come first, since C++ allows no jump past a declaration.
  void write_opening() {
    for (size_t value = 0; value < nest_.values.size(); ++value) {
      const Type type = nest_.values[value].type;
      if (type.is_scalar()) add("  ", variable_type(type.dtype()), ' ', name_of(value), " = 0;\n");
      if (nest_.values[value].role == Role::Scratch) declare_private(value, type);
    }
    for (const size_t value : plan_.words) {
      const Node node = nest_.values[value].node;
      const std::string word = next_word();
      const bool is_constant = nest_.values[value].role == Role::Input && node.is_constant();
      const std::string bits =
          is_constant ? text("(long)", static_cast<uint64_t>(plan_.values[value].constant.as.integer), "UL") : word;
      add("  ", name_of(value), " = ", from_bits(dtype_of(value), bits), ";\n");
    }
    std::string pointers;
    for (const PlannedTensor& tensor : plan_.tensors) {
      pointers += text(dialect_.global, tensor.is_written ? "" : "const ", storage_type(tensor.dtype), "* ",
                       dialect_.unaliased, " x", tensor.value, ", ");
      add("  x", tensor.value, " += ", next_word(), ";\n");
      for (const char* part : {"size", "stride"}) {
        for (size_t axis = 0; axis < nest_.values[tensor.value].type.rank(); ++axis)
          add("  const long ", part, tensor.value, '_', axis, " = ", next_word(), ";\n");
      }
    }
    if (checks()) pointers += text(dialect_.global, "volatile long* outcome, ");
    if (tail_) pointers += text(dialect_.global, "long* ", dialect_.unaliased, " logged, ");
    code_ =
        text(dialect_.prelude, "typedef struct {\n  struct { long first, turns; } spread[", plan_.spread_count,
             "];\n  long first_in_log, log_length, words[", word_count_ + 1, "];\n} Arguments;\n", dialect_.kernel,
             " run(", pointers, "const Arguments arguments) {\n  uint rest = (uint)", dialect_.group,
             " * GROUP_SIZE + ", dialect_.thread, ";\n  long turn = 0, fuel = ", k_most_turns_of_thread, ";\n", code_);
    if (checks()) add("  if (outcome[0] != 0) return;\n");
  }

  void declare_private(size_t value, Type type) {
    add("  ", storage_type(type.dtype()), " x", value, '[', type.element_count().value_or(0) + 1, "];\n");
    const Extents strides = row_major_strides(type.dims());
    for (size_t axis = 0; axis < type.rank(); ++axis) {
      add("  const long size", value, '_', axis, " = ", type.dims()[axis], ", stride", value, '_', axis, " = ",
          strides[axis], ";\n");
    }
  }

  // Values

  void write_value(size_t index) {
    if (is_from_host(nest_, index)) return;
    const NestValue& value = nest_.values[index];
    const std::string first = value.operands.empty() ? "" : name_of(value.operands[0]);
    const auto set = [&](const std::string& expression) { add("  ", name_of(index), " = ", expression, ";\n"); };
    const bool takes_scalar = !value.operands.empty() && nest_.values[value.operands[0]].type.is_scalar();
    switch (value.role) {
      case Role::Last: return takes_scalar ? set(first) : void();
      case Role::Tag: return set(text(tag_of(value.subject), 'L'));
      case Role::Payload: return takes_scalar ? set(to_bits(dtype_of(value.operands[0]), first)) : void();
      case Role::Narrow: return set(from_bits(value.type.dtype(), first));
      case Role::Which: return set(position_among(plan_.values[index].numbers, first));
      case Role::Check: return write_check(value);
      case Role::Scalar: return write_arithmetic(index);
      case Role::Fill: return write_fill(value);
      default: return is_on_element(value) ? write_access(index) : void();
    }
  }

  static std::string position_among(const std::vector<int64_t>& tags, const std::string& tag) {
    std::string choice;
    for (size_t i = 1; i < tags.size(); ++i) choice += text(tag, " == ", tags[i], "L ? ", i, " : ");
    return choice + '0';
  }

  void write_check(const NestValue& check) {
    if (!check.node.is(ops::check_overflow)) return fail_if(name_of(check.operands.back()) + " == 0");
    if (!checks()) return;
    add("  { const long a = ", name_of(check.operands[0]), ", b = ", name_of(check.operands[1]), ";");
    fail_if(overflow_of(ops::check_overflow.operation(check.node)));
    add("  }\n");
  }

  void write_arithmetic(size_t index) {
    const NestValue& value = nest_.values[index];
    std::vector<Formula::Value> operands;
    for (const size_t operand : value.operands) operands.push_back({name_of(operand), dtype_of(operand)});
    // Only the host can give a NaN its identity.
    const bool makes_nan = value.node.is(ops::new_nan);
    if (makes_nan) fail_if(text(operands[0].name, " != ", operands[0].name));
    add(Formula::assignment({name_of(index), dtype_of(index)}, makes_nan ? ops::cast : value.node.op().name(),
                            operands));
  }

  std::string stored(size_t value) const {
    return dtype_of(value) == DType::F16 ? text("narrow_float(", name_of(value), ')') : name_of(value);
  }

  void write_fill(const NestValue& fill) {
    const size_t target = fill.operands[0], source = fill.operands[1];
    const Type type = nest_.values[target].type;
    std::string element = text('x', source, "[0");
    for (size_t axis = 0; axis < type.rank(); ++axis)
      element += text(" + k / stride", target, '_', axis, " % size", target, '_', axis, " * stride", source, '_', axis);
    add("  for (int k = 0; k < ", type.element_count().value_or(0), "; ++k) x", target,
        "[k] = ", nest_.values[source].type.is_scalar() ? stored(source) : element + ']', ";\n");
  }

  void write_access(size_t index) {
    const NestValue& access = nest_.values[index];
    const size_t tensor = access.operands[0];
    const Vertices indices = indices_of(access);
    add("  { long offset = 0, k;\n");
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      const std::string size = text("size", tensor, '_', axis);
      const auto planned = std::ranges::find_if(plan_.indices, [&](const PlannedIndex& each) {
        return each.tensor == tensor && each.value == indices[axis];
      });
      add("  k = ", name_of(indices[axis]), ";\n",
          checks() && planned->may_wrap ? text("  if (k < 0) k += ", size, ";\n") : "");
      fail_if(text("(ulong)k >= (ulong)", size));
      add("  offset += k * stride", tensor, '_', axis, ";\n");
    }
    const std::string element = text('x', tensor, "[offset]");
    if (access.role == Role::Write) add("  ", element, " = ", stored(access.operands.back()), ";\n");
    if (access.role == Role::Read) add("  ", name_of(index), " = ", loaded(dtype_of(index), element), ";\n");
    add("  }\n");
  }

  // Blocks

  bool is_spread(size_t loop) const { return loop < plan_.spread_count; }

  /// The joins of a block take their values all at once. A spread counter keeps its thread's.
  void write_joins(size_t from, size_t to) {
    const NestBlock& block = nest_.blocks[to];
    const auto edge = static_cast<size_t>(std::ranges::find(block.predecessors, from) - block.predecessors.begin());
    std::string stores;
    for (const size_t join : block.joins) {
      if (is_spread(block.loop) && nest_.loops[block.loop].counter.value().value == join) continue;
      add(" const ", variable_type(dtype_of(join)), " next", join, " = ", name_of(nest_.values[join].operands[edge]),
          ';');
      stores += text(' ', name_of(join), " = next", join, ';');
    }
    add(stores);
  }

  void write_jump(size_t from, size_t to) {
    if (to == loops::k_finish || (to == loops::k_hand_over && !checks())) return add(" return;\n");
    if (to == loops::k_hand_over) return add(" goto fail;\n");
    add(" {");
    write_joins(from, to);
    add(" goto b", to, "; }\n");
  }

  void write_ending(size_t index) {
    const NestBlock& block = nest_.blocks[index];
    const loops::NestLoop& loop = nest_.loops[block.loop];
    if (is_spread(block.loop) && index == loop.header) return write_jump(index, block.successors[1]);
    if (is_spread(block.loop) && index == loop.latch)
      return write_jump(loop.header, nest_.blocks[loop.header].successors[0]);
    if (index == loop.latch) fail_if("--fuel < 0");
    for (size_t choice = 1; choice < block.successors.size(); ++choice) {
      add("  if (", name_of(block.condition), " == ", choice, ')');
      write_jump(index, block.successors[choice]);
    }
    write_jump(index, block.successors.at(0));
  }

  /// With the values that belong to this kernel.
  void write_block(size_t index) {
    add('b', index, ":;\n");
    if (plan_.blocks[index].gives_up) return add(checks() ? "  goto fail;\n" : "  return;\n");
    for (const size_t value : nest_.blocks[index].steps) {
      if (tail_.has(value) == (kind_ == NestKernel::Tails) && std::ranges::count(tail_.lasts, value) == 0)
        write_value(value);
    }
  }

  std::string log_entry(size_t input) const {
    return text("logged[", input, " * arguments.log_length + arguments.first_in_log + turn]");
  }

  void write_turn() {
    Vertices order{plan_.fastest};
    for (size_t loop = plan_.spread_count; loop-- > 0;) {
      if (loop != plan_.fastest) order.push_back(loop);
    }
    for (const size_t loop : order) {
      const std::string spread = text("arguments.spread[", loop, ']');
      const loops::NestCounter counter = nest_.loops[loop].counter.value();
      add(loop == order.back()
              ? text("  if (rest >= ", spread, ".turns) return;\n  turn = rest;\n")
              : text("  turn = rest % (uint)", spread, ".turns;\n  rest /= (uint)", spread, ".turns;\n"),
          "  ", name_of(counter.value), " = ", spread, ".first + turn * ", counter.step, "L;\n");
    }
    for (size_t block = nest_.loops[0].header; block < nest_.blocks.size() && block <= tail_.block; ++block) {
      write_block(block);
      if (block != tail_.block) write_ending(block);
    }
    for (const size_t last : tail_.lasts) write_value(last);
    for (size_t i = 0; i < tail_.inputs.size(); ++i)
      add("  ", log_entry(i), " = ", to_bits(dtype_of(tail_.inputs[i]), name_of(tail_.inputs[i])), ";\n");
  }

  void write_tails() {
    const loops::NestLoop& root = nest_.loops[0];
    add("  if (rest != 0) return;\n  {");
    write_joins(root.preheader(), root.header);
    add(" }\n  for (; turn < arguments.log_length; ++turn) {\n");
    for (size_t i = 0; i < tail_.inputs.size(); ++i)
      add("  ", name_of(tail_.inputs[i]), " = ", from_bits(dtype_of(tail_.inputs[i]), log_entry(i)), ";\n");
    for (size_t block = tail_.block; block <= root.latch; ++block) {
      write_block(block);
      if (block != root.latch) write_ending(block);
    }
    write_joins(root.latch, root.header);
    add("\n  }\n");
    size_t position = 0;
    for (const NestPlan::Variable& variable : plan_.variables) {
      for (const size_t join : variable.joins)
        add("  outcome[", ++position, "] = ", to_bits(dtype_of(join), name_of(join)), ";\n");
    }
  }

  const Dialect& dialect_;
  const loops::Nest& nest_;
  const loops::Tail& tail_;
  const NestPlan& plan_;
  NestKernel kind_;
  std::string code_;
  size_t word_count_ = 0;
};

}  // namespace

std::string write_nest(const Dialect& dialect, const loops::Analysis& analysis, const NestPlan& plan, NestKernel kind) {
  return NestWriter(dialect, analysis, plan, kind).run();
}

}  // namespace graft::gpu
