// Keeps the rounding error of a long sum of floats from growing with its length.
//
// Every few terms, the running total is moved to a second number, its carry. What that addition rounds away stays
// behind as the start of the next total, so nothing is lost. At the end the two are added.
#pragma once

#include "nest.hpp"

namespace graft::native {

inline constexpr int64_t k_terms_per_carry = 64;

/// Whether all turns of an outer loop add to the same totals.
bool is_summed(const Nest& nest, size_t loop);
/// Whether each total gets so many terms that a sum of floats has carries.
Ssa has_many_rows(const Nest& nest);

/// The rounded sum, and exactly what it lacks (Knuth's TwoSum). A sum that is not finite lacks nothing.
std::pair<Ssa, Ssa> two_sum(Ssa a, Ssa b);

/// Sets `nest.carries`, if the nest may add many rows of floats into its output.
void begin_carries(Values& values, Nest& nest);

/// For the end of a turn of an outer loop. The last of `positions` is that loop's.
void carry_now_and_then(const Nest& nest, const Ssas& positions);

/// Adds the carries to the output.
void end_carries(const Nest& nest);

/// How many totals the outer loops from this one on reach, with the row.
Ssa totals_from(const Nest& nest, size_t loop);

}  // namespace graft::native
