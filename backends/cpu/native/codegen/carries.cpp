// The carries of a nest lie in the workspace, one for each element of the output, in the order of the loops.
#include "carries.hpp"

#include <graft/ops.hpp>

#include <limits>

namespace graft::native {
namespace {

/// Up to so many rows are added one after the other, as NumPy does with any number of them.
constexpr int64_t k_most_rows_in_order = 4096;

/// The product of the turns of those loops from `first` on that are summed, or of those that are not.
Ssa turns_from(const Nest& nest, size_t first, bool summed) {
  Ssa turns = nest.output.data.code().integer(1);
  for (size_t loop = first; loop < nest.outer.size(); ++loop) {
    if (is_summed(nest, loop) == summed) turns = turns * nest.outer[loop];
  }
  return turns;
}

/// Replaces a vector of totals and one of their carries.
using Change = std::function<std::pair<Ssa, Ssa>(Ssa total, Ssa carry)>;

/// Changes all totals that the loops within `positions` reach.
void change_totals(const Nest& nest, const Ssas& positions, const Change& change) {
  const Access& output = nest.output;
  Code& code = output.data.code();
  const Ssa zero = code.integer(0);
  if (const size_t loop = positions.size(); loop < nest.outer.size()) {
    return code.loop(zero, is_summed(nest, loop) ? code.integer(1) : nest.outer[loop], 1, 1, [&](Ssa position) {
      Ssas inner = positions;
      inner.push_back(position);
      change_totals(nest, inner, change);
    });
  }
  Ssa offset = zero;
  Ssa row = zero;
  for (size_t loop = 0; loop < positions.size(); ++loop) {
    if (is_summed(nest, loop)) continue;
    offset = offset + positions[loop] * output.strides[loop];
    row = row * nest.outer[loop] + positions[loop];
  }
  const Ssa length = nest.length ? nest.length : code.integer(1);
  const Ssa step = output.step ? output.step : zero;
  sweep(zero, length, code.target().vector_bytes / size_of(output.dtype), 1, [&](Ssa position, unsigned lanes) {
    const Ssa total_address = code.element(output.data, output.dtype, offset + position * step);
    const Ssa carry_address = code.element(nest.carries, output.dtype, row * length + position);
    const auto [total, carry] = change(load_strided(output.dtype, total_address, step, lanes),
                                       code.load_elements(output.dtype, carry_address, lanes));
    store_strided(output.dtype, total, total_address, step);
    code.store_elements(carry, carry_address);
  });
}

}  // namespace

bool is_summed(const Nest& nest, size_t loop) { return nest.output.strides[loop].known() == 0; }

Ssa has_many_rows(const Nest& nest) { return turns_from(nest, 0, true) > k_most_rows_in_order; }

std::pair<Ssa, Ssa> two_sum(Ssa a, Ssa b) {
  const Ssa sum = a + b;
  const Ssa from_b = sum - a;
  const Ssa lost = (a - (sum - from_b)) + (b - from_b);
  return {sum, select(intrinsic("llvm.fabs", {lost}) < std::numeric_limits<double>::infinity(), lost, lost.like(0.0))};
}

Ssa totals_from(const Nest& nest, size_t loop) {
  return turns_from(nest, loop, false) * (nest.length ? nest.length : nest.output.data.code().integer(1));
}

void begin_carries(Values& values, Nest& nest) {
  if (nest.accumulate != ops::add || !is_float(nest.output.dtype)) return;
  const Ssa needed = has_many_rows(nest);
  if (needed.known() == 0) return;
  Code& code = values.code();
  const Ssa bytes = totals_from(nest, 0) * size_of(nest.output.dtype);
  nest.carries = code.unless(needed, code.zero(code.pointer()), [&] {
    const Ssa memory = values.checked_support("graft_workspace", code.pointer(), {bytes + 1});
    LLVMBuildMemSet(code.builder(), memory.raw(), code.zero(code.bits(8)).raw(), bytes.raw(), 1);
    return memory;
  });
}

void carry_now_and_then(const Nest& nest, const Ssas& positions) {
  const size_t loop = positions.size() - 1;
  if (!is_summed(nest, loop)) return;
  // One turn gives each total a term for each turn of the summed loops inside.
  const Ssa terms = turns_from(nest, loop + 1, true);
  const Ssa is_due = ((positions.back() * terms) & (k_terms_per_carry - 1)) + terms >= k_terms_per_carry;
  terms.code().when(has_many_rows(nest) & is_due, Odds::Unlikely, [&] {
    change_totals(nest, positions, [](Ssa total, Ssa carry) {
      const auto [carried, rest] = two_sum(carry, total);
      return std::pair(rest, carried);
    });
  });
}

void end_carries(const Nest& nest) {
  nest.carries.code().when(has_many_rows(nest), Odds::Unlikely, [&] {
    change_totals(nest, {}, [](Ssa total, Ssa carry) { return std::pair(total + carry, carry); });
  });
}

}  // namespace graft::native
