#include "premises.hpp"

#include "../arithmetic.hpp"

namespace graft::native {
namespace {

Ssa magnitude(Ssa number) { return select(number < 0, -number, number); }

/// Whether different indices are sure to name different elements, which they do not in a view with a stride of 0.
Ssa has_distinct_elements(const Memory& memory) {
  Ssa distinct = memory.data.code().boolean(true);
  const auto encloses = [&](size_t a, size_t b) {
    return magnitude(memory.strides[a]) >= magnitude(memory.strides[b]) * memory.dims[b];
  };
  for (size_t a = 0; a < memory.dims.size(); ++a) {
    Ssa apart = differ(memory.strides[a], 0);
    for (size_t b = 0; b < a; ++b) apart = apart & (encloses(a, b) | encloses(b, a) | (memory.dims[b] <= 1));
    distinct = distinct & (apart | (memory.dims[a] <= 1));
  }
  return distinct;
}

}  // namespace

Premises::Premises(Values& values, const Schedule& schedule, std::vector<Value>& steady)
    : values_(values),
      code_(values.code()),
      schedule_(schedule),
      nest_(schedule.nest),
      bounds_(schedule.analysis.bounds),
      steady_(steady),
      holds_(code_.boolean(true)) {}

void Premises::test(Block otherwise) {
  for (size_t index = 0; index < nest_.values.size(); ++index) {
    const NestValue& value = nest_.values[index];
    if (is_on_element(value)) cover_indices(index, value.operands[0], indices_of(value));
    if (value.role == Role::Check && value.node.is(ops::check_overflow)) cover_overflow(index);
  }
  for (const loops::Polynomial& margin : schedule_.provisos.margins) require(evaluate_once(margin) >= 0);
  for (const size_t symbol : bounds_.natural_symbols()) require(values_.integer(steady_[symbol]) >= 0);
  close_rows();
  separate_tensors();
  code_.require(holds_, otherwise);
}

Ssa Premises::evaluate(const loops::Polynomial& polynomial, Ssa& fits, Ssa counter) const {
  const auto apply = [&](std::string_view operation, Ssa a, Ssa b) {
    int64_t exact = 0;
    const bool adds = operation == ops::add;
    if (a.known() && b.known()) {
      const bool wraps = adds ? __builtin_add_overflow(*a.known(), *b.known(), &exact)
                              : __builtin_mul_overflow(*a.known(), *b.known(), &exact);
      fits = fits & code_.boolean(!wraps);
    } else if (a.known() != (adds ? 0 : 1)) {
      fits = fits & ~overflows(operation, a, b);
    }
    return adds ? a + b : a * b;
  };
  Ssa sum = code_.integer(0);
  for (const auto& [symbols, factor] : polynomial.terms()) {
    Ssa product = code_.integer(factor);
    for (const size_t symbol : symbols) {
      product = apply(ops::multiply, product, nest_.is_inside(symbol, 0) ? counter : values_.integer(steady_[symbol]));
    }
    sum = apply(ops::add, sum, product);
  }
  return sum;
}

Ssa Premises::evaluate_once(const loops::Polynomial& polynomial) {
  Ssa& known = evaluated_[polynomial];
  if (!known) known = evaluate(polynomial, holds_);
  return known;
}

/// A branch often keeps an index in range, as in `if i > 0: a[i - 1]`, and so does a loop that has no turns at the
/// extreme. The test would then fail on every run.
bool Premises::is_worth_assuming(size_t step, size_t index) const {
  const NestValue& position = nest_.values[index];
  if (position.role == Role::Join) return true;
  for (size_t block = nest_.values[step].block; block != 0;) {
    const size_t loop = nest_.blocks[block].loop;
    if (!nest_.blocks[block].is_unconditional || nest_.exits(loop).size() > 1) return false;
    const std::optional<loops::NestCounter>& counter = nest_.loops[loop].counter;
    const bool has_steady_turns = counter && !nest_.is_inside(counter->start, 0) && !nest_.is_inside(counter->bound, 0);
    if (!has_steady_turns && !nest_.is_inside(index, loop)) return false;
    block = nest_.loops[loop].preheader();
  }
  return true;
}

void Premises::cover_indices(size_t step, size_t tensor, const Vertices& indices) {
  const Ssas dims = nest_.is_inside(tensor, 0) ? Ssas() : memory_of(values_, steady_[tensor]).dims;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    const std::optional<loops::Span> span = bounds_.over(bounds_.of(indices[axis]), 0);
    const int64_t stated = nest_.values[tensor].type.dims()[axis];
    if (!span || (dims.empty() && !is_fixed(stated))) continue;
    const Ssa above = evaluate_once(span->least) >= 0;
    const Ssa beneath = evaluate_once(span->most) < (dims.empty() ? code_.integer(stated) : dims[axis]);
    const Ssa inside = above & beneath;
    const bool is_doubtful = span->is_loose || !is_worth_assuming(step, indices[axis]);
    if (inside.known() == 0 || (!inside.known() && is_doubtful)) continue;
    require(inside);
    in_range_.emplace(step, axis);
  }
}

void Premises::cover_overflow(size_t check) {
  const NestValue& value = nest_.values[check];
  const auto result = bounds_.of(ops::check_overflow.operation(value.node), value.operands[0], value.operands[1]);
  if (!result) return;
  // An operand that has wrapped round is not what its polynomial says.
  std::vector<loops::Span> spans;
  for (const loops::Polynomial& part : {*result, bounds_.of(value.operands[0]), bounds_.of(value.operands[1])}) {
    const std::optional<loops::Span> span = bounds_.over(part, 0);
    if (!span) return;
    spans.push_back(*span);
  }
  for (const loops::Span& span : spans) {
    evaluate_once(span.least);
    evaluate_once(span.most);
  }
  passing_.insert(check);
}

void Premises::close_rows() {
  for (size_t loop = 0; loop < nest_.loops.size(); ++loop) {
    const std::optional<loops::Lanes>& shapes = schedule_.loops[loop].shapes;
    for (const NestAccess& access : shapes ? nest_.accesses : std::vector<NestAccess>()) {
      if (!nest_.is_inside(access.step, loop) || schedule_.analysis.tail.has(access.step)) continue;
      Ssas& header = steady_[access.tensor].header;
      if (header.empty() || !shapes->is_contiguous(access.indices)) continue;
      require(equal(std::exchange(header.back(), code_.integer(1)), 1));
    }
  }
}

void Premises::separate_tensors() {
  std::map<size_t, bool> is_written;
  for (const NestAccess& access : nest_.accesses) {
    if (nest_.values[access.tensor].type.is_mutable() && !nest_.is_private(access.tensor, 0))
      is_written[access.tensor] |= access.writes;
  }
  for (const auto& [tensor, writes] : is_written) {
    if (!writes) continue;
    const Memory memory = memory_of(values_, steady_[tensor]);
    require(has_distinct_elements(memory));
    for (const auto& [other, other_writes] : is_written) {
      if (other > tensor || (other < tensor && !other_writes))
        require(~may_overlap(memory, memory_of(values_, steady_[other])));
    }
  }
}

}  // namespace graft::native
