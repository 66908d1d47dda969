// Runs the nest once, on formulas in place of numbers.
//
// A variable that starts as `0.0` and then holds a NumPy scalar is a union, so the loop branches on its member. Such a
// branch has no condition here: all its sides must give the same formulas.
#include "array_form.hpp"

#include <graft/loops/schedule.hpp>

namespace graft::loops {
namespace {

using Kind = Expression::Kind;

constexpr size_t k_most_axes = 6;

[[noreturn]] void give_up() { throw Obstacle{"it has no form on whole arrays"}; }

/// A formula, to which a *total* may be added: what a variable or an element has at the start of a loop's turn.
struct Symbol {
  size_t expression = k_none;
  size_t total = k_none;
  /// Of the tag of a union: its member, if that is known.
  Type member;

  bool operator==(const Symbol&) const = default;
};

/// On the way into a block.
struct State {
  /// The turns that take this way; k_none for all.
  size_t mask = k_none;
  /// Below 1 on one side of a branch on a member.
  double share = 1;
  /// By tensor that is written.
  std::map<size_t, Symbol> contents;
  /// On the side of a member that has a known value, the code has that constant in place of the union's `payload`.
  std::optional<double> constant;
  Symbol payload;
};

std::optional<double> number_in(Type type) {
  if (!type.is_scalar() || !type.is_known()) return {};
  return is_float(type.dtype()) ? type.value().real() : static_cast<double>(type.value().integer());
}

/// The element type in which a union of scalars is held: that of its NumPy scalar, or else its widest Python number's.
DType common_dtype(Type type) {
  Type best;
  for (const Type member : type.alternatives()) {
    if (!member.is_scalar() || (best && best.is(graft::Kind::Scalar) && member.is(graft::Kind::Scalar))) give_up();
    if (!best || member.is(graft::Kind::Scalar) || (best.is(graft::Kind::Number) && is_float(member.dtype())))
      best = member;
  }
  const auto fits = [&](Type member) { return is_float(best.dtype()) || member.dtype() == best.dtype(); };
  if (!std::ranges::all_of(type.alternatives(), fits)) give_up();
  return best.dtype();
}

class Runner {
 public:
  Runner(const Nest& nest, const Bounds& bounds)
      : nest_(nest), bounds_(bounds), symbols_(nest.values.size()), arrivals_(nest.blocks.size()) {}

  ArrayForm run() {
    if (nest_.loops.size() > k_most_axes) give_up();
    for (const NestLoop& loop : nest_.loops) {
      if (nest_.is_inside(loop.counter.value().start, 0) || nest_.is_inside(loop.counter.value().bound, 0)) give_up();
    }
    arrivals_[0][0] = first_state();
    for (size_t block = 0; block < nest_.blocks.size(); ++block) run_block(block);
    return std::move(form_);
  }

 private:
  // Formulas

  const Expression& at(size_t expression) const { return form_.expressions[expression]; }

  size_t add(Expression made) {
    if (made.dtype == DType::F16 || made.dtype == DType::BF16) give_up();
    for (const size_t operand : made.operands) {
      made.axes |= at(operand).axes;
      made.may_round |= at(operand).may_round;
    }
    if (made.kind == Kind::Sum) made.axes &= ~(1U << made.subject);
    Vertices key{static_cast<size_t>(made.kind), static_cast<size_t>(made.dtype), made.subject, made.op.id(),
                 made.attrs.id()};
    key.insert(key.end(), made.operands.begin(), made.operands.end());
    const auto [entry, is_new] = known_.try_emplace(key, form_.expressions.size());
    if (is_new) form_.expressions.push_back(std::move(made));
    return entry->second;
  }

  size_t apply(const OpName& op, DType dtype, const Vertices& operands, const Entries& attrs = {}) {
    return add({Kind::Apply, dtype, k_none, module_.op(op), module_.dict(attrs), operands});
  }

  size_t cast(size_t expression, DType dtype) {
    return at(expression).dtype == dtype ? expression : apply(ops::cast, dtype, {expression}, {{"dtype", dtype}});
  }

  /// In these two, k_none stands for no term, and for a mask that is always true.
  size_t plus(size_t a, size_t b) {
    return a == k_none || b == k_none ? std::min(a, b) : apply(ops::add, at(a).dtype, {a, b});
  }
  size_t both(size_t a, size_t b) { return a == k_none ? b : apply(ops::bit_and, DType::Bool, {a, b}); }
  size_t opposite(size_t mask) { return apply(ops::bit_not, DType::Bool, {mask}); }

  size_t sum(size_t term, size_t loop) {
    if (term == k_none) return k_none;
    const Expression own = at(term);
    if (own.kind == Kind::Apply && own.op.is(ops::negate))
      return apply(ops::negate, own.dtype, {sum(own.operands[0], loop)});
    return add({Kind::Sum, own.dtype, loop, {}, {}, {term}});
  }

  // Steps

  Symbol symbol_in(const State& state, size_t value) const {
    const Symbol& own = symbols_[value];
    if (!state.constant || own.total != k_none || own.expression == k_none || at(own.expression).kind != Kind::Steady)
      return own;
    const std::optional<double> number = number_in(nest_.values[at(own.expression).subject].type);
    return number && std::bit_cast<int64_t>(*number) == std::bit_cast<int64_t>(*state.constant) ? state.payload : own;
  }

  Symbol symbol_of(size_t value) const { return symbol_in(state_, value); }

  /// The formula of a value that needs no total.
  size_t plain(size_t value) const {
    const Symbol symbol = symbol_of(value);
    if (symbol.total != k_none || symbol.expression == k_none ||
        at(symbol.expression).dtype != nest_.values[value].type.dtype())
      give_up();
    return symbol.expression;
  }

  size_t elements_at(size_t access) {
    Expression made{Kind::Elements, nest_.values[nest_.values[access].operands[0]].type.dtype(), access};
    for (const Walk& walk : walks_of(nest_, bounds_, access)) made.axes |= walk.loop != k_none ? 1U << walk.loop : 0;
    return add(made);
  }

  State first_state() {
    State state;
    for (const NestAccess& write : nest_.accesses) {
      if (!write.writes || state.contents.contains(write.tensor)) continue;
      for (const NestAccess& other : nest_.accesses) {
        if (other.tensor == write.tensor &&
            walks_of(nest_, bounds_, other.step) != walks_of(nest_, bounds_, write.step))
          give_up();
      }
      state.contents[write.tensor] = {elements_at(write.step)};
      written_[write.tensor] = state.contents[write.tensor].expression;
    }
    return state;
  }

  Symbol run_step(size_t index) {
    const NestValue& value = nest_.values[index];
    const size_t first = value.operands.empty() ? k_none : value.operands[0];
    switch (value.role) {
      case Role::Tag: return {.member = first == k_none ? value.subject : Type()};
      case Role::Payload: {
        const Type type = nest_.values[first].type;
        return type.is(graft::Kind::Union) ? Symbol{add({Kind::Member, common_dtype(type), first})} : symbol_of(first);
      }
      case Role::Last:
      case Role::Which:
      case Role::Narrow: return symbol_of(first);
      case Role::Read: return state_.contents.contains(first) ? state_.contents.at(first) : Symbol{elements_at(index)};
      case Role::Write:
        return state_.contents.at(first) = in_dtype(symbol_of(value.operands.back()), nest_.values[first].type.dtype());
      case Role::Check: add_condition(value, state_.mask); return {};
      case Role::Touch: return {};
      default: break;
    }
    const auto is_steady = [&](size_t operand) {
      const Role role = nest_.values[operand].role;
      return role == Role::Input || role == Role::Other || (role == Role::Scalar && is_steady_formula(operand));
    };
    if (value.block != 0 || !std::ranges::all_of(value.operands, is_steady)) return compute(value);
    return value.type.is_scalar() ? Symbol{add({Kind::Steady, value.type.dtype(), index})} : Symbol();
  }

  bool is_steady_formula(size_t value) const {
    return symbols_[value].expression != k_none && at(symbols_[value].expression).subject == value;
  }

  void add_condition(const NestValue& check, size_t mask) {
    if (check.node.is(ops::check_overflow)) return;  // The guard covers it.
    const size_t passes = cast(plain(check.operands.back()), DType::Bool);
    form_.conditions.push_back(mask == k_none ? passes : apply(ops::bit_or, DType::Bool, {passes, opposite(mask)}));
  }

  DType dtype_of(const Symbol& symbol) const {
    if (symbol.total == k_none && symbol.expression == k_none) give_up();
    return symbol.total != k_none ? totals_[symbol.total].dtype : at(symbol.expression).dtype;
  }

  Symbol in_dtype(const Symbol& symbol, DType dtype) {
    if (dtype_of(symbol) == dtype) return symbol;
    if (symbol.total != k_none) give_up();
    return {cast(symbol.expression, dtype)};
  }

  Symbol compute(const NestValue& value) {
    const Node step = value.node;
    const DType dtype = value.type.dtype();
    if (value.role != Role::Scalar) give_up();
    if (!step.op().has(GRAFT_OP_ELEMENTWISE)) {
      // A step for rare cases, such as the quotient of two huge integers. No turn may come here.
      if (state_.mask == k_none) give_up();
      form_.conditions.push_back(opposite(state_.mask));
      return {add({Kind::Zero, dtype})};
    }
    if (step.is(ops::cast) && dtype_of(symbol_of(value.operands[0])) == dtype) return symbol_of(value.operands[0]);
    const auto has_total = [&](size_t operand) { return symbol_of(operand).total != k_none; };
    if (step.is(ops::add, ops::subtract) && std::ranges::any_of(value.operands, has_total)) return add_to_total(value);
    Expression made{Kind::Apply, dtype, k_none, step.op(), step.attrs()};
    for (const size_t operand : value.operands) made.operands.push_back(plain(operand));
    made.may_round =
        is_float(dtype) && (value.type.is(graft::Kind::Scalar) || step.is(ops::sqrt) || is_mathematical_function(step));
    return {add(made)};
  }

  /// A sum changes the order of its terms, which a sum of Python floats must keep unless the terms are inexact anyway.
  Symbol add_to_total(const NestValue& value) {
    const size_t side = value.node.is(ops::add) && symbol_of(value.operands[0]).total == k_none ? 1 : 0;
    const Symbol running = symbol_of(value.operands[side]);
    size_t term = plain(value.operands[1 - side]);
    const bool must_be_exact = value.type.is(graft::Kind::Number) && !at(term).may_round;
    if (must_be_exact || dtype_of(running) != value.type.dtype() || value.type.dtype() == DType::Bool) give_up();
    if (value.node.is(ops::subtract)) term = apply(ops::negate, at(term).dtype, {term});
    return {plus(running.expression, term), running.total};
  }

  // Branches

  /// The symbol that is `chosen` on the turns that come in this state, and `other` on the rest.
  Symbol merge(const State& state, const Symbol& chosen, const Symbol& other) {
    if (chosen == other) return chosen;
    if (chosen.total != other.total || state.mask == k_none) give_up();
    const DType dtype = dtype_of(chosen);
    const auto term = [&](const Symbol& side) {
      return side.expression != k_none ? side.expression : add({Kind::Zero, dtype});
    };
    return {apply(ops::select, dtype, {state.mask, term(chosen), term(other)}), chosen.total};
  }

  /// `symbol_from(predecessor, state)` gives each way's. Ways with one mask are the sides of a branch on a member.
  template <class SymbolFrom>
  Symbol merge_ways(size_t block, const SymbolFrom& symbol_from) {
    std::map<size_t, Symbol> by_mask;
    std::optional<Symbol> merged;
    for (const auto& [from, state] : arrivals_[block]) {
      const Symbol given = symbol_from(from, state);
      const auto [earlier, is_new] = by_mask.try_emplace(state.mask, given);
      if (earlier->second != given) give_up();
      if (is_new) merged = merged ? merge(state, given, *merged) : given;
    }
    return merged.value();
  }

  bool is_tag(size_t join) const {
    if (join == 0) return false;
    const NestValue& before = nest_.values[join - 1];
    return before.role == Role::Join && before.node == nest_.values[join].node &&
           before.block == nest_.values[join].block;
  }

  Symbol join_ways(size_t block, size_t join) {
    const NestValue& value = nest_.values[join];
    const Vertices& predecessors = nest_.blocks[block].predecessors;
    const auto given = [&](size_t from) {
      const auto edge = static_cast<size_t>(std::ranges::find(predecessors, from) - predecessors.begin());
      return symbol_in(arrivals_[block].at(from), value.operands[edge]);
    };
    if (!is_tag(join))
      return merge_ways(
          block, [&](size_t from, const State&) { return in_dtype(given(from), common_dtype(value.node.type())); });
    const Symbol first = given(arrivals_[block].begin()->first);
    return std::ranges::all_of(arrivals_[block], [&](const auto& way) { return given(way.first) == first; }) ? first
                                                                                                             : Symbol();
  }

  State merge_states(size_t block) {
    std::map<size_t, double> shares;
    for (const auto& [from, state] : arrivals_[block]) shares[state.mask] += state.share;
    State merged{shares.begin()->first, shares.begin()->second};
    for (const auto& [mask, share] : shares) {
      if (shares.size() > 1 && (!is_whole(share) || mask == k_none)) give_up();
      if (mask != shares.begin()->first) merged.mask = apply(ops::bit_or, DType::Bool, {merged.mask, mask});
    }
    if (arrivals_[block].size() == 1) merged = arrivals_[block].begin()->second;
    const NestBlock& own = nest_.blocks[block];
    if (own.is_unconditional) merged.mask = masks_.at(own.loop);
    for (const auto& entry : written_)
      merged.contents[entry.first] =
          merge_ways(block, [&](size_t, const State& state) { return state.contents.at(entry.first); });
    for (const size_t join : own.joins) symbols_[join] = join_ways(block, join);
    return merged;
  }

  static bool is_whole(double share) { return share > 0.999; }

  void arrive(size_t from, size_t to, const State& state) {
    if (!arrivals_[to].try_emplace(from, state).second) give_up();
  }

  void branch(size_t index, State state) {
    const NestBlock& block = nest_.blocks[index];
    if (block.condition == k_none) return arrive(index, block.successors.at(0), state);
    const NestValue& test = nest_.values[block.condition];
    if (test.role != Role::Which) {
      if (!is_whole(state.share) || block.successors.size() != 2) give_up();
      const size_t outer = state.mask, holds = plain(block.condition);
      for (size_t side = 0; side < 2; ++side) {
        state.mask = both(outer, side == 1 ? holds : opposite(holds));
        arrive(index, block.successors[side], state);
      }
      return;
    }
    const Type member = symbols_[block.condition].member;
    const Types members = test.node.attr("type").type().children();
    if (!member) state.share /= static_cast<double>(block.successors.size());
    size_t tag = test.operands[0];
    while (nest_.values[tag].role == Role::Last) tag = nest_.values[tag].operands[0];
    const bool has_payload = !member && nest_.values[tag].role == Role::Join;
    if (has_payload) state.payload = symbols_[tag - 1];
    for (size_t side = 0; side < block.successors.size(); ++side) {
      if (!member) state.constant = has_payload ? number_in(members.at(side)) : std::nullopt;
      if (!member || same_alternative(member, members.at(side))) arrive(index, block.successors[side], state);
    }
  }

  // Loops

  struct Total {
    DType dtype;
    /// What it has before its loop.
    Symbol before;
  };

  Symbol start_total(DType dtype, const Symbol& before) {
    totals_.push_back({dtype, before});
    return {k_none, totals_.size() - 1};
  }

  Symbol finish_total(const Symbol& start, const Symbol& end, size_t loop) {
    if (end.total != start.total) give_up();
    const Symbol before = totals_[start.total].before;
    return {plus(before.expression, sum(end.expression, loop)), before.total};
  }

  void enter_loop(size_t loop, State& state) {
    const NestLoop& own = nest_.loops[loop];
    if (!is_whole(state.share)) give_up();
    masks_[loop] = state.mask;
    for (const size_t join : nest_.blocks[own.header].joins) {
      const Symbol before = symbols_[nest_.values[join].operands[0]];
      if (join == own.counter.value().value) {
        symbols_[join] = {add({Kind::Counter, DType::I64, loop, {}, {}, {}, 1U << loop})};
      } else if (is_tag(join)) {
        symbols_[join] = start_total(DType::Invalid, before);
      } else {
        const DType dtype = common_dtype(nest_.values[join].node.type());
        symbols_[join] = start_total(dtype, in_dtype(before, dtype));
      }
    }
    for (const NestAccess& write : nest_.accesses) {
      if (!write.writes || !nest_.is_inside(write.step, loop) || (at(written_.at(write.tensor)).axes >> loop & 1) != 0)
        continue;
      Symbol& content = state.contents.at(write.tensor);
      if (!summed_[loop].contains(write.tensor))
        summed_[loop][write.tensor] = content = start_total(dtype_of(content), content);
    }
  }

  /// The guard has shown that the loop has turns.
  void leave_loop(size_t loop, State& state) {
    const NestLoop& own = nest_.loops[loop];
    const Vertices& joins = nest_.blocks[own.header].joins;
    std::vector<Symbol> lasts;
    for (const size_t join : joins) {
      const Symbol start = symbols_[join], end = symbols_[nest_.values[join].operands[1]];
      if (join == own.counter.value().value) {
        lasts.emplace_back();
      } else {
        lasts.push_back(!is_tag(join)  ? finish_total(start, end, loop)
                        : end == start ? totals_[start.total].before
                                       : Symbol{.member = end.member});
      }
    }
    for (size_t i = 0; i < joins.size(); ++i) symbols_[joins[i]] = lasts[i];
    for (const auto& [tensor, start] : summed_[loop])
      state.contents[tensor] = finish_total(start, state.contents[tensor], loop);
    loop == 0 ? finish(state) : arrive(own.header, nest_.blocks[own.header].successors[0], state);
  }

  void finish(const State& state) {
    for (const auto& [tensor, content] : state.contents) {
      if (content.total != k_none) give_up();  // It keeps each step of a sum, as in `s += x[i]; z[i] = s`.
      form_.writes.emplace_back(at(written_.at(tensor)).subject, content.expression);
    }
    for (const auto& [parameter, joins] : nest_.carried) {
      if (joins[0] == nest_.loops[0].counter.value().value) continue;
      const Type type = joins.size() == 1 ? parameter.type() : symbols_[joins[1]].member;
      if (!type || type.dtype() != dtype_of(symbols_[joins[0]])) give_up();
      form_.variables.push_back({parameter, symbols_[joins[0]].expression, type});
    }
  }

  void run_block(size_t index) {
    if (arrivals_[index].empty()) return;
    const NestBlock& block = nest_.blocks[index];
    const bool is_header = block.loop != k_none && nest_.loops[block.loop].header == index;
    state_ = index == 0 || is_header ? arrivals_[index].begin()->second : merge_states(index);
    if (is_header) {
      enter_loop(block.loop, state_);
      return arrive(index, index + 1, state_);
    }
    for (const size_t step : block.steps) symbols_[step] = run_step(step);
    block.loop != k_none&& nest_.loops[block.loop].latch == index ? leave_loop(block.loop, state_)
                                                                  : branch(index, state_);
  }

  const Nest& nest_;
  const Bounds& bounds_;
  Module module_ = nest_.loops[0].label.module();
  ArrayForm form_;
  /// In the current block.
  State state_;
  std::map<Vertices, size_t> known_;
  /// By value, and by block and predecessor.
  std::vector<Symbol> symbols_;
  std::vector<std::map<size_t, State>> arrivals_;
  std::vector<Total> totals_;
  /// The first elements of each tensor that is written.
  std::map<size_t, size_t> written_;
  /// By loop: its mask, and the totals of the tensors to whose elements it adds.
  std::map<size_t, size_t> masks_;
  std::map<size_t, std::map<size_t, Symbol>> summed_;
};

}  // namespace

std::vector<Walk> walks_of(const Nest& nest, const Bounds& bounds, size_t access) {
  std::vector<Walk> walks;
  for (const size_t index : indices_of(nest.values[access])) {
    Walk walk{.offset = bounds.of(index)};
    for (size_t loop = 0; loop < nest.loops.size() && walk.loop == k_none; ++loop) {
      const auto [factor, offset] = bounds.of(index).split(nest.loops[loop].counter.value().value);
      if (factor.constant() == 0) continue;
      if (!factor.constant() || std::ranges::count(walks, loop, &Walk::loop) != 0) give_up();
      walk = {loop, factor.constant().value_or(0), offset};
    }
    if (!bounds.is_steady(walk.offset, 0)) give_up();
    walks.push_back(walk);
  }
  return walks;
}

ArrayForm find_array_form(const Nest& nest, const Bounds& bounds) { return Runner(nest, bounds).run(); }

}  // namespace graft::loops
