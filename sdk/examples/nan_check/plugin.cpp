// A pass that inserts effects: the program fails at the first operation that produces a NaN.
//
//   %1 = sqrt(%0)   ->   %1 = sqrt(%0)
//                        %2 = equal(%1, %1)
//                        %3 = check{error = "FloatingPointError"}(%1, %2)     and the users of %1 take %3
//
// The pass knows nothing of state tokens. It declares that it destroys `monadic`, so a pipeline is only accepted if
// `convert-monads` runs after it, and that orders each check against the program's prints and writes.
#include <graft/ops.hpp>
#include <graft/plugin.hpp>

namespace {

using namespace graft;

bool computes_floats(Node node) {
  const Type type = node.type();
  return type.is_numeric() && is_float(type.dtype()) && !type.is_mutable() &&
         !node.op().has(GRAFT_OP_STRUCTURAL | GRAFT_OP_VIEW | GRAFT_OP_CHECK);
}

void insert_check(Node node) {
  const Builder builder = Builder::after(node);
  const Nodes users = node.users();
  const Node checked =
      builder.apply(ops::check, {node, builder.apply(ops::equal, {node, node})},
                    {{"error", "FloatingPointError"}, {"message", text(node.op().name(), " produced a NaN")}});
  for (const Node user : users) {
    Nodes operands = user.operands();
    std::replace(operands.begin(), operands.end(), node, checked);
    user.set_operands(operands);
  }
}

Outcome check_for_nan(Module module, Attr /*options*/) {
  bool changed = false;
  for (const Function function : module.functions()) {
    for (const Node node : function.body()) {
      if (!computes_floats(node)) continue;
      insert_check(node);
      changed = true;
    }
  }
  return changed_if(changed);
}

}  // namespace

GRAFT_PLUGIN("nan_check", "0.1.0", plugin) {
  plugin.add_pass({.name = "nan-check",
                   .help = "Raises FloatingPointError where an operation produces a NaN.",
                   .needs = "typed !ordered",
                   .destroys = "effects-known monadic"},
                  check_for_nan);
}
