// Finds the nests whose turns are independent, and reads and writes their *schedules*: notes on the label at the top of
// a loop that say how to run it.
//
// A schedule never changes a result. A backend follows those notes that the analyses here allow, and ignores the rest.
#pragma once

#include <memory>

#include "../analysis/placement.hpp"
#include "../plugin.hpp"
#include "lanes.hpp"
#include "nest_builder.hpp"

namespace graft::loops {

namespace note {
/// Whether its turns are independent. The outermost loop with true is the root of a nest.
inline constexpr std::string_view independent = "independent";
/// True: threads share its turns. Only for the root.
inline constexpr std::string_view threads = "threads";
/// So many vectors of its turns run side by side.
inline constexpr std::string_view vectors = "vectors";
/// It trades places with its inner loop: all its turns do so many turns of that loop, before any does the next ones.
inline constexpr std::string_view strip = "strip";
/// True: elements that it uses on every turn are read before it, and written after it.
inline constexpr std::string_view registers = "registers";
/// True: its lanes read a table that they use many times from a transposed copy, in which they are neighbours.
inline constexpr std::string_view packs = "packs";
}  // namespace note

/// A note that is a bool or a number; 0 if there is none.
inline int64_t flag_of(Node label, std::string_view key) {
  const Attr value = label.notes()[key];
  return value.kind() == GRAFT_ATTR_BOOL || value.kind() == GRAFT_ATTR_INTEGER ? value.integer() : 0;
}

/// Adds a clause to what `graft opt --remarks` and the report say about a loop.
inline void remark(Node label, const std::string& clause) {
  const std::string_view before = label.notes()["remark"].string("");
  if (before.find(clause) != std::string_view::npos) return;
  label.set_notes(label.notes().with("remark", text(before, before.empty() ? "loop: " : "; ", clause)));
}

/// What a cost model takes for the turns of a loop where they are not known.
inline constexpr int64_t k_usual_turns = 32;

/// Accesses of an inner loop to one element that can stay in a register.
struct Resident {
  std::vector<const NestAccess*> accesses;
  Provisos provisos;
};

/// A nest whose root has independent turns, with its analyses.
struct Analysis {
  explicit Analysis(Nest built) : nest(std::move(built)), provisos(dependences.of(0)), tail(dependences.tail()) {}
  Analysis(const Analysis&) = delete;
  Analysis& operator=(const Analysis&) = delete;
  ~Analysis() = default;

  Nest nest;
  Bounds bounds{nest};
  Dependences dependences{nest, bounds};
  Provisos provisos;
  Tail tail;

  int64_t noted(size_t loop, std::string_view key) const { return flag_of(nest.loops[loop].label, key); }

  /// Sets a note, and says in a clause what it does.
  void schedule(size_t loop, std::string_view key, const Literal& value, const std::string& clause) const {
    const Node label = nest.loops[loop].label;
    label.set_notes(label.notes().with(key, value));
    remark(label, clause);
  }

  bool is_scheduled() const {
    for (size_t loop = 0; loop < nest.loops.size(); ++loop) {
      if (noted(loop, note::threads) + noted(loop, note::vectors) + noted(loop, note::strip) > 0) return true;
    }
    return false;
  }

  std::vector<Resident> residents(size_t loop) {
    std::vector<Resident> found;
    std::vector<const NestAccess*> inside;
    for (const NestAccess& access : nest.accesses) {
      if (nest.is_inside(access.step, loop)) inside.push_back(&access);
    }
    const auto changes = [&](size_t index) { return index == k_none || nest.is_inside(index, loop); };
    for (const NestAccess* first : inside) {
      if (changes(first->tensor) || std::ranges::any_of(first->indices, changes)) continue;
      Resident resident;
      bool is_alone = true;
      for (const NestAccess* other : inside) {
        if (other->tensor != first->tensor) continue;
        const Role role = nest.values[other->step].role;
        if (other->indices == first->indices && (role == Role::Read || role == Role::Write)) {
          resident.accesses.push_back(other);
        } else if (dependences.is_written(first->tensor)) {
          is_alone = is_alone && dependences.never_meet(*first, *other, loop, resident.provisos);
        }
      }
      if (is_alone && !resident.accesses.empty() && resident.accesses[0] == first) found.push_back(std::move(resident));
    }
    return found;
  }

  /// The tensors that are worth a copy for the lanes of a loop, each with the axis that should then be the last.
  std::map<size_t, size_t> packable(size_t loop, const Lanes& lanes) const {
    std::map<size_t, size_t> axes;
    std::set<size_t> reused, excluded;
    for (const NestValue& value : nest.values) {
      if (value.role == Role::Other && value.block != 0) excluded.insert(value.operands.begin(), value.operands.end());
    }
    for (const NestAccess& access : nest.accesses) {
      if (access.writes || !nest.is_inside(access.step, loop) || nest.is_inside(access.tensor, 0))
        excluded.insert(access.tensor);
      if (excluded.contains(access.tensor) || lanes.are_uniform(access.indices)) continue;
      const size_t axis = lanes.moving_axis(access.indices);
      if (axis == k_none || lanes.is_contiguous(access.indices) ||
          axes.try_emplace(access.tensor, axis).first->second != axis)
        excluded.insert(access.tensor);
      if (is_read_again(access)) reused.insert(access.tensor);
    }
    std::erase_if(axes,
                  [&](const auto& entry) { return excluded.contains(entry.first) || !reused.contains(entry.first); });
    return axes;
  }

  /// Whether a loop around the access repeats it, and not so that it could stay in a register.
  bool is_read_again(const NestAccess& access) const {
    bool has_moved = false;
    for (size_t loop = nest.loop_of(access.step); loop != k_none; loop = nest.loops[loop].parent) {
      const std::optional<NestCounter>& counter = nest.loops[loop].counter;
      const bool moves = !counter || std::ranges::any_of(access.indices, [&](size_t index) {
        return bounds.of(index).split(counter->value).first.constant() != 0;
      });
      if (has_moved && !moves && nest.known_turns(loop).value_or(k_usual_turns) >= 4) return true;
      has_moved = has_moved || moves;
    }
    return false;
  }

  /// Whether the loop's one inner loop can run in strips. The rest of its body is then repeated for each strip.
  bool can_strip(size_t loop) const {
    if (!nest.has_inner_loops(loop) || (loop == 0 && tail)) return false;
    const NestLoop& inner = nest.loops[loop + 1];
    const auto is_sibling = [&](const NestLoop& other) { return other.parent == loop; };
    if (!inner.counter || std::ranges::count_if(nest.loops, is_sibling) != 1 || nest.exits(loop + 1).size() != 1)
      return false;
    if (nest.is_inside(inner.counter->start, loop) || nest.is_inside(inner.counter->bound, loop)) return false;
    const auto is_in_inner = [&](size_t value) { return nest.is_inside(value, loop + 1); };
    const auto is_around = [&](size_t value) { return nest.is_inside(value, loop) && !is_in_inner(value); };
    for (size_t value = 0; value < nest.values.size(); ++value) {
      if (is_around(value) && std::ranges::any_of(nest.values[value].operands, is_in_inner)) return false;
    }
    const auto cannot_repeat = [&](const NestAccess& access) {
      return is_around(access.step) && dependences.is_written(access.tensor);
    };
    return nest.blocks[inner.header].joins.size() == 1 && std::ranges::none_of(nest.accesses, cannot_repeat);
  }
};

/// Whether a call makes nothing but numbers from what cannot change, so that any thread can run it. A callee with a
/// nest of its own does not count, since it does better with that.
inline bool only_computes(Node call) {
  constexpr size_t k_most_called_steps = 400;
  const auto passes_on = [](Node step) { return step.is(ops::slot, ops::share) && step.type().is_tensor(); };
  std::vector<Function> callees;
  size_t steps = 0;
  for (Nodes calls{call}; !calls.empty();) {
    const Node callee = calls.back().operand(ops::call.callee);
    calls.pop_back();
    if (!callee.is_constant() || !callee.type().children().empty()) return false;
    const Function function = callee.type().function();
    if (std::ranges::count(callees, function) != 0) continue;
    callees.push_back(function);
    for (const Node step : function.body()) {
      if (++steps > k_most_called_steps || flag_of(step, note::independent) != 0) return false;
      if (step.effects().has(effect::all - effect::fail) || (is_counted(step.type()) && !passes_on(step))) return false;
      if (step.is(ops::call)) calls.push_back(step);
    }
  }
  return call.type().is_scalar();
}

/// Of a nest. Its analysis takes more than linear time.
inline constexpr size_t k_most_steps = 1000, k_most_loops = 24;

/// The loops of a stream, and the nests among them.
class Nests {
 public:
  Nests(Module module, const Blocks& stream) : module_(module), stream_(stream), loops_(find_loops(module, stream)) {}

  /// Outer loops come first.
  const std::vector<Loop>& loops() const { return loops_; }

  /// The loop, and then the loops inside it.
  std::vector<const Loop*> within(const Loop& root) const {
    std::vector<const Loop*> found;
    for (const Loop& loop : loops_) {
      if (loop.depth >= root.depth && root.contains(loop.header)) found.push_back(&loop);
    }
    return found;
  }

  /// Throws an Obstacle unless the loop's turns are independent.
  std::unique_ptr<Analysis> analyze(const Loop& root) const {
    size_t steps = 0;
    for (const size_t block : root.blocks) {
      if ((steps += stream_[block].steps.size()) > k_most_steps) throw Obstacle{"it is too long"};
      // The usual obstacles are found before any time is spent.
      for (const Node step : stream_[block].steps) {
        if ((step.is(ops::call) && !only_computes(step)) || step.effects().has(effect::io) ||
            (runs_on_device(step) && !step.is(ops::full)) ||
            (step.effects().has(effect::allocate) && !step.is(ops::array)))
          refuse_step(step);
      }
    }
    const std::vector<const Loop*> members = within(root);
    if (members.size() > k_most_loops) throw Obstacle{"it is too long"};
    return std::make_unique<Analysis>(NestBuilder::build(module_, stream_, members));
  }

  /// Calls `visit(root, analysis)` for each nest whose root has the note `independent`, if that is still so.
  template <class Visit>
  void for_each(const Visit& visit) const {
    std::vector<bool> is_taken(stream_.size());
    for (const Loop& loop : loops_) {
      const Node label = label_of(stream_, loop);
      if (is_taken[loop.header] || !label || flag_of(label, note::independent) == 0) continue;
      for (const size_t block : loop.blocks) is_taken[block] = true;
      module_.poll();
      std::unique_ptr<Analysis> analysis;
      try {
        analysis = analyze(loop);
      } catch (const Obstacle&) {
        continue;
      }
      visit(loop, std::move(analysis));
    }
  }

 private:
  Module module_;
  const Blocks& stream_;
  std::vector<Loop> loops_;
};

/// The body of a pass that schedules: calls `visit(Analysis&)` for each nest of the module.
template <class Visit>
Outcome schedule_nests(Module module, const Visit& visit) {
  const auto is_root = [](Node step) { return step.is(ops::label_set) && flag_of(step, note::independent) != 0; };
  std::optional<ControlFlow> flow;
  bool changed = false;
  for (const Function function : module.functions()) {
    if (std::ranges::none_of(function.body(), is_root)) continue;
    if (!flow) flow.emplace(module);
    const Blocks stream = flow->blocks_of(function);
    Nests(module, stream).for_each([&](const Loop&, const std::unique_ptr<Analysis>& analysis) {
      std::vector<Attr> before;
      for (const NestLoop& loop : analysis->nest.loops) before.push_back(loop.label.notes());
      visit(*analysis);
      changed |= !std::ranges::equal(before, analysis->nest.loops, {}, {},
                                     [](const NestLoop& loop) { return loop.label.notes(); });
    });
  }
  return changed_if(changed);
}

inline bool is_mathematical_function(Node step) {
  return step.is(ops::exp, ops::expm1, ops::log, ops::log1p, ops::log2, ops::log10, ops::power, ops::erf) ||
         step.is(ops::sin, ops::cos, ops::tan, ops::asin, ops::acos, ops::atan, ops::atan2) ||
         step.is(ops::sinh, ops::cosh, ops::tanh, ops::asinh, ops::acosh, ops::atanh, ops::sigmoid);
}

/// The time of a value in one turn, roughly in additions.
inline int64_t cost_of(const Nest& nest, const NestValue& value) {
  constexpr int64_t k_division = 4, k_function = 24, k_unknown_array = 64, k_largest_array = int64_t{1} << 20;
  const Node step = value.node;
  if (value.role == Role::Fill)
    return std::min(nest.values[value.operands[0]].type.element_count().value_or(k_unknown_array), k_largest_array) /
               8 +
           1;
  if (value.role == Role::Other && step.is(ops::call)) return k_unknown_array;
  if (value.role == Role::Other) {
    int64_t elements = 1;
    for (const Node member : step.is(ops::fused) ? step.operand(0).type().function().body() : Nodes{step}) {
      if (member.op().has(GRAFT_OP_VIEW) || !member.operand(0).type().is_tensor()) continue;
      elements += std::min(member.operand(0).type().element_count().value_or(k_unknown_array), k_largest_array) / 4;
    }
    return elements;
  }
  if (value.role != Role::Scalar) return value.role == Role::Read || value.role == Role::Write ? 1 : 0;
  if (step.is(ops::floor_divide, ops::remainder) && nest.integer(value.operands[1])) return 2;
  if (step.is(ops::divide, ops::sqrt, ops::floor_divide, ops::remainder)) return k_division;
  return is_mathematical_function(step) ? k_function : 1;
}

/// The cost of one turn, without inner loops and without the tail.
inline int64_t own_cost(const Analysis& analysis, size_t loop) {
  int64_t cost = 1;
  for (size_t value = 0; value < analysis.nest.values.size(); ++value) {
    if (analysis.nest.loop_of(value) == loop && !analysis.tail.has(value))
      cost += cost_of(analysis.nest, analysis.nest.values[value]);
  }
  return cost;
}

}  // namespace graft::loops
