// An elementwise operation that is only a formula. It needs no type rule and no kernel: it folds on constants, fuses
// with its neighbours, is vectorized on the CPU and runs on OpenCL.
#include <graft/elementwise.hpp>

namespace {

using namespace graft;

GRAFT_NAMED_OP(softsign, "my_formula.softsign", "x / (scale + |x|), a smooth step from -1 to 1.", (x),
               (scale, or_else(1.0)));

Term compute_softsign(const Terms& operands, const Application& application) {
  const Term& x = operands[softsign.x];
  return x / (x.apply(ops::abs) + softsign.scale(application));
}

}  // namespace

GRAFT_PLUGIN("my_formula", "0.1.0", plugin) { add_elementwise(plugin, softsign, compute_softsign); }
