#include "interpreter.hpp"

#include <graft/launch.hpp>
#include <graft/ops.hpp>

#include "support.hpp"

namespace graft::native {
namespace {

/// More than the functions of this file take of the stack for one call, with sanitizers too.
constexpr size_t k_call_overhead = 2048;

int32_t go_to(size_t block) { return k_part_goes_to + static_cast<int32_t>(block); }

}  // namespace

class Interpreter::Loader {
 public:
  Loader(const Survey& survey, Nodes& links) : survey_(survey), links_(links) {}

  void load(const Routine& routine, const Registers& registers, Code& code) {
    code.frame_size = code.register_count = registers.count;
    for (const Node parameter : routine.function.parameters())
      code.parameters.push_back(registers.numbers.at(parameter));
    for (size_t position = 0; position < routine.blocks.size(); ++position) {
      Block& block = code.blocks[position];
      if (routine.blocks[position].hot || block.part != nullptr) continue;
      block.successors = routine.blocks[position].successors;
      for (const Node step : routine.blocks[position].steps) {
        if (step.is(ops::slot, ops::label_goto)) continue;
        block.steps.push_back(load(step, registers));
        code.frame_size = std::max(code.frame_size, registers.count + step.operands().size());
      }
    }
  }

 private:
  static Opcode opcode_of(Node step) {
    static constexpr std::pair<std::string_view, Opcode> k_opcodes[] = {
        {ops::assign, Opcode::Move}, {ops::share, Opcode::Share},         {ops::release, Opcode::Release},
        {ops::call, Opcode::Call},   {ops::label_switch, Opcode::Switch}, {ops::return_, Opcode::Return}};
    for (const auto& [name, opcode] : k_opcodes) {
      if (step.is(name)) return opcode;
    }
    return Opcode::Launch;
  }

  uint32_t link(Node node) {
    const auto [entry, added] = positions_.emplace(node, links_.size());
    if (added) links_.push_back(node);
    return entry->second;
  }

  Step load(Node node, const Registers& registers) {
    Step step{opcode_of(node), registers.numbers.at(target_of(node))};
    const bool calls = step.opcode == Opcode::Call;
    if (calls || step.opcode == Opcode::Launch || step.opcode == Opcode::Switch) step.link = link(node);
    if (calls) step.callee = static_cast<uint32_t>(survey_.position_of_callee(node));
    for (const Node source : sources_of(node).drop(calls ? 1 : 0)) {
      step.operands.push_back(source.is_constant() ? link(source) | k_constant : registers.numbers.at(source));
    }
    return step;
  }

  const Survey& survey_;
  Nodes& links_;
  std::unordered_map<Node, uint32_t> positions_;
};

Interpreter::Interpreter(const Plan& plan, const Image& image, Nodes& links) {
  for (const Routine& routine : plan.survey.routines) {
    const size_t position = routines_.size();
    routines_.push_back({.entry_point = reinterpret_cast<EntryPoint>(image.find(entry_point_symbol(position))),
                         .blocks = std::vector<Block>(plan.registers.contains(position) ? routine.blocks.size() : 0)});
  }
  for (const Part& part : plan.parts) {
    if (!part.entry) continue;
    void* function = image.find(part_symbol(part.routine, *part.entry));
    if (function == nullptr) internal_error("the native code lacks a part of a routine");
    routines_[part.routine].blocks[*part.entry].part = reinterpret_cast<PartFunction>(function);
  }
  Loader loader(plan.survey, links);
  for (const auto& [position, registers] : plan.registers) {
    loader.load(plan.survey.routines[position], registers, routines_[position]);
    stack_bytes_ += routines_[position].frame_size * sizeof(GraftValue) + k_call_overhead;
  }
}

bool Interpreter::call(Frame* frame, size_t routine, GraftValue* arguments, GraftValue* result) const {
  const Code& code = routines_[routine];
  if (code.entry_point != nullptr) return code.entry_point(frame, arguments, result) != 0;
  return resume(frame, routine, 0, code.parameters, arguments, result);
}

bool Interpreter::resume(Frame* frame, size_t routine, size_t block, std::span<const uint32_t> numbers,
                         const GraftValue* values, GraftValue* result) const {
  const Code& code = routines_[routine];
  auto* registers = static_cast<GraftValue*>(__builtin_alloca(code.frame_size * sizeof(GraftValue)));
  for (const uint32_t number : numbers) registers[number] = *values++;
  int32_t outcome = go_to(block);
  while (outcome >= k_part_goes_to) {
    const Block& next = code.blocks[static_cast<size_t>(outcome - k_part_goes_to)];
    outcome = next.part != nullptr ? next.part(frame, registers)
                                   : interpret(frame, next, registers, registers + code.register_count);
  }
  if (outcome == k_part_failed) return false;
  *result = registers[Registers::k_result];
  return true;
}

int32_t Interpreter::interpret(Frame* frame, const Block& block, GraftValue* registers, GraftValue* operands) const {
  GraftContext* context = frame->context;
  for (const Step& step : block.steps) {
    std::ranges::transform(step.operands, operands, [&](Operand operand) {
      return (operand & k_constant) != 0 ? frame->links[operand & ~k_constant].constant : registers[operand];
    });
    GraftValue& target = registers[step.target];
    switch (step.opcode) {
      case Opcode::Move: target = operands[0]; continue;
      case Opcode::Share: target = retain(operands[0]); continue;
      case Opcode::Release:
        for (GraftValue& value : std::span(operands, step.operands.size())) release(context, value);
        continue;
      case Opcode::Return: registers[Registers::k_result] = operands[0]; return k_part_returned;
      case Opcode::Switch: {
        const auto index = static_cast<size_t>(read_integer(static_cast<DType>(operands[0].dtype), &operands[0].as));
        if (index < block.successors.size()) return go_to(block.successors[index]);
        miss_labels(frame, step.link);
        return k_part_failed;
      }
      case Opcode::Launch:
        if (context->runtime->launch(context, frame->links[step.link].site, operands, &target) != GRAFT_OK)
          return k_part_failed;
        break;
      case Opcode::Call:
        if (!call(frame, step.callee, operands, &target)) return k_part_failed;
        break;
    }
    if (__atomic_load_n(&context->interrupted, __ATOMIC_RELAXED) != 0) {
      interrupt(frame, step.link);
      return k_part_failed;
    }
  }
  return block.successors.empty() ? k_part_failed : go_to(block.successors[0]);
}

}  // namespace graft::native
