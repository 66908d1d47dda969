#include "nest_forecast.hpp"

#include <cmath>
#include <graft/ops/numpy.hpp>

namespace graft::gpu {
namespace {

using End = Interval::End;
static_assert(std::numeric_limits<End>::digits >= 64);

constexpr End k_unknown = std::numeric_limits<End>::quiet_NaN();
constexpr Interval k_anything{k_unknown, k_unknown}, k_words{INT64_MIN, INT64_MAX};

Interval point(End value) { return {value, value}; }
bool is_known(const Interval& interval) { return interval.least <= interval.most; }
bool lies_in(const Interval& inner, const Interval& outer) {
  return outer.least <= inner.least && inner.most <= outer.most;
}

Interval all_of(DType dtype) {
  if (dtype == DType::Bool) return {0, 1};
  if (!is_integer(dtype)) return k_anything;
  const End count = std::ldexp(End{1}, static_cast<int>(8 * size_of(dtype)));
  return is_signed(dtype) ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

/// For an operation that has its extremes where its operands have theirs.
template <class Operation>
Interval at_corners(const Interval& a, const Interval& b, const Operation& operation) {
  const std::array<End, 4> corners{operation(a.least, b.least), operation(a.least, b.most), operation(a.most, b.least),
                                   operation(a.most, b.most)};
  if (!is_known(a) || !is_known(b) || std::ranges::any_of(corners, [](End end) { return !std::isfinite(end); }))
    return k_anything;
  return {std::ranges::min(corners), std::ranges::max(corners)};
}

/// The same for doubles. A result that was first rounded to an End could land on the wrong double.
template <class Operation>
Interval at_corners(DType dtype, const Interval& a, const Interval& b, const Operation& operation) {
  if (dtype != DType::F64) return at_corners(a, b, operation);
  return at_corners(a, b,
                    [&](End x, End y) -> End { return operation(static_cast<double>(x), static_cast<double>(y)); });
}

Interval hull(const Interval& a, const Interval& b) {
  return is_known(a) && is_known(b) ? Interval{std::min(a.least, b.least), std::max(a.most, b.most)} : k_anything;
}

bool excludes_zero(const Interval& interval) { return interval.least > 0 || interval.most < 0; }
Interval truth(bool surely, bool never) { return {surely ? End{1} : End{0}, never ? End{0} : End{1}}; }

int64_t tag_in(const GraftValue& value) { return int64_t{value.kind} | int64_t{value.dtype} << 32; }

Interval of_comparison(const PlannedValue& value, const Interval& a, const Interval& b) {
  const bool are_apart = a.most < b.least || b.most < a.least;
  const bool are_one = a.least == b.most && a.most == b.least;
  if (value.is(ops::less)) return truth(a.most < b.least, a.least >= b.most);
  if (value.is(ops::less_equal)) return truth(a.most <= b.least, a.least > b.most);
  if (value.is(ops::greater)) return truth(a.least > b.most, a.most <= b.least);
  if (value.is(ops::greater_equal)) return truth(a.least >= b.most, a.most < b.least);
  if (value.is(ops::equal)) return truth(are_one, are_apart);
  if (value.is(ops::not_equal)) return truth(are_apart, are_one);
  if (value.is(ops::is_nan, ops::is_inf)) return truth(false, is_known(a));
  if (value.is(ops::cast)) return truth(excludes_zero(a), a.least == 0 && a.most == 0);
  if (value.is(ops::bit_not)) return truth(a.most == 0, a.least == 1);
  if (value.is(ops::bit_and)) return at_corners(a, b, std::multiplies());
  if (value.is(ops::bit_or)) return at_corners(a, b, [](End x, End y) { return std::max(x, y); });
  return k_anything;
}

}  // namespace

std::optional<int64_t> Interval::integer() const {
  return least == most && lies_in(*this, k_words) ? std::optional(static_cast<int64_t>(least)) : std::nullopt;
}

Forecast::Forecast(const NestPlan& plan, std::span<const GraftValue> inputs)
    : plan_(plan), inputs_(inputs), fetched_(plan.values.size()), intervals_(plan.values.size(), k_anything) {
  for (const size_t value : plan.blocks[0].steps) {
    if (is_complete_) evaluate(value);
  }
}

bool Forecast::may_jump(size_t from, size_t to) const {
  const PlannedBlock& block = plan_.blocks[from];
  for (size_t choice = 0; choice < block.successors.size() && from < is_reached_.size() && is_reached_[from];
       ++choice) {
    if (block.successors[choice] == to && (block.condition == k_none || lies_in(point(choice), of(block.condition))))
      return true;
  }
  return false;
}

void Forecast::look_inside() {
  for (size_t index = 1; index < plan_.blocks.size(); ++index) {
    const PlannedBlock& block = plan_.blocks[index];
    is_reached_.push_back(std::ranges::any_of(block.predecessors, [&](size_t from) { return may_jump(from, index); }));
    for (const size_t value : block.joins) evaluate(value);
    for (const size_t value : block.steps) evaluate(value);
    // A counter's interval leaves out the value with which its loop ends.
    const bool is_header = block.loop != k_none && !block.joins.empty() && plan_.values[block.joins[0]].loop != k_none;
    if (is_header && plan_.loops[block.loop].counter) intervals_[block.condition] = all_of(DType::Bool);
  }
}

// Steady values

GraftValue Forecast::item_at(const GraftValue& container, std::optional<int64_t> position) {
  const std::span<const GraftValue> items = elements_of(container);
  const int64_t count = std::ssize(items);
  const GraftValue item = position && -count <= *position && *position < count
                              ? items[static_cast<size_t>((*position + count) % count)]
                              : GraftValue{GRAFT_KIND_NEVER};
  is_complete_ = item.kind != GRAFT_KIND_NEVER;
  return item;
}

GraftValue Forecast::fetch(const PlannedValue& value) {
  if (value.role == Role::Input) return value.input != k_none ? inputs_[value.input] : value.constant;
  const GraftValue& subject = fetched_[value.operands[0]];
  const std::optional<int64_t> position = of(value.operands.back()).integer();
  if (value.role == Role::Tag) return int_value(tag_in(subject));
  if (value.role == Role::Payload) return int_value(subject.as.integer);
  if (value.is(ops::load)) return item_at(subject, 0);
  if (value.is(ops::field_load)) return item_at(subject, value.numbers[0]);
  if (value.is(ops::item, ops::list_get)) return item_at(subject, position);
  if (value.is(ops::list_length)) return int_value(items_of(subject).count);
  if (value.is(ops::which)) return int_value(std::ranges::find(value.numbers, tag_in(subject)) - value.numbers.begin());
  if (!value.is(ops::dim)) return subject;
  const int64_t rank = std::ssize(sizes_of(subject));
  is_complete_ = position && -rank <= *position && *position < rank;
  return int_value(is_complete_ ? sizes_of(subject)[static_cast<size_t>((position.value_or(0) + rank) % rank)] : 0);
}

// Intervals

/// As if integers had no bound.
Interval Forecast::exact_result(const PlannedValue& value) const {
  const Interval& a = of(value.operands.front());
  const Interval& b = of(value.operands.back());
  if (value.is(ops::add)) return at_corners(value.dtype, a, b, std::plus());
  if (value.is(ops::subtract)) return at_corners(value.dtype, a, b, std::minus());
  if (value.is(ops::multiply)) return at_corners(value.dtype, a, b, std::multiplies());
  if (value.is(ops::minimum)) return at_corners(a, b, [](End x, End y) { return std::min(x, y); });
  if (value.is(ops::maximum)) return at_corners(a, b, [](End x, End y) { return std::max(x, y); });
  if (value.is(ops::negate)) return {-a.most, -a.least};
  if (value.is(ops::abs) && is_known(a)) return {std::max({a.least, -a.most, End{0}}), std::max(-a.least, a.most)};
  if (value.is(ops::select)) return hull(of(value.operands[1]), b);
  if (value.is(ops::new_nan) || (value.is(ops::cast) && !is_float(plan_.values[value.operands[0]].dtype))) return a;
  if (value.is(ops::divide) && is_float(value.dtype) && excludes_zero(b))
    return at_corners(value.dtype, a, b, std::divides());
  if (value.is(ops::shift_right) && lies_in(b, {0, 63}))
    return at_corners(a, b, [](End x, End bits) { return std::floor(x / std::exp2(bits)); });
  if (value.is(ops::bit_and) && b.least >= 0) return {0, b.most};
  if (is_float(value.dtype) || !excludes_zero(b)) return k_anything;
  if (value.is(ops::floor_divide)) return at_corners(a, b, [](End x, End y) { return std::floor(x / y); });
  if (!value.is(ops::remainder) || b.least < 0) return k_anything;
  return a.least >= 0 && a.most < b.least ? a : Interval{0, b.most - 1};
}

Interval Forecast::of_join(size_t index) const {
  const PlannedValue& join = plan_.values[index];
  if (join.loop == k_none) {
    std::optional<Interval> all;
    for (size_t edge = 0; edge < join.operands.size(); ++edge) {
      const Interval& given = of(join.operands[edge]);
      if (may_jump(plan_.blocks[join.block].predecessors[edge], join.block)) all = hull(all.value_or(given), given);
    }
    return all.value_or(k_anything);
  }
  const std::optional<loops::NestCounter>& counter = plan_.loops[join.loop].counter;
  if (!counter || counter->value != index) return k_anything;
  const Interval &start = of(counter->start), &bound = of(counter->bound);
  return counter->step > 0 ? Interval{start.least, std::max(start.least, bound.most - 1)}
                           : Interval{std::min(start.most, bound.least + 1), start.most};
}

void Forecast::evaluate(size_t index) {
  const PlannedValue& value = plan_.values[index];
  const bool of_union = (value.role == Role::Tag || value.role == Role::Payload) && !value.operands.empty() &&
                        plan_.values[value.operands[0]].dtype == DType::Invalid;
  Interval found = k_anything;
  if (value.role == Role::Input || value.role == Role::Other || of_union) {
    const GraftValue& fetched = fetched_[index] = fetch(value);
    if (is_float(value.dtype)) found = point(read_real(value.dtype, &fetched.as));
    if (value.dtype == DType::Bool || is_signed(value.dtype)) found = point(read_integer(value.dtype, &fetched.as));
  } else if (value.role == Role::Join) {
    found = of_join(index);
  } else if (value.role == Role::Scalar) {
    found = value.dtype == DType::Bool ? of_comparison(value, of(value.operands.front()), of(value.operands.back()))
                                       : exact_result(value);
    if (is_float(value.dtype) && value.dtype != DType::F64) found = k_anything;
    if (value.dtype == DType::F64) found = {static_cast<double>(found.least), static_cast<double>(found.most)};
  }
  const Interval all = all_of(value.dtype);
  const bool is_finite = std::isfinite(found.least) && std::isfinite(found.most);
  intervals_[index] = lies_in(found, all) || (is_float(value.dtype) && is_finite) ? found : all;
}

Interval Forecast::of(const Polynomial& polynomial) const {
  Interval sum = point(0);
  for (const auto& [symbols, factor] : polynomial.terms()) {
    Interval product = point(factor);
    for (const size_t symbol : symbols) product = at_corners(product, of(symbol), std::multiplies());
    sum = at_corners(sum, product, std::plus());
    if (!lies_in(product, k_words) || !lies_in(sum, k_words)) return k_anything;
  }
  return sum;
}

Interval Forecast::of(const PlannedIndex& index) const {
  // An integer that may have wrapped round has the whole range of its type.
  const auto is_exact = [&](size_t value) { return !lies_in(k_words, of(value)); };
  Interval found = of(index.value);
  if (!is_exact(index.value)) return found;
  for (const Limit& limit : index.lower) {
    if (std::ranges::all_of(limit.compared, is_exact)) found.least = std::fmax(found.least, of(limit.bound).least);
  }
  for (const Limit& limit : index.upper) {
    if (std::ranges::all_of(limit.compared, is_exact)) found.most = std::fmin(found.most, of(limit.bound).most);
  }
  return found;
}

std::optional<int64_t> Forecast::most_turns(size_t loop) const {
  const std::optional<loops::NestCounter>& counter = plan_.loops[loop].counter;
  if (!counter) return {};
  const Interval &start = of(counter->start), &bound = of(counter->bound);
  const End span = counter->step > 0 ? bound.most - start.least : start.most - bound.least;
  return point(std::ceil(std::max(span, End{0}) / std::abs(counter->step))).integer();
}

bool Forecast::checks_pass() const {
  for (size_t block = 0; block < plan_.blocks.size(); ++block) {
    if ((may_reach(block) && plan_.blocks[block].gives_up) || may_jump(block, loops::k_hand_over)) return false;
  }
  return std::ranges::all_of(plan_.values, [&](const PlannedValue& value) {
    if (!may_reach(value.block)) return true;
    if (value.role == Role::Scalar && value.is(ops::new_nan)) return is_known(of(value.operands[0]));
    if (value.role != Role::Check) return true;
    if (value.is(ops::check, ops::check_nonzero)) return excludes_zero(of(value.operands.back()));
    return lies_in(exact_result(value), k_words);
  });
}

}  // namespace graft::gpu
