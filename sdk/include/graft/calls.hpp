// Who calls whom, in a typed module.
#pragma once

#include <numeric>

#include "ir.hpp"
#include "ops/structural.hpp"

namespace graft {

/// The functions that a call can reach: in the order of the switch if its callee is a switch between functions, and
/// otherwise from the callee's type. Empty if they cannot be told.
inline std::vector<Function> targets_of(Node call) {
  const Node callee = call.operand(0);
  Types types;
  if (callee.is(ops::switch_)) {
    for (const Node choice : callee.inputs().drop(1)) types.push_back(choice.type());
  }
  const auto is_function = [](Type type) { return type.is(Kind::Function); };
  if (types.empty() || !std::all_of(types.begin(), types.end(), is_function)) types = callee.type().alternatives();
  std::vector<Function> targets;
  if (!std::all_of(types.begin(), types.end(), is_function)) return targets;
  for (const Type type : types) targets.push_back(type.function());
  return targets;
}

inline bool is_plain_function(Node node) {
  return node.is_constant() && node.type().is(Kind::Function) && node.type().children().empty();
}

/// Whether the node is a function constant, or a switch between such constants.
inline bool is_direct_callee(Node node) {
  if (!node.is(ops::switch_)) return is_plain_function(node);
  const Range<Node> choices = node.inputs().drop(1);
  return std::all_of(choices.begin(), choices.end(), is_plain_function);
}

/// The call that a use of a function's constant leads to, directly or through a switch; none if it is another use.
inline Node call_through(Node user, Node function) {
  if (user.is(ops::switch_) && user.use_count() == 1) function = std::exchange(user, user.users().front());
  return user.is(ops::call) && user.operand(ops::call.callee) == function ? user : Node();
}

/// Each parameter of one of the call's targets, with its argument. Tokens and bound parameters are left out.
inline std::vector<std::pair<Node, Node>> bindings_of(Node call, Function target) {
  const Range<Node> arguments = call.inputs().drop(ops::call.arguments);
  Nodes parameters = target.parameters();
  std::erase_if(parameters, [](Node parameter) { return parameter.is_token(); });
  std::vector<std::pair<Node, Node>> bindings;
  for (size_t i = 0; i < arguments.size(); ++i) {
    bindings.emplace_back(parameters.at(parameters.size() - arguments.size() + i), arguments[i]);
  }
  return bindings;
}

/// Replaces each target of a call with a direct callee. A switch between targets must serve this call alone.
inline void redirect(Node call, const std::function<Function(Function)>& replacement) {
  const Node callee = call.operand(ops::call.callee);
  const auto replaced = [&](Node target) { return replacement(target.type().function()).value(); };
  if (callee.is_constant()) return call.set_operand(ops::call.callee, replaced(callee));
  Nodes choices = callee.operands();
  for (size_t i = ops::switch_.first; i < callee.inputs().size(); ++i) choices[i] = replaced(choices[i]);
  callee.set_operands(choices);
  Application application = callee.application();
  call.module().infer(application);
  callee.set_type(application.result);
}

/// Whether the node is the last step of its function, and its result.
inline bool is_tail(Node node) {
  const Node next = node.next();
  return next && !next.next() && next.operand(0) == node;
}

/// Functions that must have one signature, since some call reaches several of them.
struct SignatureGroup {
  std::vector<Function> functions;
  Nodes calls;
  /// Its calls are not all here or not all direct, so its parameters cannot be rearranged.
  bool is_open = false;
};

/// Each function is in exactly one group. The groups describe the module as it is now.
inline std::vector<SignatureGroup> signature_groups(Module module) {
  const std::vector<Function> functions = module.functions();
  std::vector<uint32_t> parent(functions.empty() ? 0 : functions.back().id() + 1);
  std::iota(parent.begin(), parent.end(), 0);
  const auto find = [&](Function function) {
    uint32_t at = function.id();
    while (parent[at] != at) at = parent[at] = parent[parent[at]];
    return at;
  };
  std::vector<std::pair<Node, Function>> calls;
  for (const Function function : functions) {
    for (Node node = function.first(); node; node = node.next()) {
      const std::vector<Function> targets = node.is(ops::call) ? targets_of(node) : std::vector<Function>();
      for (const Function target : targets) parent[find(target)] = find(targets[0]);
      if (!targets.empty()) calls.emplace_back(node, targets[0]);
    }
  }

  const auto is_only_called = [&](Node callee) {
    const Nodes users = callee.users();
    return std::all_of(users.begin(), users.end(), [&](Node user) {
      const Range<Node> arguments = user.operands().drop(1);
      return user.is(ops::call) && std::find(arguments.begin(), arguments.end(), callee) == arguments.end();
    });
  };
  std::vector<SignatureGroup> groups;
  std::vector<size_t> position(parent.size(), SIZE_MAX);
  for (const Function function : functions) {
    size_t& at = position[find(function)];
    if (at == SIZE_MAX) at = (groups.emplace_back(), groups.size() - 1);
    groups[at].functions.push_back(function);
    groups[at].is_open |= function.is_root();
    for (const Node user : function.value().users()) {
      const bool called = user.is(ops::call) &&
                          std::count(user.operands().begin(), user.operands().end(), function.value()) == 1 &&
                          user.operand(0) == function.value();
      groups[at].is_open |= !called && !(user.is(ops::switch_) && is_only_called(user));
    }
  }
  for (const auto& [node, target] : calls) {
    SignatureGroup& group = groups[position[find(target)]];
    group.calls.push_back(node);
    group.is_open |= !is_direct_callee(node.operand(0));
  }
  return groups;
}

/// Erases the functions that no entry and no initializer reaches, and says whether there were any.
inline bool erase_unreachable_functions(Module module) {
  std::vector<Function> rest = module.functions();
  std::vector<Function> pending;
  SideTable<Function, uint8_t> reached;
  const auto reach = [&](Function function) {
    if (std::exchange(reached[function], 1) == 0) pending.push_back(function);
  };
  SideTable<Type, uint8_t> seen;
  // A type may name a function that no constant does any more.
  const auto visit = [&](const auto& self, Type type) -> void {
    if (std::exchange(seen[type], 1) != 0) return;
    if (type.is(Kind::Function)) reach(type.function());
    for (const Type child : type.children()) self(self, child);
  };
  for (const Function function : rest) {
    if (function.is_root()) reach(function);
  }
  while (!pending.empty()) {
    const Function function = pending.back();
    pending.pop_back();
    visit(visit, function.result_type());
    for (const Node parameter : function.parameters()) visit(visit, parameter.type());
    for (Node node = function.first(); node; node = node.next()) {
      for (const Node operand : node.operands()) visit(visit, operand.type());
    }
  }
  std::erase_if(rest, [&](Function function) { return reached[function] != 0; });
  module.erase(rest);
  return !rest.empty();
}

}  // namespace graft
