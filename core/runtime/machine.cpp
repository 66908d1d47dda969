// Runs loaded code. All frames live on the instance's own stack, so the depth of recursion is not the thread's.
//
//   | arguments in transit | link | registers | pushed values | link | registers | pushed values ...
#include "core/runtime/code.hpp"
#include "core/runtime/executor.hpp"

namespace graft::host {
namespace {

/// Where a call returns to. It takes the place of one value on the stack.
struct Link {
  uint32_t step;  // the call, or k_outside
  uint32_t unused;
  size_t base;
};

constexpr uint32_t k_outside = UINT32_MAX;

class Run {
 public:
  Run(const Code& code, Context& context) : code_(code), context_(context), stack_(context.stack) {}

  GraftStatus call(const Routine& routine, const GraftValue* arguments, GraftValue& result) {
    top_ = code_.most_operands;
    reserve(top_ + 1 + routine.register_count, {});
    stack_[top_++] = std::bit_cast<GraftValue>(Link{k_outside, 0, 0});
    move_to_frame(top_);
    top_ += routine.register_count;
    std::copy_n(arguments, routine.parameter_count, registers_);
    return execute(&code_.steps[routine.first_step], result);
  }

 private:
  const GraftValue& read(Operand operand) const {
    return (operand & k_constant) != 0 ? code_.constants[operand & ~k_constant] : registers_[operand];
  }

  std::span<const Operand> operands(const Step& step) const {
    return {code_.operands.data() + step.first_operand, step.operand_count};
  }

  const GraftValue& first(const Step& step) const { return read(code_.operands[step.first_operand]); }

  GraftValue* gather(const Step& step, GraftValue* out) const {
    GraftValue* next = out;
    for (const Operand operand : operands(step)) *next++ = read(operand);
    return out;
  }

  void move_to_frame(size_t base) {
    base_ = base;
    registers_ = stack_.data() + base;
  }

  void reserve(size_t size, GraftLocation location) {
    if (size <= stack_.size()) return;
    const size_t limit = context_.stack_limit / sizeof(GraftValue);
    if (size > limit)
      throw Error(ErrorKind::Raised, "RecursionError", "maximum recursion depth exceeded", {}, location);
    stack_.resize(std::min(2 * size, limit));
    move_to_frame(base_);
  }

  bool is_interrupted() const { return __atomic_load_n(&context_.interrupted, __ATOMIC_RELAXED) != 0; }

  const Step* jump(const Step& step) const {
    if (step.opcode == Opcode::Goto) return &code_.steps[step.target];
    const auto index = static_cast<uint64_t>(read_integer(static_cast<DType>(first(step).dtype), &first(step).as));
    if (index >= code_.tables[step.target]) {
      throw Error(ErrorKind::Raised, "IndexError", "switch index out of range", {}, step.location);
    }
    return &code_.steps[code_.tables[step.target + 1 + index]];
  }

  const Step* enter(const Step& step) {
    GraftValue callee = *gather(step, stack_.data());
    const std::span<GraftValue> bound = elements_of(callee);
    const Routine& routine = code_.routines[static_cast<size_t>(bound[0].as.integer)];
    const size_t base = step.opcode == Opcode::TailCall ? base_ : top_ + 1;
    reserve(base + routine.register_count, step.location);
    if (step.opcode == Opcode::Call) {
      stack_[top_] = std::bit_cast<GraftValue>(Link{static_cast<uint32_t>(&step - code_.steps.data()), 0, base_});
    }
    move_to_frame(base);
    top_ = base + routine.register_count;
    std::copy_n(stack_.data() + 1, step.operand_count - 1,
                std::transform(bound.begin() + 1, bound.end(), registers_, retain));
    context_.heap().release(callee);
    return &code_.steps[routine.first_step];
  }

  /// Null once the outermost function has returned.
  const Step* leave(GraftValue value, GraftValue& result) {
    top_ = base_ - 1;
    const auto link = std::bit_cast<Link>(stack_[top_]);
    if (link.step == k_outside) {
      result = value;
      return nullptr;
    }
    move_to_frame(link.base);
    registers_[code_.steps[link.step].target] = value;
    return &code_.steps[link.step] + 1;
  }

  void release(const Step& step) const {
    for (const Operand operand : operands(step)) {
      GraftValue value = read(operand);
      context_.heap().release(value);
    }
  }

  /// At least as much as a small frame, so that endless recursion reaches the limit about as soon as in a graph.
  static size_t pushed_size(const Step& step) { return std::max<size_t>(step.operand_count, 8); }

  void push(const Step& step) {
    reserve(top_ + pushed_size(step), step.location);
    gather(step, stack_.data() + top_);
    top_ += pushed_size(step);
  }

  void pop(const Step& step) {
    top_ -= pushed_size(step);
    const GraftValue* saved = stack_.data() + top_;
    for (const Operand operand : operands(step)) registers_[operand] = *saved++;
  }

  GraftStatus execute(const Step* next, GraftValue& result) {
    while (next != nullptr) {
      const Step& step = *next++;
      switch (step.opcode) {
        case Opcode::Launch:
          if (context_.launch(*step.site, gather(step, stack_.data()), registers_[step.target]) != GRAFT_OK)
            return GRAFT_FAILED;
          break;
        case Opcode::Move: registers_[step.target] = first(step); continue;
        case Opcode::Share: registers_[step.target] = retain(first(step)); continue;
        case Opcode::Release: release(step); continue;
        case Opcode::Push: push(step); continue;
        case Opcode::Pop: pop(step); continue;
        case Opcode::Return: next = leave(first(step), result); continue;
        case Opcode::Goto:
        case Opcode::Switch: next = jump(step); break;
        case Opcode::Call:
        case Opcode::TailCall: next = enter(step); break;
      }
      if (is_interrupted() && context_.poll(step.location) != GRAFT_OK) return GRAFT_FAILED;
    }
    return GRAFT_OK;
  }

  const Code& code_;
  Context& context_;
  std::vector<GraftValue>& stack_;
  GraftValue* registers_ = nullptr;
  size_t base_ = 0;
  size_t top_ = 0;
};

class Machine : public Executor {
 public:
  explicit Machine(Code code) : code_(std::move(code)) {}

  GraftStatus call(Context& context, Function function, GraftValue* arguments, GraftValue& result) const override {
    try {
      return Run(code_, context).call(code_.routines[function.id()], arguments, result);
    } catch (...) {
      return context.fail(current_error());
    }
  }

 private:
  Code code_;
};

}  // namespace

std::unique_ptr<Executor> make_machine(Module module, Linker& linker, std::optional<uint64_t> random_order) {
  return std::make_unique<Machine>(load_code(module, linker, random_order));
}

}  // namespace graft::host
