// A generated function takes the frame, the parts of its arguments, and an address for each small tensor in its result.
// It returns whether it succeeded, together with the other parts of the result.
#include "functions.hpp"

#include <graft/lattice.hpp>
#include <unordered_set>

#include "counted.hpp"
#include "facts.hpp"
#include "memory.hpp"
#include "region.hpp"
#include "speculation.hpp"
#include "steps.hpp"

namespace graft::native {
namespace {

struct Callee {
  LLVMValueRef function;
  bool recursive;
  /// A copy that LLVM inlines where the function calls itself, or null.
  LLVMValueRef inner_level = nullptr;
};

using Callees = std::unordered_map<Function, Callee>;
using Size = std::optional<size_t>;

LLVMTypeRef result_type_of(LLVMValueRef function) { return LLVMGetReturnType(LLVMGlobalGetValueType(function)); }

LLVMValueRef declare(Code& code, Function function) {
  std::vector<LLVMTypeRef> parameters{code.pointer()};
  std::vector<LLVMTypeRef> results{code.bits(1)};
  for (const Node parameter : function.parameters()) {
    Value value = blank(parameter.type());
    for_each_part(code, value, [&](Ssa&, LLVMTypeRef type, Size) { parameters.push_back(type); });
  }
  Value result = blank(function.result_type());
  for_each_part(code, result,
                [&](Ssa&, LLVMTypeRef type, Size size) { (size ? parameters : results).push_back(type); });
  LLVMTypeRef all = LLVMStructTypeInContext(code.context(), results.data(), static_cast<unsigned>(results.size()), 0);
  LLVMValueRef declared = code.declare("", all, std::move(parameters));
  LLVMSetLinkage(declared, LLVMInternalLinkage);
  LLVMSetFunctionCallConv(declared, LLVMFastCallConv);
  return declared;
}

/// Takes over the arguments.
Value emit_call(Values& values, LLVMValueRef callee, Function function, const std::vector<Value>& arguments) {
  Code& code = values.code();
  Ssas parts{values.frame()};
  for (size_t i = 0; i < arguments.size(); ++i) {
    Value argument = values.convert(arguments[i], function.parameter(i).type());
    argument.header.clear();
    for_each_part(code, argument, [&](Ssa& part, LLVMTypeRef, Size) { parts.push_back(part); });
  }
  Value result = blank(function.result_type());
  for_each_part(code, result, [&](Ssa& part, LLVMTypeRef, Size size) {
    if (size) parts.push_back(part = code.stack_memory(*size));
  });
  const Ssa returned = code.call(callee, parts);
  unsigned field = 0;
  const auto next_field = [&] { return code.wrap(LLVMBuildExtractValue(code.builder(), returned.raw(), field++, "")); };
  code.require(next_field(), values.failure());
  for_each_part(code, result, [&](Ssa& part, LLVMTypeRef, Size size) { part = size ? part : next_field(); });
  return result;
}

/// Returns the block that leaves the present function with a zero.
Block make_failure(Code& code) {
  Block start = code.here();
  Block failure = code.new_block();
  code.move_to(failure);
  LLVMBuildRet(code.builder(), LLVMConstNull(result_type_of(LLVMGetBasicBlockParent(start))));
  code.move_to(start);
  return failure;
}

/// Whether its elements are read or written in a way that is slowed by reading the tensor's header each time.
bool is_indexed(Node node) {
  if (!node.type().is_tensor()) return false;
  const Nodes users = node.users();
  return std::any_of(users.begin(), users.end(), touches_elements);
}

/// A short function that calls itself spends much of its time on the calls, so each does two levels of the recursion.
bool pays_two_levels(Function function) {
  constexpr size_t k_most_steps = 80;
  constexpr int k_most_calls = 3;
  const Nodes steps = function.body();
  const auto calls = std::ranges::count_if(
      steps, [&](Node step) { return step.is("call") && step.operand(0).type().function() == function; });
  const auto needs_stack = [](Node step) { return step.is("fused") || contains(step.type(), is_small); };
  return calls > 0 && calls <= k_most_calls && steps.size() <= k_most_steps && std::ranges::none_of(steps, needs_stack);
}

/// The first one that has a place in the source, or else any.
Node first_step(const Routine& routine) {
  Node found;
  for (const BasicBlock& block : routine.blocks) {
    for (const Node step : block.steps) {
      if ((found = step).location()) return found;
    }
  }
  return found;
}

class FunctionEmitter {
 public:
  FunctionEmitter(Unit& unit, const Callees& callees, const Routine& routine, const Ssas& parameters)
      : code_(unit.code), callees_(callees), routine_(routine), values_(unit, parameters[0], make_failure(code_)) {
    make_variables();
    auto next = parameters.begin() + 1;
    for (const Node parameter : routine.function.parameters()) {
      Value value = blank(parameter.type());
      for_each_part(code_, value, [&](Ssa& part, LLVMTypeRef, Size) { part = *next++; });
      define(parameter, value);
    }
    result_addresses_.assign(next, parameters.end());
  }

  void emit() {
    while (labels_.size() < routine_.blocks.size()) labels_.push_back(code_.new_block());
    const std::vector<QuietLoop> loops = find_quiet_loops(routine_);
    std::vector<const QuietLoop*> loop_of(labels_.size());
    for (const QuietLoop& loop : loops) {
      for (const size_t member : loop.blocks) loop_of[member] = &loop;
    }
    values_.reach(first_step(routine_));
    // Calls that branch out can take as long as a loop.
    if (routine_.recursive && !is_inner_level_) values_.poll();
    code_.jump(labels_[0]);
    for (current_ = 0; current_ < labels_.size(); ++current_) {
      code_.move_to(labels_[current_]);
      marked_line_ = 0;
      loop_ = loop_of[current_];
      if (loop_ != nullptr && loop_->blocks.front() == current_) enter_loop();
      emit_block();
    }
  }

 private:
  const BasicBlock& block() const { return routine_.blocks[current_]; }

  void emit_block() {
    for (const Node step : block().steps) emit(step);
    if (!code_.ended()) block().successors.empty() ? code_.jump(values_.failure()) : jump(block().successors[0]);
  }

  void make_variables() {
    const auto add = [&](Node node) {
      if (!variables_.contains(node)) variables_.emplace(node, Variable(values_, node.type(), is_indexed(node)));
    };
    for (const Node step : routine_.function.body()) {
      if (step.is("slot")) add(step);
      if (step.is("assign")) add(step.operand(0));
    }
    for (const BasicBlock& each : routine_.blocks) {
      for (const Node step : each.steps) {
        if (each.hot && pays_inline(step, true)) read_in_loops_.insert(step.operands().begin(), step.operands().end());
      }
    }
  }

  void define(Node node, Value value) {
    if (const auto variable = variables_.find(node); variable != variables_.end()) {
      return variable->second.write(values_, value);
    }
    value = values_.narrow(value, node.type());
    // On the stack, it is dense whatever view it was, and needs no guards.
    if (value.form == Form::Object && is_small(node.type()) && !block().hot && read_in_loops_.contains(node)) {
      value = values_.convert(value, node.type());
    }
    if (value.form == Form::Object && is_indexed(node)) value.header = values_.read_header(value);
    if (node.is("array") && !value.header.empty()) {
      const auto rank = static_cast<std::ptrdiff_t>(node.type().rank());
      const Ssas strides = dense_strides(code_, {value.header.end() - 2 * rank, value.header.end() - rank});
      std::copy(strides.begin(), strides.end(), value.header.end() - rank);
    }
    results_[node] = std::move(value);
  }

  Value value_of(Node node) {
    if (node.is_constant()) return values_.constant(node);
    if (const auto variable = variables_.find(node); variable != variables_.end())
      return variable->second.read(values_);
    const auto result = results_.find(node);
    if (result == results_.end()) internal_error("a step is used where it may not have run");
    return result->second;
  }

  Value operand_value(Node node) {
    Value value = value_of(node);
    value.natural = naturals_.contains(node) || (node.type().dtype() == DType::I64 && node.type().integer() >= 0);
    return value;
  }

  std::vector<Value> values_of(Range<Node> nodes) {
    std::vector<Value> all;
    for (const Node node : nodes) all.push_back(operand_value(node));
    return all;
  }

  /// Does once what each access to an element would do, and starts the block to which the loop returns.
  void enter_loop() {
    std::unordered_map<Node, Value>& steady = steady_[loop_];
    for (const Node tensor : loop_->steady) {
      Value value = value_of(tensor);
      if (loop_->written.contains(tensor)) {
        values_.begin_write(value);
        value.writable = tensor.is("array") ? code_.boolean(true) : values_.is_writable(value);
      }
      if (value.form == Form::Object) steady.emplace(tensor, std::move(value));
    }
    for (const Node tensor : loop_->steady) {
      if (!steady.contains(tensor)) continue;
      Value& value = steady.at(tensor);
      value.header = values_.read_header(value);
      value.first_element = values_.first_element(value, value.header);
    }
    const auto counted = values_.unit().compact || values_.unit().profile ? std::nullopt : as_counted(routine_, *loop_);
    if (counted) emit_proved_copy(*counted);
    code_.jump(labels_[current_] = code_.new_block());
    code_.move_to(labels_[current_]);
  }

  /// Goes on where the proof does not hold.
  void emit_proved_copy(const CountedLoop& counted) {
    const std::function<Value(Node)> outside = [&](Node node) {
      const auto found = steady_[loop_].find(node);
      return found != steady_[loop_].end() ? found->second : value_of(node);
    };
    const Proof proof(values_, counted, outside);
    const std::vector<Block> usual_labels = labels_;
    for (const size_t member : loop_->blocks) labels_[member] = code_.new_block();
    Block unproved = code_.new_block();
    code_.branch(proof.holds(), labels_[current_], unproved);
    proof_ = &proof;
    for (const size_t member : loop_->blocks) {
      code_.move_to(labels_[current_ = member]);
      emit_block();
    }
    proof_ = nullptr;
    current_ = loop_->blocks.front();
    labels_ = usual_labels;
    code_.move_to(unproved);
  }

  std::vector<Value> operands_of(Node step) {
    std::vector<Value> operands = values_of(step.operands());
    for (size_t i = 0; loop_ != nullptr && touches_elements(step) && i < operands.size(); ++i) {
      if (const auto found = steady_[loop_].find(step.operand(i)); found != steady_[loop_].end())
        operands[i] = found->second;
    }
    return operands;
  }

  void emit(Node step) {
    if (step.location()) values_.reach(step);
    if (step.is("slot") || step.is("label_goto")) return;
    if (step.is("assign")) return define(step.operand(0), value_of(step.operand(1)));
    if (step.is("label_switch")) return branch(step);
    if (step.is("return")) return leave(value_of(step.operand(0)));
    if (step.is("call")) return define(step, call(step));
    if (step.is("check_overflow") && counts_.contains(step)) return define(step, value_of(step.operand(0)));
    if (proof_ != nullptr && proof_->covers(step)) return define(step, proof_->emit(step, operands_of(step)));
    if (values_.unit().profile) mark(step);
    define(step, emit_step(values_, step, operands_of(step), block().hot));
  }

  /// Scalar arithmetic is timed by the line, since reading the clock takes longer than it does.
  void mark(Node step) {
    if (step.op().has(GRAFT_OP_STRUCTURAL) || !step.location()) return;
    const bool on_scalars = step.type().is_scalar() && !step.is("fused");
    if (on_scalars && step.location().line() == marked_line_) return;
    marked_line_ = on_scalars ? step.location().line() : 0;
    values_.support("graft_mark", code_.nothing(), {link_to(step)});
  }

  Ssa link_to(Node step) { return code_.integer(static_cast<int64_t>(values_.unit().link(step))); }

  // Calls

  Value call(Node step) {
    const Function function = step.operand(0).type().function();
    const Callee& callee = callees_.at(function);
    const bool is_inlined = function == routine_.function && callee.inner_level != nullptr && !is_inner_level_;
    if (callee.recursive && !is_inlined) {
      const Ssa top = code_.call("llvm.stacksave.p0", code_.pointer(), {});
      const Ssa floor = code_.load(code_.pointer(), values_.frame(), offsetof(Frame, stack_floor));
      code_.when(below(top, floor), Odds::Unlikely, [&] {
        values_.support("graft_exceed_stack", code_.nothing(), {link_to(step)});
        code_.jump(values_.failure());
      });
    }
    marked_line_ = 0;
    return emit_call(values_, is_inlined ? callee.inner_level : callee.function, function,
                     values_of(step.operands().drop(1)));
  }

  void leave(const Value& value) {
    Value result = values_.convert(value, routine_.function.result_type());
    result.header.clear();
    LLVMValueRef returned = LLVMGetPoison(result_type_of(callees_.at(routine_.function).function));
    unsigned field = 0;
    const auto add = [&](Ssa part) {
      returned = LLVMBuildInsertValue(code_.builder(), returned, part.raw(), field++, "");
    };
    add(code_.boolean(true));
    auto address = result_addresses_.begin();
    for_each_part(code_, result,
                  [&](Ssa& part, LLVMTypeRef, Size size) { size ? code_.copy(*address++, part, *size) : add(part); });
    LLVMBuildRet(code_.builder(), returned);
  }

  // Jumps

  /// In reverse postorder, every loop has an edge that leads back.
  void jump(size_t target) {
    if (target <= current_ && (proof_ == nullptr || target != loop_->blocks.front())) values_.poll();
    code_.jump(labels_[target]);
  }

  void branch(Node step) {
    const std::vector<size_t>& targets = block().successors;
    const Value index = value_of(step.operand(0));
    if (std::any_of(targets.begin(), targets.end(), [&](size_t target) { return target <= current_; })) values_.poll();
    if (targets.size() == 2 && index.type.dtype() == DType::Bool) {
      const Ssa condition = values_.scalar(index);
      if (const auto sides = find_short_branch(routine_, block())) run_both_sides(condition, *sides);
      return code_.branch(condition, labels_[targets[1]], labels_[targets[0]]);
    }
    const Ssa position = values_.integer(index);
    Block outside = code_.new_block();
    LLVMValueRef table =
        LLVMBuildSwitch(code_.builder(), position.raw(), outside, static_cast<unsigned>(targets.size()));
    for (size_t i = 0; i < targets.size(); ++i) {
      LLVMAddCase(table, code_.integer(static_cast<int64_t>(i)).raw(), labels_[targets[i]]);
    }
    code_.move_to(outside);
    values_.support("graft_miss_labels", code_.nothing(), {link_to(step)});
    code_.jump(values_.failure());
  }

  void run_both_sides(Ssa condition, const ShortBranch& branch) {
    Block carefully = code_.new_block();
    for (const auto& [variable, value] :
         speculate(branch, condition, [&](Node n) { return operand_value(n); }, carefully)) {
      define(variable, value);
    }
    jump(branch.join);
    code_.move_to(carefully);
  }

  Code& code_;
  const Callees& callees_;
  const Routine& routine_;
  Values values_;
  bool is_inner_level_ = LLVMGetBasicBlockParent(code_.here()) == callees_.at(routine_.function).inner_level;
  Ssas result_addresses_;
  std::vector<Block> labels_;
  size_t current_ = 0;
  uint32_t marked_line_ = 0;
  std::unordered_map<Node, Variable> variables_;
  std::unordered_map<Node, Value> results_;
  std::unordered_set<Node> read_in_loops_;
  std::unordered_set<Node> counts_ = find_counts(routine_);
  std::unordered_set<Node> naturals_ = find_naturals(routine_, counts_);
  /// The one that holds the current block, or null.
  const QuietLoop* loop_ = nullptr;
  /// Set while the copy of that loop without checks is generated.
  const Proof* proof_ = nullptr;
  std::unordered_map<const QuietLoop*, std::unordered_map<Node, Value>> steady_;
};

/// An EntryPoint.
void emit_entry(Unit& unit, const Routine& routine, LLVMValueRef callee) {
  Code& code = unit.code;
  const std::vector<LLVMTypeRef> pointers(3, code.pointer());
  code.define(code.declare(text(k_entry_prefix, routine.position), code.bits(32), pointers), [&](const Ssas& given) {
    Values values(unit, given[0], make_failure(code));
    const size_t size = unit.global_positions.size() * sizeof(GraftObject*);
    const Ssa globals = code.stack_memory(size);
    LLVMBuildMemSet(code.builder(), globals.raw(), code.zero(code.bits(8)).raw(),
                    code.integer(static_cast<int64_t>(size)).raw(), 1);
    code.store(globals, values.frame(), offsetof(Frame, globals));
    std::vector<Value> arguments;
    for (const Node parameter : routine.function.parameters()) {
      arguments.push_back(values.read(code.offset(given[1], arguments.size() * sizeof(GraftValue)), parameter.type()));
    }
    values.write(emit_call(values, callee, routine.function, arguments), given[2]);
    LLVMBuildRet(code.builder(), LLVMConstInt(code.bits(32), 1, 0));
  });
}

}  // namespace

void emit_program(Unit& unit, const Survey& survey) {
  Callees callees;
  for (const Routine& routine : survey.routines) {
    Callee callee{declare(unit.code, routine.function), routine.recursive};
    if (!unit.compact && pays_two_levels(routine.function)) {
      callee.inner_level = declare(unit.code, routine.function);
      unit.code.add_attribute(callee.inner_level, "alwaysinline");
    }
    callees.emplace(routine.function, callee);
  }
  for (const Routine& routine : survey.routines) {
    routine.function.module().poll();
    const auto emit = [&](const Ssas& parameters) { FunctionEmitter(unit, callees, routine, parameters).emit(); };
    const Callee& callee = callees.at(routine.function);
    unit.code.define(callee.function, emit);
    if (callee.inner_level != nullptr) unit.code.define(callee.inner_level, emit);
  }
  for (const Routine& routine : survey.routines) {
    if (routine.function.is_root()) emit_entry(unit, routine, callees.at(routine.function).function);
  }
}

}  // namespace graft::native
