// `order-steps` fixes an order and drops the tokens. `assign-buffers` then says who owns each counted value:
//
//   %1 = exp(%0)                     %1 = exp(%0)
//                                    %2 = release(%0)
//                            =>      %3 = share(%1)
//   %4 = call(@f, %1, %1)            %4 = call(@f, %3, %1)
//
// A loaded value shares the memory of its array, and a write copies only while such a value is alive. Releasing each
// value right after its last use therefore leaves copies only where a later step really reads the old elements.
#include <graft/lattice.hpp>
#include <graft/ops.hpp>
#include <graft/plugin.hpp>
#include <graft/tokens.hpp>

namespace graft {
namespace {

/// Moves each pure reader of a loaded value before the first write after its operands, as far as a pass left it behind.
bool hoist_readers(Function function, SideTable<Node, uint32_t>& epochs) {
  Nodes writes;  // A node's epoch is the number of these before it.
  bool changed = false;
  for (const Node node : function.body()) {
    epochs[node] = static_cast<uint32_t>(writes.size());
    if (node.effects().has(effect::write)) writes.push_back(node);
    if (!node.effects().empty() || node.is(ops::call)) continue;
    uint32_t ready = 0;
    bool reads_loaded = false;
    for (const Node operand : node.operands()) {
      if (!operand.is_application()) continue;
      ready = std::max(ready, epochs[operand] + (operand.effects().has(effect::write) ? 1 : 0));
      reads_loaded |= operand.type().is_tensor() && operand.is(ops::load);
    }
    if (!reads_loaded || ready == writes.size()) continue;
    node.move_before(writes[ready]);
    epochs[node] = ready;
    changed = true;
  }
  return changed;
}

Outcome order_steps(Module module, Attr /*options*/) {
  bool changed = erase_tokens(module);
  SideTable<Node, uint32_t> epochs;
  for (const Function function : module.functions()) changed |= hoist_readers(function, epochs);
  return changed_if(changed);
}

class Ownership {
 public:
  explicit Ownership(Module module) : module_(module) {}

  Outcome run() {
    for (const Function function : module_.functions()) {
      if (!function.attr("kernel")) assign(function);
    }
    return Outcome::Changed;
  }

 private:
  /// Constants are immortal, and in first-order code a function value is one of them.
  static bool is_owned(Node value) {
    const Type type = value.type();
    return !value.is_constant() && is_counted(type) && !(type.is(Kind::Union) ? type.child() : type).is(Kind::Function);
  }

  /// Going backwards, the first use that is met is the last one.
  bool dies(Node value) { return is_owned(value) && std::exchange(needed_later_[value], 1) == 0; }

  void release(const Builder& builder, const Nodes& values) const {
    if (!values.empty()) builder.create(ops::release, values, {}, module_.none_type(), effect::keep);
  }

  void assign(Function function) {
    dies(function.result());
    const Nodes body = function.body();
    for (auto node = body.rbegin(); node != body.rend(); ++node) {
      Nodes dead;
      if (dies(*node)) dead.push_back(*node);
      if (node->is(ops::call)) {
        hand_over_arguments(*node);
      } else {
        std::copy_if(node->operands().begin(), node->operands().end(), std::back_inserter(dead),
                     [&](Node value) { return dies(value); });
      }
      if (node->is(ops::array) && !dead.empty() && dead.back() == node->operand(0))
        node->set_attrs(module_.dict({{"last_use", true}}));
      if (!node->type().is(Kind::Never)) release(Builder::after(*node), dead);
    }
    Nodes unused = function.parameters();
    std::erase_if(unused, [&](Node parameter) { return !dies(parameter); });
    release(Builder::before(function.first()), unused);
  }

  void hand_over_arguments(Node call) {
    Nodes operands = call.operands();
    for (auto operand = operands.rbegin(); operand != operands.rend(); ++operand) {
      if (!is_owned(*operand) || dies(*operand)) continue;
      *operand = Builder::before(call).create(ops::share, {*operand}, {}, operand->type(), effect::keep);
    }
    call.set_operands(operands);
  }

  Module module_;
  SideTable<Node, uint8_t> needed_later_;
};

}  // namespace
}  // namespace graft

GRAFT_PLUGIN("buffer_assignment", "1.0.0", plugin) {
  plugin.add_pass({.name = "order-steps",
                   .help = "Fixes the order of each function's steps, readers before writes, and drops the tokens.",
                   .needs = "typed !owned",
                   .provides = "ordered",
                   .destroys = "monadic"},
                  graft::order_steps);
  plugin.add_pass({.name = "assign-buffers",
                   .help = "Releases each value after its last use, and hands arguments over to calls.",
                   .needs = "ordered first-order !owned",
                   .provides = "owned"},
                  [](graft::Module module, graft::Attr) { return graft::Ownership(module).run(); });
}
