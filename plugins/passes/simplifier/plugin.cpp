// `simplify` inlines, folds constants, merges equal nodes and removes dead code and parameters. It never asks what an
// effect does: two loads merge because they take the same token, and a store stays because the result depends on it.
//
//   %1 = load(%r, %m)
//   %2 = load(%r, %m)               =>     %1 = load(%r, %m)
//   %3 = call(@sum, %1, %2)                %3 = add(%1, %1)
#include "phases.hpp"

namespace graft::simplifier {
namespace {

/// Each round is linear. Few programs need a third.
constexpr int k_max_rounds = 8;

Outcome simplify(Module module, Attr options) {
  const auto inline_limit = static_cast<size_t>(std::max<int64_t>(options["inline_limit"].integer(), 0));
  bool changed = erase_unreachable_functions(module);
  for (int round = 1;; ++round) {
    const BodyChanges bodies = simplify_bodies(module, inline_limit);
    bool again = (bodies.any && erase_unreachable_functions(module)) || bodies.more_to_inline;
    changed |= again || bodies.any;
    if (round == k_max_rounds) break;
    const std::vector<SignatureGroup> groups = signature_groups(module);
    if (std::all_of(groups.begin(), groups.end(), [](const auto& group) { return group.is_open; })) break;
    again |= split_tuple_parameters(groups);
    again |= erase_dead_parameters(module, groups);
    if (!again) break;
    changed = true;
  }
  return changed_if(changed);
}

}  // namespace
}  // namespace graft::simplifier

GRAFT_PLUGIN("simplifier", "1.0.0", plugin) {
  plugin.add_pass(
      {.name = "simplify",
       .help = "Inlines, folds constants, and removes common and dead code.",
       .needs = "monadic",
       .flags = GRAFT_PASS_OPTIONAL | GRAFT_PASS_IDEMPOTENT,
       .options = {graft::Option{"inline_limit", graft::OptionType::Integer, "48",
                                 "A function without calls and with at most this many steps is inlined everywhere."}
                       .within(0)}},
      graft::simplifier::simplify);
}
