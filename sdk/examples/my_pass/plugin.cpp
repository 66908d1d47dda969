// A rewrite with an option: small whole powers become products.
//
//   %1 = power(%0, 3)   ->   %1 = multiply(%0, %0)
//                            %2 = multiply(%1, %0)
#include <graft/plugin.hpp>

namespace {

using namespace graft;

/// The exponent of a power that can be rewritten, or 0.
int64_t whole_exponent(Node node, int64_t limit) {
  if (!node.is("power") || !node.effects().empty() || node.operand(0).type() != node.type()) return 0;
  const Type exponent = node.operand(1).type();
  const double value = exponent.is_scalar() ? exponent.value().real(0) : 0;
  return value >= 2 && value <= static_cast<double>(limit) && value == std::floor(value) ? static_cast<int64_t>(value)
                                                                                         : 0;
}

Outcome expand_powers(Module module, Attr options) {
  bool changed = false;
  for (const Function function : module.functions()) {
    for (const Node node : function.body()) {
      const int64_t exponent = whole_exponent(node, options["limit"].integer());
      if (exponent == 0) continue;
      const Builder builder = Builder::before(node);
      Node product = node.operand(0);
      for (int64_t i = 1; i < exponent; ++i) product = builder.apply("multiply", {product, node.operand(0)});
      node.replace(product);
      changed = true;
    }
  }
  return changed_if(changed);
}

}  // namespace

GRAFT_PLUGIN("my_pass", "0.1.0", plugin) {
  plugin.add_pass(
      {.name = "my_pass",
       .help = "Turns small whole powers into products.",
       .needs = "typed !kernels-selected",
       .flags = GRAFT_PASS_OPTIONAL | GRAFT_PASS_IDEMPOTENT,
       .options = {Option{"limit", OptionType::Integer, "6", "The largest exponent to rewrite."}.within(2, 64)}},
      expand_powers);
}
