// Builds the terms of a nest, and answers what they cost and how they can be swept.
#include <graft/ops.hpp>

#include <limits>

#include "nest.hpp"

namespace graft::native {
namespace {

/// A term that costs this much would be too slow without vectors.
constexpr int64_t k_cost_needing_vectors = 16;
/// Where both are exceeded, rows with gaps would waste the cache, and the kernels copy them in blocks.
constexpr int64_t k_longest_row_with_any_step = 64;
constexpr int64_t k_widest_harmless_step = 4;

/// Whether it has sweeps, and none of a known length.
bool has_open_sweeps(const Nest& nest) {
  bool any = static_cast<bool>(nest.length);
  for (const Term& term : nest.terms) {
    if (term.kind == Term::Kind::Reduce && term.number.known()) return false;
    any = any || term.kind == Term::Kind::Reduce;
  }
  return any && !nest.length.known();
}

bool has_gaps(const Access& access) { return access.step && std::abs(usual_step(access).known().value_or(0)) != 1; }

size_t add_term(Nest& nest, Term term) {
  nest.terms.push_back(std::move(term));
  return nest.terms.size() - 1;
}

}  // namespace

size_t Nest::scalar(DType dtype, Ssa value) {
  return add_term(*this, {.kind = Term::Kind::Scalar, .dtype = dtype, .number = value});
}

size_t Nest::read(Access access) {
  const bool varies = access.step && access.step.known() != 0;
  return add_term(*this,
                  {.kind = Term::Kind::Read, .dtype = access.dtype, .varies = varies, .access = std::move(access)});
}

size_t Nest::lookup(const Memory& vector, size_t index) {
  const Access access{.dtype = vector.dtype, .data = vector.data, .step = vector.strides[0]};
  return add_term(*this, {Term::Kind::Lookup, vector.dtype, terms[index].varies, {}, {index}, vector.dims[0], access});
}

size_t Nest::position(DType dtype) { return add_term(*this, {Term::Kind::Position, dtype, true}); }

size_t Nest::apply(std::string_view operation, DType dtype, std::vector<size_t> operands) {
  const bool varies = std::any_of(operands.begin(), operands.end(), [&](size_t i) { return terms[i].varies; });
  Term term{Term::Kind::Apply, dtype, varies, operation, std::move(operands)};
  if (!is_computable(formula_in(*this, term))) throw NotInline();
  return add_term(*this, std::move(term));
}

size_t Nest::reduce(std::string_view operation, size_t operand, Ssa count) {
  if (!is_computable(terms[operand].dtype)) throw NotInline();
  return add_term(*this, {Term::Kind::Reduce, terms[operand].dtype, false, operation, {operand}, count});
}

Ssas with_last(Ssas values, Ssa last) {
  if (last) values.push_back(last);
  return values;
}

Access dense_output(const Nest& nest, DType dtype, Ssa data) {
  Access output{dtype, data, dense_strides(data.code(), with_last(nest.outer, nest.length))};
  if (nest.length) output.step = output.strides.back();
  output.strides.resize(nest.outer.size());
  return output;
}

Ssa identity_of(Code& code, std::string_view operation, DType dtype) {
  const Ssa zero = code.zero(code.type_of(dtype));
  if (operation == ops::add) return zero;
  if (operation == ops::multiply) return zero.like(int64_t{1});
  const bool lowest = operation == ops::maximum;
  if (is_float(dtype)) return zero.like((lowest ? -1 : 1) * std::numeric_limits<double>::infinity());
  const Ssa least = is_signed(dtype) ? zero.like(int64_t{1}) << (size_of(dtype) * 8 - 1) : zero;
  return lowest ? least : ~least;
}

Formula formula_in(const Nest& nest, const Term& term) {
  return {term.operation, nest.terms[term.operands.back()].dtype, term.dtype, true};
}

int64_t cost_in(const Nest& nest, const Term& term) {
  return term.kind == Term::Kind::Apply ? cost_of(formula_in(nest, term)) : (term.kind == Term::Kind::Scalar ? 0 : 1);
}

bool needs_vectors(const Nest& nest) {
  return std::ranges::any_of(
      nest.terms, [&](const Term& term) { return term.varies && cost_in(nest, term) >= k_cost_needing_vectors; });
}

bool is_scattered(const Access& access) {
  return access.step && std::abs(usual_step(access).known().value_or(INT64_MAX)) > k_widest_harmless_step;
}

Ssa usual_step(const Access& access) {
  return access.likely_step != 0 ? access.step.code().integer(access.likely_step) : access.step;
}

bool can_mask(const Target& target, const Nest& nest) {
  const auto has_single_reads = [](const Term& term) {
    return term.varies && (term.kind == Term::Kind::Lookup || (term.kind == Term::Kind::Read && has_gaps(term.access)));
  };
  return target.widest_vector_bytes > target.vector_bytes && has_open_sweeps(nest) &&
         !(nest.length && (!nest.output.step || has_gaps(nest.output))) &&
         std::ranges::none_of(nest.terms, has_single_reads);
}

void settle_steps(Guards& guards, Nest& nest) {
  const bool takes_any_step = has_open_sweeps(nest) && !needs_vectors(nest);
  const auto settle = [&](Access& access) {
    if (access.likely_step == 0) return;
    if (!takes_any_step) {
      guards.assume(equal(access.step, access.likely_step));
      access.step = usual_step(access);
      access.likely_step = 0;
    } else if (!nest.outer.empty()) {
      const Ssa is_narrow = below(access.step + k_widest_harmless_step, 2 * k_widest_harmless_step + 1);
      guards.assume(nest.length ? is_narrow | (nest.length <= k_longest_row_with_any_step) : is_narrow);
    }
  };
  for (Term& term : nest.terms) settle(term.access);
  settle(nest.output);
}

}  // namespace graft::native
