// Finds the loops whose turns are independent, and gives the outermost of them to threads.
#include "passes.hpp"

namespace graft::loops {
namespace {

/// Threads gain nothing on less, in additions.
constexpr double k_least_shared_cost = 20000;
/// With fewer turns, the loops inside are the better roots.
constexpr int64_t k_fewest_turns_of_root = 4;
/// A tail needs its inputs stored and loaded again, which pays only if the rest of the turn costs this much.
constexpr double k_least_cost_before_tail = 16;

void mark(Node label, const std::string& obstacle) {
  if (label) label.set_notes(label.notes().with(note::independent, obstacle.empty()));
  if (label) remark(label, obstacle.empty() ? "its turns are independent" : "it runs in order, since " + obstacle);
}

/// A pass before `lower-labels` leaves its remark on a loop's test, since there is no label yet.
void gather_remarks(Function function) {
  Node label;
  for (Node step = function.first(); step; step = step.next()) {
    if (step.is(ops::label_set)) label = step;
    if (!label || step == label || !step.notes()["remark"].string("").starts_with("loop: ")) continue;
    label.set_notes(label.notes().with("remark", step.notes()["remark"]));
    step.set_notes(step.notes().with("remark", Attr()));
  }
}

void check_worth(const Analysis& analysis) {
  const Nest& nest = analysis.nest;
  if (nest.known_turns(0).value_or(k_fewest_turns_of_root) < k_fewest_turns_of_root) throw Obstacle{"it has few turns"};
  if (analysis.tail && total_cost(analysis, 0) < usual_turns(nest, 0) * k_least_cost_before_tail) {
    throw Obstacle{"most of a turn needs a variable that the turn before it has set"};
  }
}

void mark_nest(Analysis& analysis) {
  const Nest& nest = analysis.nest;
  for (size_t loop = 0; loop < nest.loops.size(); ++loop) {
    try {
      const bool has_pivot = !analysis.dependences.of(loop).pivots.empty();
      mark(nest.loops[loop].label, "");
      if (has_pivot) remark(nest.loops[loop].label, "the one that writes what the others read runs alone");
    } catch (const Obstacle& obstacle) {
      mark(nest.loops[loop].label, obstacle.reason);
    }
  }
  if (analysis.tail) remark(nest.loops[0].label, "the variables that it carries are updated afterwards, in order");
}

}  // namespace

double usual_turns(const Nest& nest, size_t loop) {
  return static_cast<double>(nest.known_turns(loop).value_or(k_usual_turns));
}

double total_cost(const Analysis& analysis, size_t loop) {
  const Nest& nest = analysis.nest;
  auto cost = static_cast<double>(own_cost(analysis, loop));
  for (size_t inner = loop + 1; inner < nest.loops.size(); ++inner) {
    if (nest.loops[inner].parent == loop) cost += total_cost(analysis, inner);
  }
  return usual_turns(nest, loop) * cost;
}

Outcome find_independent_loops(Module module, Attr /*options*/) {
  if (!module.has_property("labels")) return Outcome::Unchanged;
  const ControlFlow flow(module);
  bool changed = false;
  // Whether a loop may keep a call depends on the callee's loops.
  std::vector<Function> functions = module.functions();
  std::ranges::stable_partition(functions, [](Function function) {
    return std::ranges::none_of(function.body(), [](Node step) { return step.is(ops::call); });
  });
  for (const Function function : functions) {
    gather_remarks(function);
    const Blocks stream = flow.blocks_of(function);
    const Nests nests(module, stream);
    for (const Loop& loop : nests.loops()) {
      const Node label = label_of(stream, loop);
      if (!label || label.notes()[note::independent]) continue;
      module.poll();
      changed = true;
      try {
        const std::unique_ptr<Analysis> analysis = nests.analyze(loop);
        check_worth(*analysis);
        mark_nest(*analysis);
      } catch (const Obstacle& obstacle) {
        mark(label, obstacle.reason);
      }
    }
  }
  return changed_if(changed);
}

Outcome thread_loops(Module module, Attr /*options*/) {
  return schedule_nests(module, [](Analysis& analysis) {
    const Nest& nest = analysis.nest;
    const auto is_array_expression = [](const NestValue& value) {
      return value.role == Role::Other && value.block != 0;
    };
    bool is_known = std::ranges::none_of(nest.values, is_array_expression);
    for (size_t loop = 0; loop < nest.loops.size(); ++loop) is_known = is_known && nest.known_turns(loop);
    if (is_known && total_cost(analysis, 0) < k_least_shared_cost) return;
    analysis.schedule(0, note::threads, true, "threads share them if there is enough work");
  });
}

}  // namespace graft::loops
