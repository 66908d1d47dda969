#include "counted.hpp"

#include <graft/lattice.hpp>

#include "arithmetic.hpp"

namespace graft::native {
namespace {

constexpr size_t k_longest_counted_loop = 120;
/// The copy without checks cannot be cancelled, so one run of it must not take long.
constexpr size_t k_most_unchecked_steps = size_t{1} << 27;

bool is_counting_type(Type type) { return type.is_scalar() && type.dtype() == DType::I64; }
bool is_arithmetic(std::string_view name) { return name == "add" || name == "subtract" || name == "multiply"; }
std::string_view arithmetic_of(Node step) {
  return step.is("check_overflow") ? step.attr("operation").string("add") : step.op().name();
}
size_t first_index(Node access) { return access.is("read_element") ? 1 : 2; }

bool is_simple(Node step) {
  if (step.is("read_element") || step.is("write_element") || step.is("dim")) return true;
  if (step.is("call") || step.is("return") || step.is("fused") || step.effects().has(effect::io)) return false;
  const Range<Node> operands = step.operands();
  return !is_counted(step.type()) &&
         std::none_of(operands.begin(), operands.end(), [](Node n) { return is_counted(n.type()); });
}

/// What a step adds to the slot, or 0.
int64_t increment(Node sum, Node slot) {
  if (!sum.is("add") && !sum.is("subtract")) return 0;
  const Node first = sum.operand(0).is("check_overflow") ? sum.operand(0).operand(0) : sum.operand(0);
  const int64_t amount = first == slot ? sum.operand(1).type().integer().value_or(0) : 0;
  if (amount != 1 && amount != -1) return 0;
  return sum.is("add") ? amount : -amount;
}

class LoopReader {
 public:
  LoopReader(const Blocks& blocks, const QuietLoop& loop) : blocks_(blocks), loop_(loop) {
    for (const size_t block : loop.blocks) {
      for (const Node step : blocks[block].steps) {
        steps_.push_back(step);
        inside_.insert(step);
        changing_.insert(step.is("assign") ? step.operand(0) : step);
      }
    }
  }

  std::optional<CountedLoop> read() {
    const auto stays_inside = [&](Node step) {
      const Nodes users = step.users();
      return std::all_of(users.begin(), users.end(), [&](Node user) { return inside_.contains(user); });
    };
    if (steps_.size() > k_longest_counted_loop || !std::all_of(steps_.begin(), steps_.end(), is_simple) ||
        !std::all_of(steps_.begin(), steps_.end(), stays_inside) || !read_test() || !counts_each_turn()) {
      return std::nullopt;
    }
    result_.most_turns = static_cast<int64_t>(k_most_unchecked_steps / steps_.size());
    degrees_[result_.counter] = 1;
    for (const Node step : steps_) {
      if (const auto found = degree_of_step(step)) {
        degrees_[step] = *found;
        result_.linear.push_back(step);
      }
      if (step.is("read_element") || step.is("write_element")) read_access(step);
    }
    return moves_ && degree(result_.test.operand(1)) == 0 ? std::optional(result_) : std::nullopt;
  }

 private:
  /// The header must leave the loop unless `counter < bound`, or `counter > bound`.
  bool read_test() {
    const BasicBlock& header = blocks_[loop_.blocks[0]];
    if (header.steps.empty() || !header.steps.back().is("label_switch") || header.successors.size() != 2) return false;
    const Node test = result_.test = header.steps.back().operand(0);
    if ((!test.is("less") && !test.is("greater")) || std::count(header.steps.begin(), header.steps.end(), test) == 0)
      return false;
    result_.counter = test.operand(0);
    result_.step = test.is("less") ? 1 : -1;
    // The header runs once more than the body, which the test of the last turn does not cover.
    const auto is_plain = [](Node step) { return !step.effects().has(effect::fail) || step.is("label_switch"); };
    return is_counting_type(result_.counter.type()) &&
           std::all_of(header.steps.begin(), header.steps.end(), is_plain) &&
           std::count(loop_.blocks.begin(), loop_.blocks.end(), header.successors[0]) == 0;
  }

  /// Exactly the blocks that return to the header step the counter, and after that they only assign.
  bool counts_each_turn() const {
    return std::all_of(loop_.blocks.begin(), loop_.blocks.end(), [&](size_t index) {
      const BasicBlock& block = blocks_[index];
      size_t counted = 0;
      for (const Node step : block.steps) {
        if (counted != 0 && !step.is("assign") && !step.is("label_goto")) return false;
        if (!step.is("assign") || step.operand(0) != result_.counter) continue;
        if (increment(step.operand(1), result_.counter) != result_.step || !inside_.contains(step.operand(1)))
          return false;
        ++counted;
      }
      const auto returns =
          static_cast<size_t>(std::count(block.successors.begin(), block.successors.end(), loop_.blocks[0]));
      return counted == returns && (returns == 0 || block.successors.size() == 1);
    });
  }

  /// 0 for an integer that is the same on every turn, 1 for one that is linear in the counter.
  std::optional<int> degree(Node node) const {
    if (const auto found = degrees_.find(node); found != degrees_.end()) return found->second;
    return is_counting_type(node.type()) && !changing_.contains(node) ? std::optional(0) : std::nullopt;
  }

  std::optional<int> degree_of_step(Node step) const {
    if (!is_counting_type(step.type())) return std::nullopt;
    if (step.is("to_scalar") || step.is("cast")) return degree(step.operand(0));
    if (step.is("dim")) {
      const bool is_steady = step.operand(0).type().is_tensor() && !changing_.contains(step.operand(0));
      return is_steady && step.effects().empty() && step.operand(1).type().integer() >= 0 ? std::optional(0)
                                                                                          : std::nullopt;
    }
    if (!is_arithmetic(arithmetic_of(step))) return std::nullopt;
    const auto a = degree(step.operand(0)), b = degree(step.operand(1));
    if (!a || !b || (arithmetic_of(step) == "multiply" && *a + *b > 1)) return std::nullopt;
    return step.is("check_overflow") ? *a : std::max(*a, *b);
  }

  void read_access(Node step) {
    const Node tensor = step.operand(0);
    const Range<Node> indices = step.operands().drop(first_index(step));
    const auto is_provable = [&](Node index) { return degree(index) && index.type().integer().value_or(0) >= 0; };
    if (std::count(loop_.steady.begin(), loop_.steady.end(), tensor) == 0 || indices.empty() ||
        indices.size() != tensor.type().rank() || !std::all_of(indices.begin(), indices.end(), is_provable)) {
      return;
    }
    if (step.is("write_element")) {
      const Type value = step.operand(1).type();
      if (!tensor.type().is_mutable() || !value.is_scalar() || value.dtype() != tensor.type().dtype()) return;
    }
    result_.accesses.push_back(step);
    moves_ = moves_ || std::any_of(indices.begin(), indices.end(), [&](Node index) { return degree(index) == 1; });
  }

  const Blocks& blocks_;
  const QuietLoop& loop_;
  Nodes steps_;
  std::unordered_set<Node> inside_;
  std::unordered_set<Node> changing_;
  std::unordered_map<Node, int> degrees_;
  CountedLoop result_;
  bool moves_ = false;
};

}  // namespace

std::optional<CountedLoop> as_counted(const Blocks& blocks, const QuietLoop& loop) {
  return LoopReader(blocks, loop).read();
}

Proof::Proof(Values& values, const CountedLoop& loop, const std::function<Value(Node)>& value_of)
    : values_(values), code_(values.code()), value_of_(value_of), holds_(code_.boolean(true)) {
  // The bound does not depend on the counter, so the ends of the first pass are of no consequence.
  const Ssa first = ends_of(loop.counter)[0];
  for (const Node step : loop.linear) follow(step);
  const Ssa bound = ends_of(loop.test.operand(1))[0];
  const auto [low, high] = loop.step > 0 ? std::pair(first, bound) : std::pair(bound, first);
  holds_ = (low < high) & below(high - low, loop.most_turns);
  ends_[loop.counter] = {first, bound - loop.step};
  for (const Node step : loop.linear) follow(step);
  for (const Node access : loop.accesses) prove_access(access);
  separate_tensors();
}

Proof::Ends Proof::ends_of(Node node) {
  if (const auto found = ends_.find(node); found != ends_.end()) return found->second;
  const Ssa value = values_.scalar(value_of_(node));
  return {value, value};
}

/// Without an overflow at either end, there is none between them.
void Proof::follow(Node step) {
  if (step.is("dim")) {
    const Ssa size =
        memory_of(values_, value_of_(step.operand(0))).dims.at(static_cast<size_t>(*step.operand(1).type().integer()));
    ends_[step] = {size, size};
    return;
  }
  Ends ends = ends_of(step.operand(0));
  if (const std::string_view operation = arithmetic_of(step); is_arithmetic(operation)) {
    const Ends other = ends_of(step.operand(1));
    for (size_t end = 0; end < ends.size(); ++end) {
      require(~overflows(operation, ends[end], other[end]));
      if (!step.is("check_overflow")) ends[end] = compute({operation, DType::I64, DType::I64}, {ends[end], other[end]});
    }
    if (step.is("check_overflow")) covered_.insert(step);
  }
  ends_[step] = ends;
}

void Proof::prove_access(Node access) {
  const Node tensor = access.operand(0);
  auto known = std::ranges::find(tensors_, tensor, &std::pair<Node, Memory>::first);
  if (known == tensors_.end()) {
    Memory memory = memory_of(values_, value_of_(tensor));
    require(equal(memory.strides.back(), 1));
    memory.strides.back() = code_.integer(1);
    known = tensors_.emplace(tensors_.end(), tensor, std::move(memory));
  }
  const Memory& memory = known->second;
  for (size_t axis = 0; axis < memory.dims.size(); ++axis) {
    for (const Ssa index : ends_of(access.operand(first_index(access) + axis)))
      require(below(index, memory.dims[axis]));
  }
  if (access.is("write_element") && written_.insert(tensor).second) require(values_.is_writable(*memory.owner));
  covered_.insert(access);
}

/// Gives each tensor an alias scope, so that an element that is only updated can stay in a register.
void Proof::separate_tensors() {
  const auto named = [&](const std::string& name, std::vector<LLVMMetadataRef> parts) {
    parts.insert(parts.begin(), LLVMMDStringInContext2(code_.context(), name.data(), name.size()));
    return LLVMMDNodeInContext2(code_.context(), parts.data(), parts.size());
  };
  const std::string name = text("loop ", values_.unit().proved_loops++);
  for (size_t i = 0; i < tensors_.size(); ++i) {
    scopes_.push_back(named(text(name, '.', i), {named(name, {})}));
    for (size_t j = 0; j < i; ++j) {
      const auto& [a, b] = std::tie(tensors_[i], tensors_[j]);
      const bool may_clash =
          a.second.may_change && b.second.may_change && (written_.contains(a.first) || written_.contains(b.first));
      if (may_clash) require(~may_overlap(a.second, b.second));
    }
  }
}

void Proof::mark_access(Node tensor, LLVMValueRef after) const {
  std::vector<LLVMMetadataRef> own, others;
  for (size_t i = 0; i < tensors_.size(); ++i) (tensors_[i].first == tensor ? own : others).push_back(scopes_[i]);
  for (auto* at = LLVMGetLastInstruction(code_.here()); at != after; at = LLVMGetPreviousInstruction(at)) {
    if (LLVMIsALoadInst(at) == nullptr && LLVMIsAStoreInst(at) == nullptr) continue;
    code_.annotate(at, "alias.scope", own);
    code_.annotate(at, "noalias", others);
  }
}

Value Proof::emit(Node step, const std::vector<Value>& operands) const {
  if (step.is("check_overflow")) return operands[0];
  const Memory& memory = std::ranges::find(tensors_, step.operand(0), &std::pair<Node, Memory>::first)->second;
  Ssa offset = code_.integer(0);
  for (size_t axis = 0; axis < memory.dims.size(); ++axis) {
    offset = offset + operands[first_index(step) + axis].word * memory.strides[axis];
  }
  const Ssa address = code_.element(memory.data, memory.dtype, offset);
  if (address != memory.data && LLVMIsAGetElementPtrInst(address.raw()) != nullptr) LLVMSetIsInBounds(address.raw(), 1);
  LLVMValueRef before = LLVMGetLastInstruction(code_.here());
  Value result{step.type()};
  if (step.is("read_element")) {
    result = {step.type(), Form::Scalar, code_.load_elements(memory.dtype, address)};
  } else {
    code_.store_elements(operands[1].word, address);
  }
  mark_access(step.operand(0), before);
  return result;
}

}  // namespace graft::native
