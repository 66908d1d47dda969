// Arithmetic that changes nothing, which `simplify` removes. Each rule holds to the bit, for NaN and for -0.0 too.
#include <graft/rewrite.hpp>

#include "rules.hpp"

namespace graft::tensor_ops {

void add_identities(const Plugin& plugin) {
  const Variable x("x");
  // -0.0 + 0 is 0.0.
  const auto has_one_zero = [](const Match& match) { return !is_float(match.root().type().dtype()); };
  add_simplifications(plugin, {
                                  {ops::add(x, 0), x, has_one_zero},
                                  {ops::subtract(x, 0), x},
                                  {ops::multiply(x, 1), x},
                                  {ops::divide(x, 1), x},
                                  {ops::negate(ops::negate(x)), x},
                                  {ops::bit_not(ops::bit_not(x)), x},
                              });
}

}  // namespace graft::tensor_ops
