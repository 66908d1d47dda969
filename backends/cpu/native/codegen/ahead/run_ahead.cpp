#include "run_ahead.hpp"

#include <graft/ops/fields.hpp>

#include "../steps.hpp"
#include "backup.hpp"
#include "private_arrays.hpp"
#include "turns.hpp"

namespace graft::native {
namespace {

/// An addition on scalars counts as so many operations on the elements of a vector, the unit of k_work_per_thread.
constexpr int64_t k_work_of_scalar = 4;
/// A run of less work, as on scalars, does not repay the test before it.
constexpr int64_t k_least_work = 256;
constexpr int64_t k_error_of_guess = 8;
constexpr int64_t k_most_counted_work = int64_t{1} << 30;
/// The backup and the tail's inputs of a round should stay in the cache. A round that needs far more hands over.
constexpr int64_t k_bytes_of_round = int64_t{1} << 19, k_most_bytes_of_round = int64_t{1} << 26;

/// What the threads of a round share, as words at the start of the captures.
enum Shared : size_t { k_has_handed_over = 0, k_first_counter = 8, k_log = 16, k_log_length = 24, k_captures = 32 };

Ssa capped(Ssa value, int64_t limit) { return select(value < limit, value, value.like(limit)); }

void for_each_register(Value& value, const std::function<void(Ssa&)>& use) {
  for (Ssa* part : {&value.word, &value.tag, &value.first_element, &value.writable}) use(*part);
  for (Ssa& field : value.header) use(field);
  for (Value& item : value.items) for_each_register(item, use);
}

bool sweeps_unknown_size(const NestValue& value) {
  const auto is_open = [](Node member) { return member.type().is_tensor() && !member.type().element_count(); };
  return value.role == Role::Other && value.node.is(ops::fused) &&
         std::ranges::any_of(value.node.operand(0).type().function().body(), is_open);
}

class Ahead {
 public:
  Ahead(Values& values, loops::Analysis& analysis, const Ranges& ranges, const Surroundings& around)
      : values_(values), code_(values.code()), ranges_(ranges), around_(around), schedule_(analysis, code_.target()) {}

  bool emit() {
    Block origin = code_.here();
    Block start = code_.new_block();
    code_.move_to(start);
    find_steady_values();
    turns_ = count_turns(start_, steady_[counter_.bound].word, counter_.step);
    estimate_work();
    open_tensors();
    premises_.test(own_code_);
    const std::vector<Value> copies = pack(values_, schedule_, steady_, scalar_work_, own_code_);
    Block unpacked = std::exchange(own_code_, code_.new_block());
    define_worker();
    if (is_hopeless_) {
      LLVMDeleteFunction(worker_);
      code_.jump(own_code_);
    } else {
      can_hand_over_ || tail_ ? run_in_rounds() : run_at_once();
      ++values_.unit().proved_loops;
    }
    code_.move_to(own_code_);
    for (const Value& copy : copies) values_.release(copy);
    code_.jump(unpacked);
    code_.move_to(origin);
    code_.jump(is_hopeless_ ? unpacked : start);
    code_.move_to(unpacked);
    return !is_hopeless_ && !can_hand_over_ && schedule_.has_lanes();
  }

 private:
  Values isolated(Ssa frame, Block hand_over) const {
    Values made(values_.unit(), frame, hand_over);
    made.isolate();
    made.reach(nest_.loops[0].label);
    return made;
  }

  /// A copy of the frame, in which a recursion may use only a little of this thread's stack.
  Ssa own_frame(Ssa frame, Ssa shared) const {
    constexpr int64_t k_stack_bytes = int64_t{1} << 16;
    const Ssa copy = code_.stack_memory(sizeof(Frame), false);
    code_.copy(copy, frame, sizeof(Frame));
    const Ssa top = convert(LLVMPtrToInt, code_.call("llvm.stacksave.p0", code_.pointer(), {}), code_.word());
    const Ssa floor = code_.load(code_.word(), frame, offsetof(Frame, stack_floor));
    code_.store(select(below(top - floor, k_stack_bytes), floor, top - k_stack_bytes), copy,
                offsetof(Frame, stack_floor));
    code_.store(code_.offset(shared, size_t{k_has_handed_over}), copy, offsetof(Frame, has_handed_over));
    return copy;
  }

  // Before the nest

  /// They are borrowed. The nest changes no cell and no list, so whatever holds them outlives it.
  void find_steady_values() {
    Values quiet = isolated(values_.frame(), own_code_);
    LaneValues found(quiet, schedule_, ranges_, {});
    for (const size_t index : nest_.blocks[0].steps) {
      const NestValue& value = nest_.values[index];
      if (value.role == Role::Input) {
        found.set_object(index, around_.value_of(value.node));
      } else if (value.role == Role::Scratch) {
        found.set_object(index, describe_scratch(value, found, own_code_));
      } else if (value.node && value.node.is(ops::global)) {
        found.set_object(index, emit_step(values_, value.node, {}, true));
        values_.release(found.steady()[index]);
      } else {
        // The branch that would have skipped the load comes later.
        if (value.role == Role::Other && value.node.is(ops::load, ops::field_load))
          require_filled(value.node, found.steady()[value.operands[0]]);
        is_hopeless_ |= !found.compute(index);
      }
    }
    steady_ = found.steady();
    start_ = steady_[counter_.start].word;
    pivot_ = pivot_turn(found, schedule_, 0, start_);
  }

  void require_filled(Node load, const Value& holder) {
    const auto position = static_cast<size_t>(load.is(ops::field_load) ? ops::field_load.position(load) : 0);
    const Ssa items = code_.load(code_.pointer(), holder.word, offsetof(GraftItems, items));
    code_.require(differ(code_.load(code_.bits(32), items, position * sizeof(GraftValue)), int{GRAFT_KIND_NEVER}),
                  own_code_);
  }

  /// An inner loop is taken to have half of its most turns if their number changes.
  Ssa usual_turns(size_t loop) {
    const std::optional<loops::NestCounter>& counter = nest_.loops[loop].counter;
    if (!counter) return code_.integer(loops::k_usual_turns);
    loops::Bounds& bounds = schedule_.analysis.bounds;
    const auto span =
        bounds.over((bounds.of(counter->bound) - bounds.of(counter->start)) * (counter->step > 0 ? 1 : -1), 0);
    if (!span) return code_.integer(loops::k_usual_turns);
    Ssa fits = code_.boolean(true);
    const Ssa turns = count_turns(code_.integer(0), premises_.evaluate(span->most, fits),
                                  std::abs(counter->step) * (span->least == span->most ? 1 : 2));
    return capped(turns, k_most_counted_work);
  }

  Ssa work_of(size_t loop, bool as_scalars) {
    as_scalars = as_scalars && !(is_counting_lanes_ && schedule_.loops[loop].shapes);
    Ssa work = code_.integer(loops::own_cost(schedule_.analysis, loop) * (as_scalars ? k_work_of_scalar : 1));
    for (size_t inner = loop + 1; inner < nest_.loops.size(); ++inner) {
      if (nest_.loops[inner].parent == loop) work = work + work_of(inner, as_scalars);
    }
    return capped(
        capped(work, k_most_counted_work) * (loop == 0 ? capped(turns_, k_most_counted_work) : usual_turns(loop)),
        k_most_counted_work);
  }

  /// What runs ahead must not depend on the number of threads, since vectors may round a function differently.
  void estimate_work() {
    scalar_work_ = work_of(0, true);
    is_counting_lanes_ = true;
    work_ = schedule_.on_threads ? work_of(0, true) : code_.integer(0);
    const auto is_call = [](const NestValue& value) { return value.role == Role::Other && value.node.is(ops::call); };
    is_work_open_ =
        schedule_.on_threads &&
        (std::ranges::any_of(nest_.values, is_call) ||
         !std::ranges::all_of(nest_.loops, [](const loops::NestLoop& loop) { return loop.counter.has_value(); }));
    const bool only_threads =
        !is_work_open_ && !schedule_.has_lanes() && std::ranges::none_of(schedule_.loops, &LoopSchedule::strip);
    // Arrays of unknown size count as small ones, so the clock decides where larger ones would make threads pay.
    const bool is_guess =
        only_threads && schedule_.on_threads && std::ranges::any_of(nest_.values, sweeps_unknown_size);
    is_work_open_ |= is_guess;
    const int64_t least_for_threads = 2 * k_work_per_thread / (is_guess ? k_error_of_guess : 1);
    code_.require(scalar_work_ >= (only_threads ? least_for_threads : k_least_work), own_code_);
  }

  /// A write may move a snapshot, so all addresses are taken afterwards.
  void open_tensors() {
    for (size_t value = 0; value < steady_.size(); ++value) {
      if (!schedule_.analysis.dependences.is_written(value) || nest_.is_private(value, 0)) continue;
      code_.require(values_.is_writable(steady_[value]), own_code_);
      values_.begin_write(steady_[value]);
      steady_[value].writable = code_.boolean(true);
    }
    std::set<size_t> used;
    for (const NestValue& value : nest_.values) {
      if (value.block != 0) used.insert(value.operands.begin(), value.operands.end());
    }
    for (const size_t index : used) {
      Value& tensor = steady_[index];
      if (tensor.form != Form::Object || !tensor.type.is_tensor()) continue;
      tensor.header = values_.read_header(tensor);
      tensor.first_element = values_.first_element(tensor, tensor.header);
    }
  }

  // The worker

  Ssa log_address(Ssa shared, size_t input, Ssa turn) {
    const Ssa column = code_.load(code_.word(), shared, k_log_length) * (input * sizeof(int64_t));
    const Ssa log = code_.offset(code_.load(code_.pointer(), shared, k_log), column);
    return code_.element(log, nest_.values[tail_.inputs[input]].type.dtype(), turn);
  }

  void define_worker() {
    worker_ = code_.declare("", code_.nothing(), {code_.pointer(), code_.word(), code_.word()});
    LLVMSetLinkage(worker_, LLVMInternalLinkage);
    code_.define(worker_, [&](const Ssas& parameters) {
      const Ssa shared = parameters[0];
      const auto capture = [&](Ssa& value) {
        if (!value || LLVMIsConstant(value.raw()) != 0) return;
        const auto position = static_cast<size_t>(std::ranges::find(captured_, value) - captured_.begin());
        if (position == captured_.size()) captured_.push_back(value);
        value = code_.load(value.type(), shared, k_captures + position * sizeof(int64_t));
      };
      Ssa frame = values_.frame();
      std::vector<Value> steady = steady_;
      capture(frame);
      for (Value& value : steady) for_each_register(value, capture);
      Block hand_over = code_.new_block();
      Block stop = code_.new_block();
      Values quiet = isolated(own_frame(frame, shared), hand_over);
      const Ssa scratches = place_scratches(code_, nest_, steady, hand_over);
      LaneValues lanes(quiet, schedule_, ranges_, std::move(steady));
      lanes.callee_of = around_.callee_of;
      Turns turns(lanes, schedule_, premises_, stop, shared);
      turns.emit_root(code_.load(code_.word(), shared, k_first_counter), parameters[1], parameters[2], [&](Ssa turn) {
        for (const size_t last : tail_.lasts) lanes.compute(last);
        for (size_t i = 0; i < tail_.inputs.size(); ++i) {
          code_.store_elements(lanes.lanes() > 1 ? lanes.vector(tail_.inputs[i]) : lanes.held(tail_.inputs[i]),
                               log_address(shared, i, turn));
        }
      });
      code_.jump(stop);
      can_hand_over_ = LLVMGetFirstUse(LLVMBasicBlockAsValue(hand_over)) != nullptr;
      is_hopeless_ |= turns.is_hopeless();
      code_.move_to(hand_over);
      code_.store(code_.integer(1), shared, k_has_handed_over);
      code_.jump(stop);
      code_.move_to(stop);
      if (scratches) code_.call("free", code_.nothing(), {scratches});
      LLVMBuildRetVoid(code_.builder());
    });
  }

  void pass_captures() {
    shared_ = code_.stack_memory(k_captures + captured_.size() * sizeof(int64_t), false);
    code_.store(code_.integer(0), shared_, k_has_handed_over);
    for (size_t i = 0; i < captured_.size(); ++i) code_.store(captured_[i], shared_, k_captures + i * sizeof(int64_t));
  }

  void run_worker(Ssa first, Ssa count, Ssa work) {
    code_.store(first, shared_, k_first_counter);
    const Ssa is_shared = work >= 2 * k_work_per_thread;
    const Ssa share = code_.integer(schedule_.loops[0].lanes);
    code_.when(is_shared, Odds::Even, [&] {
      const char* const function = schedule_.loops[0].strip > 0 ? "graft_run_wide_loops" : "graft_run_loops";
      values_.support(function, code_.nothing(), {code_.wrap(worker_), shared_, count, share, work});
    });
    code_.when(~is_shared, Odds::Even, [&] {
      is_work_open_
          ? values_.support("graft_run_timed_loops", code_.nothing(), {code_.wrap(worker_), shared_, count, share})
          : code_.call(worker_, {shared_, code_.integer(0), count});
    });
    values_.poll();
  }

  /// Work that has reached the cap is not known any better in parts.
  Ssa work_in(Ssa count) const { return select(work_ < k_most_counted_work, work_ / turns_ * count, work_); }

  Ssa counter_at(Ssa turn) const { return start_ + turn * counter_.step; }

  void assign_counter(Ssa turn) const {
    const NestValue& join = nest_.values[counter_.value];
    around_.assign(join.node, {join.type, Form::Scalar, counter_at(turn)});
  }

  void run_at_once() {
    pass_captures();
    if (pivot_.known() == -1) {
      run_worker(start_, turns_, work_);
    } else {
      in_stretches(turns_, turns_, pivot_,
                   [&](Ssa begin, Ssa end) { run_worker(counter_at(begin), end - begin, work_in(end - begin)); });
    }
    assign_counter(turns_);
    code_.jump(own_code_);
  }

  // Rounds

  Backup backup_of(Ssa first_turn, Ssa count) const {
    return {values_, schedule_, premises_, steady_, counter_at(first_turn), counter_at(first_turn + count - 1)};
  }

  void run_in_rounds() {
    const auto logged = static_cast<int64_t>(tail_.inputs.size() * sizeof(int64_t));
    const Ssa saved = backup_of(code_.integer(0), turns_).bytes();
    // Copying a byte is about one unit of work.
    code_.require(capped(saved, k_most_counted_work / 4) * 2 <= scalar_work_, own_code_);
    // Even one turn copies all that lies between its writes, as with a[i] and a[i + n]. Longer rounds repay that.
    const Ssa repaying = backup_of(code_.integer(0), code_.integer(1)).bytes() * 2;
    const Ssa bytes = select(repaying > k_bytes_of_round, repaying, code_.integer(k_bytes_of_round));
    const Ssa fitting = bytes / (saved / turns_ + logged + 1);
    const Ssa length = (select(fitting < turns_, fitting, turns_) | (k_most_lanes - 1)) + 1;
    pass_captures();
    code_.store(length, shared_, k_log_length);
    in_stretches(turns_, length, pivot_, [&](Ssa first, Ssa end) {
      const Ssa count = end - first;
      const Backup backup = backup_of(first, count);
      code_.require(backup.bytes() <= k_most_bytes_of_round, own_code_);
      const Ssa log =
          values_.checked_support("graft_workspace", code_.pointer(), {length * logged + backup.bytes() + 1});
      const Ssa copies = code_.offset(log, length * logged);
      code_.store(log, shared_, k_log);
      backup.save(copies);
      run_worker(counter_at(first), count, work_in(count));
      Block undo = code_.new_block();
      code_.require(equal(code_.load(code_.word(), shared_, k_has_handed_over), 0), undo);
      if (tail_) run_tails(count, undo);
      assign_counter(first + count);
      Block next = code_.here();
      code_.move_to(undo);
      backup.restore(copies);
      code_.jump(own_code_);
      code_.move_to(next);
    });
    code_.jump(own_code_);
  }

  /// The slots change only once the whole round has succeeded.
  void run_tails(Ssa count, Block undo) {
    Values quiet = isolated(own_frame(values_.frame(), shared_), undo);
    LaneValues lanes(quiet, schedule_, ranges_, steady_);
    lanes.callee_of = around_.callee_of;
    std::vector<loops::Carried> carried = nest_.carried;
    std::erase_if(carried, [&](const loops::Carried& each) { return each.joins[0] == counter_.value; });
    for (const auto& [slot, joins] : carried) {
      const Value value = around_.value_of(slot);
      lanes.set(joins[0], value.word);
      if (joins.size() > 1) lanes.set(joins[1], value.tag);
    }
    code_.loop(code_.integer(0), count, 1, 1, [&](Ssa turn) {
      for (size_t i = 0; i < tail_.inputs.size(); ++i) {
        lanes.set(tail_.inputs[i],
                  code_.load_elements(nest_.values[tail_.inputs[i]].type.dtype(), log_address(shared_, i, turn)));
      }
      Turns(lanes, schedule_, premises_, undo, shared_).emit_tail();
    });
    for (const auto& [slot, joins] : carried) {
      const bool is_union = joins.size() > 1;
      around_.assign(slot, {slot.type(), is_union ? Form::Tagged : Form::Scalar, lanes.held(joins[0]),
                            is_union ? lanes.held(joins[1]) : Ssa()});
    }
  }

  Values& values_;
  Code& code_;
  const Ranges& ranges_;
  const Surroundings& around_;
  Schedule schedule_;
  const loops::Nest& nest_ = schedule_.nest;
  const loops::Tail& tail_ = schedule_.analysis.tail;
  const loops::NestCounter counter_ = nest_.loops[0].counter.value();
  Block own_code_ = code_.new_block();
  /// The values of block 0.
  std::vector<Value> steady_;
  Premises premises_{values_, schedule_, steady_};
  Ssa start_;
  Ssa turns_;
  Ssa pivot_;
  /// What threads may share, and what the loop's own code would take.
  Ssa work_;
  Ssa scalar_work_;
  bool is_counting_lanes_ = false;
  /// Whether a turn may do any amount of work.
  bool is_work_open_ = false;
  LLVMValueRef worker_ = nullptr;
  Ssas captured_;
  Ssa shared_;
  bool can_hand_over_ = false;
  bool is_hopeless_ = false;
};

}  // namespace

std::map<size_t, ScheduledNest> find_scheduled_nests(Module module, const Blocks& blocks) {
  std::map<size_t, ScheduledNest> found;
  loops::Nests(module, blocks).for_each([&](const Loop& root, std::unique_ptr<loops::Analysis> analysis) {
    if (analysis->is_scheduled()) found[root.header] = {root.blocks, std::move(analysis)};
  });
  return found;
}

bool run_ahead(Values& values, loops::Analysis& analysis, const Ranges& ranges, const Surroundings& around) {
  return Ahead(values, analysis, ranges, around).emit();
}

}  // namespace graft::native
