// The vectors are explicit, so no vectorizer has to run, and tiny nests are unrolled here, so that their arrays end up
// in registers.
#include "nest.hpp"

#include <graft/ops.hpp>

#include <bit>

#include "../../compute/streaming.hpp"
#include "carries.hpp"

namespace graft::native {
namespace {

/// The cost up to which a nest is unrolled.
constexpr int64_t k_unrolled_cost = 56;
/// A term that costs this much is kept for later sweeps rather than computed again.
constexpr int64_t k_cost_worth_keeping = 8;
/// Longer sums of floats are kept as doubles.
constexpr int64_t k_longest_narrow_sum = 4096;
/// Longer sums have a carry, unless they are kept in a wider type.
constexpr int64_t k_longest_plain_sum = 1024;
/// NumPy adds fewer elements than this one after the other.
constexpr int64_t k_shortest_unordered_sum = 8;
/// From here on, a reduction has two accumulators, to hide their latency.
constexpr int64_t k_shortest_paired_sweep = 64;
/// Threads that share one row get multiples of this many elements.
constexpr int64_t k_row_share = 256;
/// The widest vectors pay where a row is long or fills them whole, and has much arithmetic for each element it reads.
constexpr int64_t k_shortest_wide_sweep = 128;
constexpr int64_t k_least_wide_cost = 16;
/// A nest of less work ends soon enough without looking for cancellation, and so do the turns of a loop in it.
constexpr int64_t k_least_cancellable_work = int64_t{1} << 27;
constexpr int64_t k_least_cancellable_turn = 1024;
/// Shorter rows are quicker one element at a time.
constexpr int64_t k_shortest_masked_sweep = 4;
/// An element in a cache line of its own costs about so many additions.
constexpr int64_t k_scattered_cost = 8;
/// The totals of a row of up to so many vectors are kept in registers.
constexpr int64_t k_most_held_vectors = 2;
constexpr size_t k_no_sweep = ~size_t{0};

/// The first `count` lanes, or all if it is larger. It is positive.
Ssa first_lanes(Ssa count, unsigned lanes) {
  Code& code = count.code();
  const Ssa bits = select(count < lanes, (code.integer(1) << count) - 1, code.integer(-1));
  return convert(LLVMBitCast, convert(lanes == 64 ? LLVMBitCast : LLVMTrunc, bits, code.bits(lanes)),
                 code.type_of(DType::Bool, lanes));
}

Ssa combine(std::string_view operation, DType dtype, Ssa a, Ssa b) {
  return compute({operation, dtype, dtype}, {a, b});
}

Ssa across_lanes(std::string_view operation, DType dtype, Ssa vector, bool in_order) {
  while (!in_order && vector.lanes() > 1 && vector.lanes() % 2 == 0) {
    const unsigned half = vector.lanes() / 2;
    const auto part = [&](unsigned first) { return half == 1 ? lane_of(vector, first) : part_of(vector, first, half); };
    vector = combine(operation, dtype, part(0), part(half));
  }
  Ssa total = lane_of(vector, 0);
  for (unsigned lane = 1; lane < vector.lanes(); ++lane)
    total = combine(operation, dtype, total, lane_of(vector, lane));
  return total;
}

/// The address is a multiple of the vector's size.
void store_past_caches(Ssa vector, Ssa address) {
  Code& code = vector.code();
  LLVMValueRef store = LLVMBuildStore(code.builder(), vector.raw(), address.raw());
  LLVMSetAlignment(store, code.target().vector_bytes);
  code.annotate(store, "nontemporal", {LLVMValueAsMetadata(code.zero(code.bits(32)).like(int64_t{1}).raw())});
}

class NestEmitter {
 public:
  NestEmitter(Code& code, const Nest& nest) : code_(code), nest_(nest), states_(nest.terms.size()) {
    int64_t cost = 1;
    for (const Term& term : nest.terms) cost += cost_in(nest, term);
    unrolled_ = std::max<int64_t>(k_unrolled_cost / cost, 1);
    const auto is_long = [](Ssa length) { return length.known() >= k_shortest_wide_sweep; };
    const auto most_floats = static_cast<int64_t>(code.target().widest_vector_bytes / sizeof(float));
    const auto is_whole = [&](Ssa length) { return length.known() && *length.known() % most_floats == 0; };
    const auto sweeps_far = [&](const Term& term) { return term.kind != Term::Kind::Reduce || is_long(term.number); };
    const bool is_wide = cost >= k_least_wide_cost && (!nest.length || is_long(nest.length) || is_whole(nest.length)) &&
                         std::ranges::all_of(nest.terms, sweeps_far);
    steps_are_usual_ = code.boolean(true);
    const auto expect = [&](const Access& access) {
      if (access.likely_step != 0) steps_are_usual_ = steps_are_usual_ & equal(access.step, access.likely_step);
    };
    for (const Term& term : nest.terms) expect(term.access);
    expect(nest.output);
    vector_bytes_ = is_wide || masks_ ? code.target().widest_vector_bytes : code.target().vector_bytes;
    plan_sweeps();
  }

  /// The range is that of the outermost loop.
  void emit(Ssa begin, Ssa end) {
    if (nest_.outer.empty()) return row({}, begin, end);
    stop_ = nest_.context ? code_.new_block() : nullptr;
    loops({}, begin, end, unrolled_ / vectors_in_row());
    if (stop_ == nullptr) return;
    code_.jump(stop_);
    code_.move_to(stop_);
  }

 private:
  struct State {
    /// For the row: a scalar's value, or the address from which a varying term is read.
    Ssa value;
    /// The first sweep that needs it; a sweep is named by the term that it reduces, the last one by the term count.
    size_t sweep = k_no_sweep;
    /// Where it waits for later sweeps.
    Ssa buffer;
  };

  struct Step {
    size_t sweep;
    Ssa position;
    unsigned lanes;
    /// The lanes that count; none if all do.
    Ssa mask;
    Ssas values;
  };

  using Body = std::function<void(Ssa position, unsigned lanes, Ssa mask)>;

  /// Covers [begin, end), and tells whether vectors did any of it. Where the length is known only at run time, the loop
  /// over single elements also serves for rows with unusual steps.
  Ssa cover(Ssa begin, Ssa end, unsigned lanes, const Body& body) {
    const auto whole = [&](Ssa position, unsigned width) { body(position, width, {}); };
    const auto masked = [&](Ssa position) { body(position, lanes, first_lanes(end - position, lanes)); };
    const Ssa count = end - begin;
    if (!masks_ && steps_are_usual_.known()) {
      sweep(begin, end, lanes, unrolled_, whole);
      return count >= lanes;
    }
    const Ssa end_of_whole = end - binary(LLVMURem, count, lanes);
    const bool always = masks_ && needs_vectors(nest_);
    const Ssa uses_vectors = always ? code_.boolean(true)
                                    : steps_are_usual_ & (count >= (masks_ ? k_shortest_masked_sweep : int64_t{lanes}));
    code_.when(uses_vectors, Odds::Even, [&] {
      code_.loop(begin, end_of_whole, lanes, 1, [&](Ssa position) { whole(position, lanes); });
      if (masks_) code_.when(end_of_whole < end, Odds::Even, [&] { masked(end_of_whole); });
    });
    if (!always) {
      const Ssa rest = select(uses_vectors, masks_ ? end : end_of_whole, begin);
      code_.loop(rest, end, 1, 1, [&](Ssa position) { whole(position, 1); });
    }
    return uses_vectors;
  }

  size_t last_sweep() const { return nest_.terms.size(); }
  Ssa length_of(size_t sweep) const { return sweep == last_sweep() ? nest_.length : nest_.terms[sweep].number; }

  /// Finds where each term is first needed, and gives a buffer to costly ones that a later sweep starts from.
  void plan_sweeps() {
    std::vector<size_t> last_use(states_.size());
    const auto use = [&](size_t term, size_t sweep) {
      states_[term].sweep = std::min(states_[term].sweep, sweep);
      last_use[term] = std::max(last_use[term], sweep);
    };
    use(nest_.root, last_sweep());
    for (size_t i = states_.size(); i-- > 0;) {
      if (states_[i].sweep == k_no_sweep) continue;
      for (const size_t operand : nest_.terms[i].operands) {
        use(operand, nest_.terms[i].kind == Term::Kind::Reduce ? i : states_[i].sweep);
      }
    }
    std::vector<int64_t> costs(states_.size());
    int64_t room = code_.target().nearest_cache_bytes;
    for (size_t i = 0; i < states_.size(); ++i) {
      const Term& term = nest_.terms[i];
      if (!term.varies || states_[i].sweep == k_no_sweep) continue;
      costs[i] = cost_in(nest_, term);
      for (const size_t operand : term.operands) costs[i] = std::min(costs[i] + costs[operand], k_cost_worth_keeping);
      if (costs[i] < k_cost_worth_keeping || last_use[i] == states_[i].sweep) continue;
      const int64_t count = length_of(states_[i].sweep).known().value_or(0);
      const auto size = static_cast<int64_t>(size_of(term.dtype));
      const bool fits_output = nest_.owns_output && last_use[i] == last_sweep() && term.dtype == nest_.output.dtype;
      if (count <= 0 && fits_output && nest_.length && !waits_in_output_) waits_in_output_ = i;
      if (count <= 0 || count > room / size) continue;
      room -= count * size;
      states_[i].buffer = code_.stack_memory(static_cast<size_t>(count * size));
    }
  }

  unsigned lanes_for(DType result) const {
    size_t widest = size_of(result);
    for (const Term& term : nest_.terms) widest = std::max(widest, term.varies ? size_of(term.dtype) : 0);
    return vector_bytes_ / static_cast<unsigned>(widest);
  }

  int64_t vectors_in_row() const {
    int64_t vectors = 0;
    for (size_t sweep = 0; sweep <= last_sweep(); ++sweep) {
      if (sweep < last_sweep() ? nest_.terms[sweep].kind != Term::Kind::Reduce : !nest_.length) continue;
      const int64_t length = std::min(length_of(sweep).known().value_or(INT32_MAX), int64_t{INT32_MAX});
      vectors += (length - 1) / lanes_for(DType::U8) + 1;
    }
    return std::max<int64_t>(vectors, 1);
  }

  bool has_long_turns(size_t loop) const {
    int64_t vectors = vectors_in_row();
    while (++loop < nest_.outer.size() && vectors < k_least_cancellable_turn) {
      vectors *= std::clamp<int64_t>(nest_.outer[loop].known().value_or(INT32_MAX), 1, INT32_MAX);
    }
    return vectors >= k_least_cancellable_turn;
  }

  /// Whether this loop and those within it all add to one short row, whose totals can wait in registers.
  Ssa can_hold_totals(size_t first) const {
    const auto is_reduction = [](const Term& term) { return term.kind == Term::Kind::Reduce; };
    if (nest_.accumulate.empty() || !nest_.length || std::ranges::any_of(nest_.terms, is_reduction))
      return code_.boolean(false);
    size_t summed = nest_.outer.size();
    while (summed > 0 && is_summed(nest_, summed - 1)) --summed;
    if (first != summed) return code_.boolean(false);
    return (nest_.length <= k_most_held_vectors * lanes_for(nest_.output.dtype)) & ~has_many_rows(nest_);
  }

  /// Sweeps outside the remaining loops. Each total still gets its terms in the same order.
  void hold_totals(const Ssas& positions, int64_t unrolled) {
    const Access& output = nest_.output;
    const Ssa target = address_of(output, positions);
    cover(code_.integer(0), nest_.length, lanes_for(output.dtype), [&](Ssa position, unsigned lanes, Ssa mask) {
      const Ssa stride = lanes > 1 ? usual_step(output) : output.step;
      const Ssa address = code_.element(target, output.dtype, position * stride);
      const Ssa start = load_strided(output.dtype, address, stride, lanes, mask);
      const Ssa total = code_.variable(start.type());
      code_.store(start, total);
      const std::function<void(const Ssas&)> add_terms = [&](const Ssas& outer) {
        if (const size_t loop = outer.size(); loop < nest_.outer.size()) {
          return code_.loop(code_.integer(0), nest_.outer[loop], 1, loop + 1 == nest_.outer.size() ? unrolled : 1,
                            [&](Ssa turn) { add_terms(with_last(outer, turn)); });
        }
        start_terms(outer);
        const Ssa value = evaluate(nest_.root, last_sweep(), position, lanes, mask);
        code_.store(combine(nest_.accumulate, output.dtype, code_.load(start.type(), total), value), total);
      };
      add_terms(positions);
      store_strided(output.dtype, code_.load(start.type(), total), address, stride, mask);
    });
  }

  void loops(const Ssas& positions, Ssa begin, Ssa end, int64_t unrolled) {
    const Ssa holds = can_hold_totals(positions.size());
    code_.when(holds, Odds::Even, [&] { hold_totals(positions, unrolled); });
    code_.when(~holds, Odds::Even, [&] { loops_around_rows(positions, begin, end, unrolled); });
  }

  void loops_around_rows(const Ssas& positions, Ssa begin, Ssa end, int64_t unrolled) {
    int64_t inner_turns = 1;
    for (size_t loop = positions.size() + 1; loop < nest_.outer.size() && inner_turns <= unrolled; ++loop) {
      inner_turns *= std::clamp<int64_t>(nest_.outer[loop].known().value_or(INT32_MAX), 1, INT32_MAX);
    }
    const bool polls = stop_ != nullptr && has_long_turns(positions.size());
    code_.loop(begin, end, 1, unrolled / inner_turns, [&](Ssa position) {
      if (polls) code_.require(~is_interrupted(nest_.context), stop_);
      Ssas inner = positions;
      inner.push_back(position);
      if (inner.size() == nest_.outer.size()) {
        row(inner, code_.integer(0), nest_.length);
      } else {
        loops(inner, code_.integer(0), nest_.outer[inner.size()], unrolled);
      }
      if (nest_.carries) carry_now_and_then(nest_, inner);
    });
  }

  Ssa address_of(const Access& access, const Ssas& positions) {
    Ssa offset = code_.integer(0);
    for (size_t loop = 0; loop < positions.size(); ++loop) offset = offset + positions[loop] * access.strides[loop];
    return code_.element(access.data, access.dtype, offset);
  }

  void row(const Ssas& positions, Ssa begin, Ssa end) {
    const Access& output = nest_.output;
    const Ssa target = address_of(output, positions);
    if (waits_in_output_) states_[*waits_in_output_].buffer = target;
    start_terms(positions);
    const auto store = [&](Ssa position, unsigned lanes, Ssa mask) {
      const Ssa stride = !output.step ? code_.integer(0) : (lanes > 1 ? usual_step(output) : output.step);
      const Ssa address = code_.element(target, output.dtype, position * stride);
      Ssa value = evaluate(nest_.root, last_sweep(), position, lanes, mask);
      if (!nest_.accumulate.empty()) {
        value =
            combine(nest_.accumulate, output.dtype, load_strided(output.dtype, address, stride, lanes, mask), value);
      }
      const bool is_whole =
          !mask && lanes == lanes_for(output.dtype) && lanes * size_of(output.dtype) >= code_.target().vector_bytes;
      const Ssa streams = nest_.streams && is_whole ? nest_.streams : code_.boolean(false);
      code_.when(streams, Odds::Unlikely, [&] { store_past_caches(value, address); });
      code_.when(~streams, Odds::Likely, [&] { store_strided(output.dtype, value, address, stride, mask); });
    };
    if (!nest_.length) return store(code_.integer(0), 1, {});
    cover(begin, end, lanes_for(output.dtype), store);
    if (nest_.streams)
      code_.when(nest_.streams, Odds::Unlikely, [&] { code_.call("llvm.x86.sse.sfence", code_.nothing(), {}); });
  }

  /// The elements that a Lookup finds.
  Ssa look_up(const Term& term, Ssa indices) {
    Ssas elements;
    for (unsigned lane = 0; lane < indices.lanes(); ++lane) {
      const Ssa index = lane_of(indices, lane);
      const Ssa offset = select(index < 0, index + term.number, index) * term.access.step;
      elements.push_back(code_.load_elements(term.dtype, code_.element(term.access.data, term.dtype, offset)));
    }
    return vector_of(elements);
  }

  void start_terms(const Ssas& positions) {
    for (size_t i = 0; i < states_.size(); ++i) {
      if (states_[i].sweep != k_no_sweep) states_[i].value = start_term(i, positions);
    }
  }

  Ssa start_term(size_t index, const Ssas& positions) {
    const Term& term = nest_.terms[index];
    if (term.kind == Term::Kind::Scalar) return term.number;
    if (term.kind == Term::Kind::Reduce) return reduce(index);
    if (term.kind == Term::Kind::Read) {
      const Ssa address = address_of(term.access, positions);
      return term.varies ? address : code_.load_elements(term.dtype, address);
    }
    if (term.varies) return {};
    Ssas operands;
    for (const size_t operand : term.operands) operands.push_back(states_[operand].value);
    return term.kind == Term::Kind::Lookup ? look_up(term, operands[0]) : compute(formula_in(nest_, term), operands);
  }

  Ssa evaluate(size_t index, size_t sweep, Ssa position, unsigned lanes, Ssa mask) {
    Step step{sweep, position, lanes, mask, Ssas(states_.size())};
    return evaluate(index, step);
  }

  /// The depth is at most the number of a region's members.
  Ssa evaluate(size_t index, Step& step) {
    const Term& term = nest_.terms[index];
    const State& state = states_[index];
    Ssa& value = step.values[index];
    if (value) return value;
    if (!term.varies) return value = splat(state.value, step.lanes);
    if (term.kind == Term::Kind::Read) {
      const Ssa stride = step.lanes > 1 ? usual_step(term.access) : term.access.step;
      const Ssa address = code_.element(state.value, term.dtype, step.position * stride);
      return value = load_strided(term.dtype, address, stride, step.lanes, step.mask);
    }
    if (term.kind == Term::Kind::Position) {
      const Ssa first = cast(step.position, DType::I64, term.dtype);
      Ssas offsets;
      for (int64_t lane = 0; lane < step.lanes; ++lane) offsets.push_back(first.like(lane));
      return value = splat(first, step.lanes) + vector_of(offsets);
    }
    const Ssa kept = state.buffer ? code_.element(state.buffer, term.dtype, step.position) : Ssa();
    if (kept && step.sweep != state.sweep)
      return value = load_strided(term.dtype, kept, code_.integer(1), step.lanes, step.mask);
    Ssas operands;
    for (const size_t operand : term.operands) operands.push_back(evaluate(operand, step));
    value = term.kind == Term::Kind::Lookup ? look_up(term, operands[0]) : compute(formula_in(nest_, term), operands);
    if (kept) store_strided(term.dtype, value, kept, code_.integer(1), step.mask);
    return value;
  }

  Ssa reduce(size_t index) {
    const Term& term = nest_.terms[index];
    const int64_t length = term.number.known().value_or(INT64_MAX);
    const bool adds_reals = is_float(term.dtype) && term.operation == ops::add;
    const DType wide = adds_reals && length > k_longest_narrow_sum ? DType::F64 : term.dtype;
    const bool in_order = adds_reals && length < k_shortest_unordered_sum;
    unsigned lanes = lanes_for(term.dtype) * (term.number.known() >= k_shortest_paired_sweep ? 2 : 1);
    if (in_order) lanes = k_shortest_unordered_sum;

    const Ssa identity = identity_of(code_, term.operation, wide);
    // What fills no vector is added without widening, so that a short row gives NumPy's bits.
    const Ssa scalar = code_.variable(code_.type_of(term.dtype));
    const Ssa vector = code_.variable(code_.type_of(wide, lanes));
    code_.store(identity_of(code_, term.operation, term.dtype), scalar);
    // Adding to -0.0 changes nothing, so the first addition folds.
    code_.store(splat(adds_reals ? -identity : identity, lanes), vector);
    const Ssa carry = adds_reals && wide == term.dtype && length > k_longest_plain_sum
                          ? code_.variable(code_.type_of(wide, lanes))
                          : Ssa();
    if (carry) code_.store(splat(-identity, lanes), carry);
    const auto add_to = [&](Ssa total, DType dtype, Ssa value) {
      code_.store(combine(term.operation, dtype, code_.load(value.type(), total), value), total);
    };
    const Ssa used_vectors = cover(code_.integer(0), term.number, lanes, [&](Ssa position, unsigned width, Ssa mask) {
      Ssa value = evaluate(term.operands[0], index, position, width, mask);
      if (mask) {
        const Ssa neutral = identity_of(code_, term.operation, term.dtype);
        value = select(mask, value, splat(adds_reals ? -neutral : neutral, width));
      }
      if (width != lanes) return add_to(scalar, term.dtype, across_lanes(term.operation, term.dtype, value, in_order));
      add_to(vector, wide, cast(value, term.dtype, wide));
      if (!carry) return;
      code_.when(equal((position + lanes) & (k_terms_per_carry * lanes - 1), 0), Odds::Unlikely, [&] {
        const auto [carried, rest] = two_sum(code_.load(value.type(), carry), code_.load(value.type(), vector));
        code_.store(carried, carry);
        code_.store(rest, vector);
      });
    });
    code_.when(used_vectors, Odds::Even, [&] {
      if (carry) add_to(vector, wide, code_.load(code_.type_of(wide, lanes), carry));
      const Ssa totals = code_.load(code_.type_of(wide, lanes), vector);
      Ssa total = cast(across_lanes(term.operation, wide, totals, false), wide, term.dtype);
      if (masks_ && adds_reals) {
        total = code_.unless(term.number < k_shortest_unordered_sum, total, [&] {
          const Ssa few = cast(part_of(totals, 0, k_shortest_unordered_sum - 1), wide, term.dtype);
          return across_lanes(term.operation, term.dtype, few, true);
        });
      }
      add_to(scalar, term.dtype, total);
    });
    return code_.load(code_.type_of(term.dtype), scalar);
  }

  Code& code_;
  const Nest& nest_;
  std::vector<State> states_;
  int64_t unrolled_;
  unsigned vector_bytes_;
  bool masks_ = can_mask(code_.target(), nest_);
  /// Whether all likely steps are what they nearly always are.
  Ssa steps_are_usual_;
  /// The term whose buffer is the row of the output.
  std::optional<size_t> waits_in_output_;
  /// Where the loops end early.
  Block stop_ = nullptr;
};

/// All that the nest takes from the function around it.
std::vector<Ssa*> captures_of(Nest& nest) {
  std::vector<Ssa*> captures;
  const auto add = [&](Ssa& value) {
    if (value && LLVMIsConstant(value.raw()) == 0) captures.push_back(&value);
  };
  const auto add_access = [&](Access& access) {
    add(access.data);
    add(access.step);
    for (Ssa& stride : access.strides) add(stride);
  };
  for (Ssa& turns : nest.outer) add(turns);
  add(nest.length);
  add(nest.context);
  add(nest.carries);
  add_access(nest.output);
  for (Term& term : nest.terms) {
    add(term.number);
    add_access(term.access);
  }
  return captures;
}

/// The loop whose turns threads can share: the outermost one whose turns write to different elements. The sweep along
/// the row counts as the loop after the outer ones. Each total still gets its terms in the same order.
std::optional<size_t> shared_loop(const Nest& nest, bool reduces) {
  for (size_t loop = 0; loop < nest.outer.size(); ++loop) {
    if (nest.accumulate.empty() || nest.output.strides[loop].known() != 0) return loop;
  }
  return nest.length && !reduces ? std::optional(nest.outer.size()) : std::nullopt;
}

/// Leaves the turns from `begin` to before `end` of a loop that is not the outermost.
void narrow_to(Nest& nest, size_t loop, Ssa begin, Ssa end) {
  Code& code = begin.code();
  const bool is_sweep = loop == nest.outer.size();
  const auto advance = [&](Access& access) {
    if (const Ssa stride = is_sweep ? access.step : access.strides[loop])
      access.data = code.element(access.data, access.dtype, begin * stride);
  };
  for (Term& term : nest.terms) {
    if (term.kind == Term::Kind::Read) advance(term.access);
  }
  advance(nest.output);
  (is_sweep ? nest.length : nest.outer[loop]) = end - begin;
  if (nest.carries)
    nest.carries =
        code.element(nest.carries, nest.output.dtype, is_sweep ? begin : begin * totals_from(nest, loop + 1));
}

void emit_on_threads(Values& values, Nest nest, size_t loop, Ssa work) {
  Code& code = values.code();
  const bool is_sweep = loop == nest.outer.size();
  const Ssa count = is_sweep ? nest.length : nest.outer[loop];
  const std::vector<Ssa*> captures = captures_of(nest);
  Ssas captured;
  for (const Ssa* capture : captures) {
    if (std::find(captured.begin(), captured.end(), *capture) == captured.end()) captured.push_back(*capture);
  }
  LLVMValueRef body = code.declare("", code.nothing(), {code.pointer(), code.word(), code.word()});
  LLVMSetLinkage(body, LLVMInternalLinkage);
  code.define(body, [&](const Ssas& parameters) {
    Ssas loaded;
    for (const Ssa value : captured)
      loaded.push_back(code.load(value.type(), parameters[0], loaded.size() * sizeof(int64_t)));
    for (Ssa* capture : captures) {
      *capture = loaded[static_cast<size_t>(std::find(captured.begin(), captured.end(), *capture) - captured.begin())];
    }
    // A new array starts on a cache line, and so does each thread's share of it.
    if (nest.owns_output && nest.outer.empty() && nest.output.dtype != DType::Bool)
      nest.streams = nest.length >= cpu::k_least_streamed_bytes / static_cast<int64_t>(size_of(nest.output.dtype));
    if (loop > 0) narrow_to(nest, loop, parameters[1], parameters[2]);
    NestEmitter(code, nest)
        .emit(loop > 0 ? code.integer(0) : parameters[1], loop > 0 ? nest.outer.front() : parameters[2]);
    LLVMBuildRetVoid(code.builder());
  });
  const Ssa share = code.integer(is_sweep ? k_row_share : 1);
  const Ssa passed = values.pass(captured);
  const Ssa is_short = below(work, 2 * k_work_per_thread);
  code.when(is_short & (count > 0), Odds::Even, [&] { code.call(body, {passed, code.integer(0), count}); });
  code.when(~is_short, Odds::Even,
            [&] { values.support("graft_run_loops", code.nothing(), {code.wrap(body), passed, count, share, work}); });
}

}  // namespace

void sweep(Ssa begin, Ssa end, unsigned lanes, int64_t unrolled, const std::function<void(Ssa, unsigned)>& body) {
  Code& code = begin.code();
  const Ssa rest = binary(LLVMURem, end - begin, lanes);
  code.loop(begin, end - rest, lanes, unrolled, [&](Ssa position) { body(position, lanes); });
  if (!rest.known()) return code.loop(end - rest, end, 1, 1, [&](Ssa position) { body(position, 1); });
  if (rest.known() > 0) body(end - rest, static_cast<unsigned>(*rest.known()));
}

void emit_nest(Values& values, Nest nest) {
  Code& code = values.code();
  int64_t cost = is_scattered(nest.output) ? k_scattered_cost : 1;
  Ssa row = nest.length;
  bool reduces = false;
  for (const Term& term : nest.terms) {
    cost += term.kind == Term::Kind::Read && is_scattered(term.access) ? k_scattered_cost : cost_in(nest, term);
    reduces = reduces || term.kind == Term::Kind::Reduce;
    if (term.kind == Term::Kind::Reduce && !row) row = term.number;
  }
  const Ssa work = product_of(code, nest.outer) * (row ? row : code.integer(1)) * cost;
  std::optional<size_t> shared = shared_loop(nest, reduces);
  // A short row is better kept whole and of a known length.
  if (shared > 0 && shared == nest.outer.size() && nest.length.known().value_or(0) < 2 * k_row_share) shared.reset();
  const int64_t most_work = work.known().value_or(INT64_MAX);
  // With broadcasting, the work of several loops is not bounded by the size of any array.
  const bool cancellable = !nest.outer.empty() && most_work >= k_least_cancellable_work;
  if (cancellable) nest.context = values.context();
  begin_carries(values, nest);
  if (shared && !values.is_isolated() && most_work >= 2 * k_work_per_thread) {
    emit_on_threads(values, nest, *shared, work);
  } else {
    NestEmitter(code, nest).emit(code.integer(0), nest.outer.empty() ? nest.length : nest.outer.front());
  }
  if (nest.carries) end_carries(nest);
  if (cancellable) values.poll();
}

}  // namespace graft::native
