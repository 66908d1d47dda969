// Splits label streams into basic blocks, and decides whether the program is worth compiling.
#include "survey.hpp"

#include "support/cycles.hpp"

namespace graft::native {
namespace {

bool ends_block(Node step) {
  return step.is("label_goto") || step.is("label_switch") || step.is("return") ||
         (step.type().is(Kind::Never) && (step.is("call") || step.effects().has(effect::fail)));
}

std::vector<int64_t> targets_of(Node step) {
  if (step.is("label_goto")) return {step.attr("label").integer()};
  return step.is("label_switch") ? step.attr("labels").integers() : std::vector<int64_t>();
}

Blocks split(Function function) {
  Blocks blocks(1);
  std::unordered_map<int64_t, size_t> labelled;
  bool ended = false;
  for (Node step = function.first(); step; step = step == function.terminator() ? Node() : step.next()) {
    const bool is_label = step.is("label_set");
    if (is_label || ended) {
      if (!ended) blocks.back().successors = {blocks.size()};
      blocks.emplace_back();
    }
    if (is_label) {
      labelled[step.attr("label").integer()] = blocks.size() - 1;
    } else {
      blocks.back().steps.push_back(step);
    }
    ended = ends_block(step);
  }
  for (BasicBlock& block : blocks) {
    if (block.steps.empty()) continue;
    for (const int64_t label : targets_of(block.steps.back())) block.successors.push_back(labelled.at(label));
  }
  return blocks;
}

Blocks in_reverse_postorder(Blocks blocks) {
  std::vector<size_t> place(blocks.size());
  Blocks ordered;
  for (const size_t block : reverse_postorder(blocks)) {
    place[block] = ordered.size();
    ordered.push_back(std::move(blocks[block]));
  }
  for (BasicBlock& block : ordered) {
    for (size_t& next : block.successors) ++ordered[next = place[next]].predecessor_count;
  }
  return ordered;
}

std::string objection_to(Node step) {
  if (step.is("push") || step.is("pop")) return "its calls are lowered to labels";
  if (step.is("call") && !(step.operand(0).is_constant() && step.operand(0).type().children().empty())) {
    return "it calls function values";
  }
  return {};
}

/// Marks the loops, the recursions, and all that they call.
void mark_hot_blocks(Survey& result) {
  const size_t count = result.routines.size();
  Adjacency calls(count);
  std::vector<bool> called_often(count);
  for (size_t caller = 0; caller < count; ++caller) {
    Blocks& blocks = result.routines[caller].blocks;
    Adjacency jumps;
    for (const BasicBlock& block : blocks) jumps.push_back(block.successors);
    const std::vector<bool> looping = on_cycles(jumps);
    for (size_t i = 0; i < blocks.size(); ++i) {
      blocks[i].hot = looping[i];
      for (const Node step : blocks[i].steps) {
        if (!step.is("call")) continue;
        calls[caller].push_back(result.position_of_callee(step));
        if (looping[i]) called_often[calls[caller].back()] = true;
      }
    }
  }
  const std::vector<bool> recursive = on_cycles(calls);
  for (size_t i = 0; i < count; ++i) {
    result.routines[i].recursive = recursive[i];
    result.recursive = result.recursive || recursive[i];
    called_often[i] = called_often[i] || recursive[i];
  }
  spread(calls, called_often);
  for (size_t i = 0; i < count; ++i) {
    for (BasicBlock& block : result.routines[i].blocks) block.hot = block.hot || called_often[i];
  }
}

bool gains(const Routine& routine) {
  return std::any_of(routine.blocks.begin(), routine.blocks.end(), [](const BasicBlock& block) {
    return block.hot || std::any_of(block.steps.begin(), block.steps.end(), [](Node step) { return step.is("fused"); });
  });
}

}  // namespace

std::vector<size_t> reverse_postorder(const Blocks& blocks) {
  std::vector<size_t> postorder;
  std::vector<bool> seen(blocks.size());
  seen[0] = true;
  std::vector<std::pair<size_t, size_t>> path{{0, 0}};
  while (!path.empty()) {
    auto& [block, edge] = path.back();
    if (edge == blocks[block].successors.size()) {
      postorder.push_back(block);
      path.pop_back();
    } else if (const size_t next = blocks[block].successors[edge++]; !seen[next]) {
      seen[next] = true;
      path.emplace_back(next, 0);
    }
  }
  return {postorder.rbegin(), postorder.rend()};
}

Survey survey(Module module) {
  if (!module.has_property("labels")) return {.objection = "it is not a label stream"};
  Survey result;
  for (const Function function : module.functions()) {
    if (function.attr("kernel")) continue;
    for (const Node step : function.body()) {
      if (std::string objection = objection_to(step); !objection.empty()) return {.objection = std::move(objection)};
    }
    result.positions.emplace(function, result.routines.size());
    result.routines.push_back({function, in_reverse_postorder(split(function))});
  }
  mark_hot_blocks(result);
  if (std::none_of(result.routines.begin(), result.routines.end(), gains)) {
    result.objection = "it only launches kernels, each once";
  }
  return result;
}

}  // namespace graft::native
