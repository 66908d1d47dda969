// `find-side-effects` gives each application and function its set of effects, and changes nothing else.
//
//   function @log(%0: str) {            function @log(%0: str) !(io) {
//     %1 = print(%0)               =>     %1 = print(%0) !(io)
//   ...                                 ...
//     %2 = call(@log, "a")                %2 = call(@log, "a") !(io)
//
// Types say which functions can arrive at a call, through whatever parameters, tuples and switches they travel, so
// nothing is traced here. A callee whose type does not say has every effect.
#include <graft/analysis/graph.hpp>
#include <graft/calls.hpp>
#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <graft/plugin.hpp>

#include <deque>

namespace graft::side_effect_finder {
namespace {

constexpr Effects k_marks = effect::keep | effect::unordered;

/// The effects of doing both. Unordered ones count only while there are no others.
Effects combine(Effects a, Effects b) {
  const Effects ordered = a.ordered() | b.ordered();
  const Effects all = a | b;
  if (!ordered.empty()) return (all - effect::fail - effect::unordered) | ordered;
  return all.has(effect::all - effect::allocate) ? all : all - effect::unordered;
}

bool is_reference(Type type) { return type.is(Kind::Ref) || type.is(Kind::List) || type.is_mutable(); }

/// Of anything but a call. An operation that takes a reference reads it, unless it only passes it on.
Effects own_effects(Node node) {
  const Op op = node.op();
  Effects effects = node.effects() | op.effects();
  if (op.has(GRAFT_OP_STRUCTURAL | GRAFT_OP_SHAPE_ONLY)) return effects;
  for (const Node input : node.inputs().drop(op.has(GRAFT_OP_VIEW | GRAFT_OP_WRITES) ? 1 : 0)) {
    if (contains(input.type(), is_reference)) effects |= effect::read;
  }
  return effects;
}

class Finder {
 public:
  explicit Finder(Module module) : module_(module), functions_(module.functions()) {}

  Outcome run() {
    Adjacency edges(functions_.size());
    for (size_t i = 0; i < functions_.size(); ++i) index_[functions_[i]] = i;
    for (const Function function : functions_) scan(function, edges);
    for (const std::vector<size_t>& component : strong_components(module_, edges)) settle(component);
    return changed_if(changed_);
  }

  /// Logs the shortest chain of calls to each of the function's effects.
  void explain(Function function) const {
    constexpr std::pair<Effects, const char*> k_phrases[] = {{effect::read, "reads memory"},
                                                             {effect::write, "writes memory"},
                                                             {effect::io, "does I/O"},
                                                             {effect::fail, "may fail"}};
    for (const auto& [one, phrase] : k_phrases) {
      if (function.effects().has(one))
        module_.log(GRAFT_LOG_WARNING, text('@', function.name(), ' ', phrase, ": ", cause(function, one)));
    }
  }

 private:
  struct Call {
    Node node;
    std::vector<Function> targets;
    Effects marks;
  };

  template <class Subject>
  void assign(Subject subject, Effects effects) {
    changed_ |= subject.effects() != effects;
    subject.set_effects(effects);
  }

  void scan(Function function, Adjacency& edges) {
    // What never returns must not be removed as unused.
    Effects own = function.result_type().is(Kind::Never) ? effect::fail : Effects();
    for (Node node = function.first(); node != function.terminator(); node = node.next()) {
      if (!node.is(ops::call)) {
        assign(node, own_effects(node));
        own = combine(own, node.effects());
        continue;
      }
      Call call{node, targets_of(node), node.effects() & k_marks};
      for (const Function target : call.targets) {
        edges[index_[function]].push_back(index_[target]);
        call.marks = call.marks - (target.effects() & k_marks);  // Those came from an earlier run.
      }
      calls_[function].push_back(std::move(call));
    }
    found_[function] = own;
  }

  Effects effects_of(const Call& call) const {
    Effects effects = call.targets.empty() ? effect::all : Effects();
    for (const Function target : call.targets) effects = combine(effects, found_[target]);
    return effects | call.marks;
  }

  /// The functions of a component reach each other, so they share all effects. Their other callees are settled.
  void settle(const std::vector<size_t>& component) {
    Effects shared;
    for (const size_t member : component) {
      shared = combine(shared, found_[functions_[member]]);
      for (const Call& call : calls_[functions_[member]]) shared = combine(shared, effects_of(call));
    }
    for (const size_t member : component) assign(functions_[member], found_[functions_[member]] = shared);
    for (const size_t member : component) {
      for (const Call& call : calls_[functions_[member]]) assign(call.node, effects_of(call));
    }
  }

  std::string cause(Function start, Effects one) const {
    std::deque<std::pair<Function, std::string>> pending{{start, ""}};
    SideTable<Function, uint8_t> seen;
    for (; !pending.empty(); pending.pop_front()) {
      const auto& [function, chain] = pending.front();
      for (const Node node : function.body()) {
        if (!node.effects().has(one)) continue;
        const std::vector<Function> targets = node.is(ops::call) ? targets_of(node) : std::vector<Function>();
        if (targets.empty()) return text(chain, "it has '", node.op().name(), "' at ", node.location());
        for (const Function target : targets) {
          if (std::exchange(seen[target], 1) == 0)
            pending.emplace_back(target, text(chain, "it calls @", target.name(), ", "));
        }
      }
    }
    return "it never returns";
  }

  Module module_;
  std::vector<Function> functions_;
  SideTable<Function, size_t> index_;
  SideTable<Function, std::vector<Call>> calls_;
  SideTable<Function, Effects> found_;
  bool changed_ = false;
};

Outcome find_side_effects(Module module, Attr options) {
  Finder finder(module);
  const Outcome outcome = finder.run();
  for (const Attr name : options["explain"].items()) {
    const Function function = module.find_function(name.string());
    if (!function) refuse(text("the option 'explain' names @", name.string(), ", but there is no such function"));
    finder.explain(function);
  }
  return outcome;
}

}  // namespace
}  // namespace graft::side_effect_finder

GRAFT_PLUGIN("side_effect_finder", "1.0.0", plugin) {
  plugin.add_pass({.name = "find-side-effects",
                   .help = "Gives each application and function its effects.",
                   .needs = "typed !owned",
                   .provides = "effects-known",
                   .flags = GRAFT_PASS_IDEMPOTENT,
                   .options = {{"explain", graft::OptionType::List, "[]",
                                "Functions for which to log why they have each effect."}}},
                  graft::side_effect_finder::find_side_effects);
}
