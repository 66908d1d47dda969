// A rewrite with an option: small whole powers become products.
//
//   %1 = power(%0, 3)   ->   %1 = multiply(%0, %0)
//                            %2 = multiply(%1, %0)
#include <graft/rewrite.hpp>

namespace {

using namespace graft;

Outcome expand_powers(Module module, Attr options) {
  const Variable x("x");
  const Variable n("n");
  const auto is_small = [&](const Match& match) {
    const auto value = known_number(match[n]).value_or(0);
    return value > 2 && value <= options["limit"].real() && value == std::floor(value);
  };
  const Rules rules = {
      {ops::power(x, 2), ops::multiply(x, x)},
      {ops::power(x, n), ops::multiply(ops::power(x, ops::subtract(n, 1)), x), is_small},
  };
  return rewrite(module, rules);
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
