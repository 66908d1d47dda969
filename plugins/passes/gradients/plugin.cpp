// `differentiate` replaces each scope (see graft/ops/gradients.hpp) by code that also computes derivatives:
//
//   function @scope(%x) {                    function @scope(%x) {
//     ad.begin{mode = "forward"}()             %dx = list_pop(%box, -1)
//     %1 = ad.input(%box, %x)          =>      %2 = sin(%x)
//     %2 = sin(%1)                             %d2 = multiply(%dx, cos(%x))
//     ad.output(%box, %2) … }                  list_append(%box, %d2) … }
//
// Inner scopes come first. What they become is ordinary code, so an outer scope differentiates it like any other, and
// the derivatives of two levels never meet. A scope cannot call itself.
#include <graft/ops/failures.hpp>
#include <graft/tokens.hpp>

#include "linearize.hpp"
#include "phases.hpp"

namespace graft::gradients {
namespace {

template <class... Markers>
Node find_any(Function function, const Markers&... markers) {
  for (Node node = function.first(); node; node = node.next()) {
    if (node.is(markers...)) return node;
  }
  return {};
}

template <class... Markers>
bool has_any(Module module, const Markers&... markers) {
  return std::ranges::any_of(module.functions(),
                             [&](Function function) { return static_cast<bool>(find_any(function, markers...)); });
}

/// Inlining makes the segments longer (see tape.hpp), so that more derivatives stay in registers. A module with an
/// `except` is left alone: at this stage, the simplifier would remove values that only a handler reads.
void simplify(Module module) {
  if (has_any(module, ops::catch_point)) return;
  for (const Function function : module.functions()) {
    if (find_any(function, ops::ad::begin, ops::ad::unrecorded, ops::ad::deferred, ops::ad::checkpoint))
      function.set_attr("no_inline", true);
  }
  for (const char* pass : {"find-side-effects", "convert-monads", "simplify"}) module.run_pass(pass);
  erase_tokens(module);
}

/// The array version of a loop would hide its checks from a handler.
void raise_loops(Module module, int64_t least_work) {
  if (least_work < 0 || has_any(module, ops::catch_point)) return;
  module.run_pass("raise-loops", {{"gradients", true}, {"least_work", least_work}});
}

/// The scopes that have no other inside them. Empty if there are none at all.
std::vector<Function> innermost_scopes(Module module) {
  std::vector<Function> ready;
  Node waiting;
  for (const Function scope : module.functions()) {
    const Node begin = find_marker(scope, ops::ad::begin);
    if (!begin) continue;
    const auto is_in_the_way = [&](Function function) {
      const auto calls_scope = [&](Node node) {
        return node.is(ops::call) && std::ranges::count(targets_of(node), scope) != 0;
      };
      return (function != scope && find_marker(function, ops::ad::begin)) || find_marker(function, ops::ad::backward) ||
             std::ranges::any_of(function.body(), calls_scope);
    };
    if (std::ranges::none_of(reached_from(scope), is_in_the_way)) ready.push_back(scope);
    waiting = begin;
  }
  if (ready.empty() && waiting) {
    refuse("a function that is differentiated takes its own derivative, to a depth that is not known when compiling",
           "nest grad a fixed number of times", waiting.location());
  }
  return ready;
}

void differentiate_scope(Function scope) {
  Region region(scope);
  std::optional<Activity> activity(std::in_place, region);
  if (region.is_reverse() && use_checkpoints(region, *activity)) activity.emplace(region);
  while (normalize(region, *activity)) activity.emplace(region);
  const Function replacement = linearize(region, *activity);
  for (const Node user : scope.value().users()) {
    const Node call = call_through(user, scope.value());
    if (!call) refuse("a function that is differentiated must be called directly", {}, user.location());
    redirect(call, [&](Function target) { return target == scope ? replacement : target; });
  }
}

/// Erases the functions that nothing calls. Those that run tapes backwards have no caller until their `backward` is
/// lowered, so a temporary initializer refers to them.
void erase_unused(Module module) {
  const Function keeper = new_function(module, "tapes");
  keeper.set_attr("initializer", true);
  const bool has_waiting = has_any(module, ops::ad::backward);
  for (const Function function : has_waiting ? module.functions() : std::vector<Function>()) {
    if (function.attr("runs_tape"))
      Builder(keeper).create(ops::tuple, {function.value()}, {}, module.tuple_type({function.value().type()}),
                             effect::keep);
  }
  erase_unreachable_functions(module);
  module.erase({keeper});
}

Outcome differentiate(Module module, Attr options) {
  namespace ad = ops::ad;
  if (!has_any(module, ad::begin, ad::box, ad::stop, ad::forbid, ad::is_recording, ad::checkpoint))
    return Outcome::Unchanged;
  // The simplifier would erase a backward function that nothing calls yet.
  const auto tidy = [&] {
    const auto is_waiting = [](Function function) {
      return function.attr("runs_tape") && function.value().use_count() == 0;
    };
    if (options["simplify"].boolean() && has_any(module, ad::begin) &&
        std::ranges::none_of(module.functions(), is_waiting))
      simplify(module);
  };
  lower_boxes(module);
  for (bool is_first = true;; is_first = false) {
    tidy();
    if (is_first) raise_loops(module, options["least_array_work"].integer());
    const std::vector<Function> scopes = innermost_scopes(module);
    if (scopes.empty()) break;
    for (const Function scope : scopes) differentiate_scope(scope);
    erase_unused(module);
    connect_tapes(module);
    erase_unused(module);
  }
  erase_markers(module);
  return Outcome::Changed;
}

}  // namespace
}  // namespace graft::gradients

GRAFT_PLUGIN("gradients", "1.0.0", plugin) {
  using namespace graft;
  using namespace graft::gradients;
  add_markers(plugin);
  add_memory_operations(plugin);
  add_rules(plugin);
  add_factorization_rules(plugin);
  add_special_rules(plugin);
  plugin.add_pass(
      {.name = "differentiate",
       .help = "Writes the derivatives that grad, jvp and vjp ask for.",
       .needs = "typed !monadic !ordered",
       .destroys = "effects-known monadic",
       .options = {{"simplify", OptionType::Bool, "true", "Runs `simplify` first, which makes the derivatives faster."},
                   {"least_array_work", OptionType::Integer, "-1",
                    "From so many turns on, `raise-loops` first turns a nest into array operations; -1 for never."}}},
      differentiate);
}
