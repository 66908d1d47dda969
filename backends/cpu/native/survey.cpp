// Decides whether the program is worth compiling.
#include "survey.hpp"

#include <graft/ops.hpp>

namespace graft::native {
namespace {

std::string objection_to(Node step) {
  if (step.is(ops::push, ops::pop)) return "its calls are lowered to labels";
  if (step.is(ops::call) && !(step.operand(0).is_constant() && step.operand(0).type().children().empty())) {
    return "it calls function values";
  }
  return {};
}

bool gains(const Routine& routine) {
  return std::any_of(routine.blocks.begin(), routine.blocks.end(), [](const BasicBlock& block) {
    return block.hot ||
           std::any_of(block.steps.begin(), block.steps.end(), [](Node step) { return step.is(ops::fused); });
  });
}

}  // namespace

Survey survey(Module module) {
  if (!module.has_property("labels")) return {.objection = "it is not a label stream"};
  const ControlFlow flow(module);
  Survey result;
  for (const Function function : module.functions()) {
    if (function.attr("kernel")) continue;
    for (const Node step : function.body()) {
      if (std::string objection = objection_to(step); !objection.empty()) return {.objection = std::move(objection)};
    }
    result.positions.emplace(function, result.routines.size());
    result.routines.push_back({function, flow.blocks_of(function), flow.is_recursive(function)});
    result.recursive |= flow.is_recursive(function);
  }
  if (std::none_of(result.routines.begin(), result.routines.end(), gains)) {
    result.objection = "it only launches kernels, each once";
  }
  return result;
}

}  // namespace graft::native
