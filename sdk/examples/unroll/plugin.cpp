// Unrolls short loops: each turn gets a copy of the loop's functions. `simplify` then folds the counter and the tests.
#include <graft/analysis/induction.hpp>
#include <graft/clone.hpp>
#include <graft/plugin.hpp>

namespace {

using namespace graft;

/// Sends the calls that enter the loop to a copy of one turn, and returns the copy's calls back to the header.
Nodes peel_turn(const LoopBody& loop, const Nodes& entries) {
  std::unordered_map<Function, Function> copies;
  for (const Function function : loop.functions()) copies[function] = clone_function(function, ".turn");
  const auto copy_of = [&](Function target) { return loop.contains(target) ? copies[target] : target; };
  const auto is_header = [&](Function target) { return target == loop.header(); };
  for (const Node call : entries) redirect(call, [&](Function to) { return is_header(to) ? copy_of(to) : to; });
  Nodes ways_back;
  for (const Function function : loop.functions()) {
    const Node jump = copies[function].result();
    redirect(jump, [&](Function to) { return is_header(to) ? to : copy_of(to); });
    if (std::ranges::any_of(targets_of(jump), is_header)) ways_back.push_back(jump);
  }
  return ways_back;
}

Outcome unroll(Module module, Attr options) {
  const ControlFlow flow(module);
  bool changed = false;
  for (const Loop& loop : find_loops(module, flow.blocks())) {
    if (!loop.is_innermost || !loop.has_one_entry) continue;
    const LoopBody body(module, flow.blocks(), loop);
    const std::optional<uint64_t> turns = body.counter().value_or(Counter()).turns;
    if (!turns || std::cmp_greater(*turns, options["most_turns"].integer())) continue;
    // The header runs once more than the rest, to find that the loop is over.
    Nodes entries = body.entries();
    for (uint64_t turn = 0; turn <= *turns; ++turn) entries = peel_turn(body, entries);
    changed = true;
  }
  return changed_if(changed);
}

}  // namespace

GRAFT_PLUGIN("unroll", "0.1.0", plugin) {
  plugin.add_pass({.name = "unroll",
                   .help = "Unrolls the innermost loops that have few turns.",
                   .needs = "typed !labels",
                   .flags = GRAFT_PASS_OPTIONAL,
                   .options = {Option{"most_turns", OptionType::Integer, "8", "A longer loop stays."}.within(0, 256)}},
                  unroll);
}
