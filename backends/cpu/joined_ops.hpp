// The operations that cpu-join makes.
#pragma once

#include <graft/ops.hpp>

namespace graft::cpu::joined {

GRAFT_NAMED_OP(
    products, "cpu.paired_products",
    "The tuple of first = a @ x and (of_first * first + of_y * y) @ a. A term with the weight 0 is left out. "
    "With `transposed`, a.T stands for a. A product whose sizes do not fit gives zeros.",
    (a, x, y), (transposed, or_else(false)), (of_first, or_else(0)), (of_y, or_else(1)));
GRAFT_NAMED_OP(histogram, "cpu.histogram",
               "A copy of `totals` in which each amount is added at the place that search_sorted finds for its value.",
               (totals, sorted, values, amounts), (right, or_else(false)));

}  // namespace graft::cpu::joined
