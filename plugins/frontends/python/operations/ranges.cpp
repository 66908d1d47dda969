// Ranges. Their bounds may be any ints, so the distance between them, and even the length, may not fit into one.
#include <graft/lattice.hpp>
#include <graft/ops.hpp>

#include "operations.hpp"

namespace graft::python {
namespace {

/// How many steps from `low` stay below `high`, which is larger. The result is right if it is read as unsigned.
Node count_steps(const Builder& builder, Node low, Node high, Node step) {
  const Node distance = builder.apply(ops::subtract, {high, low});
  if (step.type().integer() == 1 || step.type().integer() == -1) return distance;
  const auto cast = [&](Node value, DType dtype) { return builder.apply(ops::cast, {value}, {{"dtype", dtype}}); };
  const Node last = builder.apply(ops::subtract, {distance, builder.integer(1)});
  const Node size = builder.apply(ops::abs, {step});
  const Node quotient = builder.apply(ops::floor_divide, {cast(last, DType::U64), cast(size, DType::U64)});
  const Node whole_steps = builder.apply(ops::to_scalar, {cast(quotient, DType::I64)}, {{"python", true}});
  return builder.apply(ops::add, {whole_steps, builder.integer(1)});
}

}  // namespace

Node make_range(const Expansion& at) {
  const Node start = at.operand(0);
  const Node stop = at.operand(1);
  const Node zero = at.integer(0);
  const Node step = at.apply(ops::check, {at.operand(2), at.apply(ops::not_equal, {at.operand(2), zero})},
                             {{"error", "ValueError"}, {"message", "range() arg 3 must not be zero"}});
  const auto known_step = at.type(2).integer();
  const Node is_rising = at.apply(ops::greater, {step, zero});
  const Node low = known_step ? (*known_step > 0 ? start : stop) : at.apply(ops::select, {is_rising, start, stop});
  const Node high = known_step ? (*known_step > 0 ? stop : start) : at.apply(ops::select, {is_rising, stop, start});
  const auto finish = [&](Node turns, Node fits) {
    return make_record(at, records::range, {start, stop, step, turns, fits});
  };

  if (low.type().integer() == 0 && (known_step == 1 || known_step == -1)) {
    return finish(is_symbol(high.type().as_dim()) ? high : at.apply(ops::maximum, {high, zero}), at.boolean(true));
  }
  // An empty range then has the length 0, and one that is too long a negative one.
  const Node length = at.apply(ops::select, {at.apply(ops::less, {low, high}), count_steps(at, low, high, step), zero});
  if (low.type().integer() >= 0 || high.type().integer().value_or(0) < 0) return finish(length, at.boolean(true));
  const Node fits = at.apply(ops::greater_equal, {length, zero});
  return finish(at.apply(ops::select, {fits, length, at.integer(INT64_MAX)}), fits);
}

Node range_length(const Builder& builder, Node range) {
  return builder.apply(ops::check, {builder.item(range, 3), builder.item(range, 4)},
                       {{"error", "OverflowError"}, {"message", "the length of the range does not fit in 64 bits"}});
}

Node range_element(const Builder& builder, Node range, Node position) {
  // The product may wrap, and the sum then wraps back.
  const Node step = builder.item(range, 2);
  const Node offset = step.type().integer() == 1 ? position : builder.apply(ops::multiply, {position, step});
  return builder.apply(ops::add, {builder.item(range, 0), offset});
}

}  // namespace graft::python
