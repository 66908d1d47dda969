// Moves tensor operations whose operands a loop never changes to a new function before the loop.
//
//   function @loop(%i, %w) {                  function @loop.before(%i, %w) {
//     %0 = exp(%w) : f32[8]            =>       %0 = exp(%w) : f32[8]
//     ...                                       %1 = call(@loop, %i, %w, %0)
//
// A loop is a cycle of tail calls that is entered at one function. Each of its functions gains a parameter for each
// moved value. That value is computed even if the loop would not have needed it, so only operations without any
// effect move, and only if their result is of a bounded size.
#include <unordered_map>
#include <unordered_set>

#include "passes.hpp"
#include "support/cycles.hpp"

namespace graft::fusion {
namespace {

using Functions = std::vector<Function>;

constexpr size_t k_deepest_nest = 8;
constexpr size_t k_most_moved_values = 16;
constexpr int64_t k_most_elements = int64_t{1} << 22;

Node tail_call_of(Function function) { return function.result().is("call") ? function.result() : Node(); }

/// The cycles of tail calls among the functions, without the calls that enter `header`.
std::vector<Functions> find_loops(const Functions& functions, Function header) {
  std::unordered_map<Function, size_t> index;
  for (const Function function : functions) index.emplace(function, index.size());
  Adjacency jumps(functions.size());
  for (size_t i = 0; i < functions.size(); ++i) {
    const Node call = tail_call_of(functions[i]);
    for (const Function target : call ? targets_of(call) : Functions()) {
      if (target != header && index.contains(target)) jumps[i].push_back(index.at(target));
    }
  }
  std::vector<Functions> loops;
  for (const std::vector<size_t>& component : strong_components(jumps)) {
    if (!is_cycle(jumps, component)) continue;
    loops.emplace_back();
    for (const size_t i : component) loops.back().push_back(functions[i]);
  }
  return loops;
}

/// The call that a use of a function's constant leads to, directly or through a switch; none if it is another use.
Node call_through(Node user, Node function) {
  if (user.is("switch") && user.use_count() == 1) function = std::exchange(user, user.users().front());
  return user.is("call") && user.operand(0) == function ? user : Node();
}

/// Gives a call other targets and more arguments.
void redirect(Node call, const std::function<Function(Function)>& replacement, const Nodes& more) {
  const Node callee = call.operand(0);
  const auto replaced = [&](Node target) { return replacement(target.type().function()).value(); };
  Nodes operands = call.operands();
  operands.insert(operands.end(), more.begin(), more.end());
  if (callee.is_constant()) {
    operands[0] = replaced(callee);
  } else {
    Nodes choices = callee.operands();
    std::transform(choices.begin() + 1, choices.end(), choices.begin() + 1, replaced);
    operands[0] = Builder::before(callee).apply("switch", choices);
  }
  call.set_operands(operands);
  if (!callee.is_constant()) callee.erase();
}

/// A function with the parameters of `target`, which is still to be finished by `continue_with`.
Function create_like(Function target, std::string_view suffix) {
  const Function function = target.module().create_function(text(target.name(), suffix));
  for (const Node parameter : target.parameters()) function.add_parameter(parameter.type());
  function.set_result_type(target.result_type());
  function.set_effects(target.effects());
  return function;
}

void continue_with(Function function, Function target, Nodes arguments, Location location) {
  arguments.insert(arguments.begin(), target.value());
  const Builder builder(function, location);
  builder.finish(builder.create(function.module().op("call"), arguments, {}, target.result_type(), target.effects()));
}

/// It may have one symbolic dimension, which is no larger than an input.
bool is_bounded(Type type) {
  int64_t count = 1;
  size_t symbols = 0;
  for (const int64_t size : type.dims()) {
    if (size == k_unknown_dim || size > k_most_elements) return false;
    symbols += is_symbol(size) ? 1 : 0;
    count *= is_symbol(size) ? 1 : size;
    if (count > k_most_elements) return false;
  }
  return symbols <= 1;
}

/// A view, a copy or a filling is better fused into its users.
bool is_worth_moving(Node node) {
  if (node.op().has(GRAFT_OP_VIEW)) return node.is("transpose") && is_tiny(node.type());
  return node.type().is_tensor() && node.type().rank() > 0 && !node.is("full") && !node.is("copy");
}

class Loop {
 public:
  explicit Loop(Functions functions) : functions_(std::move(functions)), inside_(functions_.begin(), functions_.end()) {
    find_header();
  }

  /// None if the loop is not of the plain kind.
  Function header() const { return header_; }

  bool hoist() {
    trace_parameters();
    const Nodes moved = choose_values();
    if (moved.empty()) return false;
    const Function before = create_like(header_, ".before");
    Nodes arguments = before.parameters();
    const std::unordered_map<Node, Node> copies = copy_to(before, moved);
    for (const Node node : moved) arguments.push_back(copies.at(node));
    for (const Node call : entries_) redirect(call, [&](Function f) { return f == header_ ? before : f; }, {});
    continue_with(before, header_, arguments, tail_call_of(header_).location());
    for (const Function function : functions_) pass_along(function, moved);
    for (auto node = invariant_.rbegin(); node != invariant_.rend(); ++node) {
      if (node->use_count() == 0) node->erase();
    }
    return true;
  }

 private:
  static constexpr size_t k_varies = ~size_t{0};

  void find_header() {
    Function entered;
    for (const Function function : functions_) {
      if (function.is_root()) return;
      const Nodes users = function.value().users();
      for (const Node user : users) {
        const Node call = call_through(user, function.value());
        if (!call || !is_direct_callee(call.operand(0))) return;
        if (inside_.contains(call.function())) {
          if (call != tail_call_of(call.function())) return;
          continue;
        }
        if (entered && entered != function) return;
        entered = function;
        entries_.push_back(call);
      }
    }
    header_ = entered;
  }

  size_t source_of(Node node) const {
    const auto found = sources_.find(node);
    return found != sources_.end() ? found->second : k_varies;
  }

  /// Finds for each parameter the one of the header that it always equals.
  void trace_parameters() {
    for (size_t i = 0; i < header_.parameters().size(); ++i) sources_.emplace(header_.parameter(i), i);
    std::unordered_set<Function> reached{header_};
    for (Functions work{header_}; !work.empty();) {
      const Node call = tail_call_of(work.back());
      work.pop_back();
      for (const Function target : targets_of(call)) {
        if (!inside_.contains(target)) continue;
        bool changed = reached.insert(target).second;
        for (size_t i = 0; i < target.parameters().size(); ++i) {
          const size_t source = source_of(call.operand(i + 1));
          size_t& known = sources_.try_emplace(target.parameter(i), source).first->second;
          if (known != source) changed = std::exchange(known, k_varies) != k_varies || changed;
        }
        if (changed) work.push_back(target);
      }
    }
  }

  Nodes choose_values() {
    std::unordered_set<Node> steady;
    const auto is_steady = [&](Node node) {
      return node.is_constant() || steady.contains(node) || source_of(node) != k_varies;
    };
    for (const Function function : functions_) {
      for (const Node node : function.body()) {
        const bool plain = !node.op().has(GRAFT_OP_STRUCTURAL) || node.is("tuple") || node.is("item");
        if (!plain || !node.effects().empty() || !is_bounded(node.type()) || node.type().is_mutable()) continue;
        if (!std::all_of(node.operands().begin(), node.operands().end(), is_steady)) continue;
        steady.insert(node);
        invariant_.push_back(node);
      }
    }
    Nodes chosen;
    std::unordered_set<Node> stays;
    for (auto node = invariant_.rbegin(); node != invariant_.rend(); ++node) {
      const Nodes users = node->users();
      if (std::all_of(users.begin(), users.end(), [&](Node n) { return steady.contains(n) && !stays.contains(n); }))
        continue;
      if (is_worth_moving(*node) && chosen.size() < k_most_moved_values) {
        chosen.push_back(*node);
      } else {
        stays.insert(*node);
      }
    }
    return chosen;
  }

  std::unordered_map<Node, Node> copy_to(Function before, const Nodes& moved) const {
    std::unordered_set<Node> needed(moved.begin(), moved.end());
    for (auto node = invariant_.rbegin(); node != invariant_.rend(); ++node) {
      if (needed.contains(*node)) needed.insert(node->operands().begin(), node->operands().end());
    }
    std::unordered_map<Node, Node> copies;
    for (const Node node : invariant_) {
      if (!needed.contains(node)) continue;
      Nodes operands = node.operands();
      for (Node& operand : operands) {
        if (operand.is_constant()) continue;
        operand = operand.is_parameter() ? before.parameter(source_of(operand)) : copies.at(operand);
      }
      copies.emplace(node, Builder(before).clone(node, operands));
    }
    return copies;
  }

  /// All targets of a switch take the same arguments, so a way out of the loop gets a function that drops the values.
  void pass_along(Function function, const Nodes& moved) const {
    Nodes parameters;
    for (const Node node : moved) {
      parameters.push_back(function.add_parameter(node.type()));
      if (node.function() == function) node.replace_uses(parameters.back());
    }
    const Node call = tail_call_of(function);
    const auto target_for = [&](Function target) {
      if (inside_.contains(target)) return target;
      const Function exit = create_like(target, ".after");
      continue_with(exit, target, exit.parameters(), call.location());
      for (const Node node : moved) exit.add_parameter(node.type());
      return exit;
    };
    redirect(call, target_for, parameters);
  }

  Functions functions_;
  std::unordered_set<Function> inside_;
  Function header_;
  Nodes entries_;
  std::unordered_map<Node, size_t> sources_;
  /// In an order in which each follows its operands.
  Nodes invariant_;
};

/// Outer loops come first, so that a value moves as far as it can in one step.
bool hoist_loops(const Functions& functions, Function header, size_t depth) {
  bool changed = false;
  for (const Functions& members : find_loops(functions, header)) {
    Loop loop(members);
    if (!loop.header()) continue;
    changed = loop.hoist() || changed;
    if (depth < k_deepest_nest) changed = hoist_loops(members, loop.header(), depth + 1) || changed;
  }
  return changed;
}

}  // namespace

Outcome hoist(Module module, Attr /*options*/) { return changed_if(hoist_loops(module.functions(), {}, 1)); }

}  // namespace graft::fusion
