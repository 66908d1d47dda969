// `fuse-loops` joins loops that follow each other and walk the same rows of an array, so that each row is used while it
// is in the cache.
//
//   for i in range(n):                     if no turn can fail and the arrays are apart:
//       b[i] = a[i] * 2                        for i in range(n):
//   for i in range(n):              =>             b[i] = a[i] * 2
//       c[i] = b[i] + a[i]                         c[i] = b[i] + a[i]
//                                          else: the two loops
//
// Each loop must have independent turns, and so must the joined one. Between two loops, only new arrays may be made.
#include "passes.hpp"
#include "versions.hpp"

namespace graft::loops {
namespace {

/// The joined loop must stay short enough for the analyses that follow.
constexpr size_t k_most_fused_values = 300, k_most_fused_loops = 8;

struct Member {
  const Loop& loop;
  Function header;
  std::unique_ptr<Analysis> analysis;

  const Nest& nest() const { return analysis->nest; }
  NestCounter counter() const { return nest().loops[0].counter.value(); }

  size_t position_of_counter() const {
    const Nodes parameters = header.parameters();
    return static_cast<size_t>(std::ranges::find(parameters, nest().values[counter().value].node) - parameters.begin());
  }

  /// The `c` if the access takes the row `counter + c`.
  std::optional<int64_t> row_of(const NestAccess& access) const {
    if (access.indices.empty()) return {};
    return (analysis->bounds.of(access.indices[0]) - Polynomial::of_symbol(counter().value)).constant();
  }
};

Member analyze(const FunctionLoops& loops, const Loop& loop) {
  Member member{loop, loops.header_of(loop), std::make_unique<Analysis>(loops.nest_of(loop))};
  const auto may_fail = [](const NestValue& value) {
    return value.role == Role::Check && !value.node.is(ops::check_overflow);
  };
  const auto walks_across = [&](const NestAccess& access) {
    return access.indices.size() > 1 &&
           member.analysis->bounds.of(access.indices.back()).split(member.counter().value).first.constant() != 0;
  };
  const Nodes passed = member.header.result().operands().drop(ops::call.arguments);
  const auto position = static_cast<size_t>(
      std::ranges::find(passed, member.nest().values[member.counter().value].node) - passed.begin());
  const bool counter_outlasts =
      position < passed.size() && block_after(member.header).parameter(position).use_count() != 0;
  if (member.analysis->tail || !member.analysis->provisos.pivots.empty() || counter_outlasts ||
      std::ranges::count(passed, member.nest().values[member.counter().value].node) > 1 ||
      std::ranges::any_of(member.nest().values, may_fail) || std::ranges::any_of(member.nest().accesses, walks_across))
    throw Obstacle{"it is not a plain walk over rows"};
  return member;
}

/// A function that runs one turn of the loop, from the arguments of its header.
Function copy_turn(Draft& draft, const FunctionLoops& loops, const Member& member) {
  const Module module = member.header.module();
  // What the loop calls is copied too, so that each function keeps one caller and is inlined.
  std::unordered_map<Function, Function> copies;
  std::vector<Function> pending;
  const auto copy_of = [&](Function source) {
    Function& copy = copies[source];
    if (copy) return copy;
    copy = draft.block_like(source, ".turn");
    const auto is_source = [&](size_t block) { return loops.blocks()[block].function == source; };
    if (std::ranges::any_of(member.loop.blocks, is_source)) copy.set_result_type(module.none_type());
    // The header's copy stays empty, so a jump to it ends the turn.
    if (source != member.header) pending.push_back(source);
    return copy;
  };
  const Function first = copy_of(targets_of(member.header.result())[1]);
  while (!pending.empty()) {
    const Function source = pending.back(), copy = copies.at(source);
    pending.pop_back();
    copy.set_result(inline_body(Builder(copy), source, copy.parameters()));
    for (const Node step : copy.body()) {
      if (step.is(ops::call)) redirect(step, copy_of);
      if (step.is(ops::call) && is_tail(step)) step.set_type(copy.result_type());
    }
  }
  const Function turn = draft.block_like(member.header, ".turn");
  turn.set_result_type(module.none_type());
  const Builder builder(turn, member.header.result().location());
  builder.finish(builder.call(first, arguments_after(builder, member.header, turn.parameters())));
  return turn;
}

class Fuser {
 public:
  Fuser(Draft& draft, const FunctionLoops& loops, std::span<const Member> members)
      : draft_(draft), loops_(loops), members_(members) {}

  void run() {
    const Node entry = loops_.entry_of(members_[0].loop);
    const Function first = draft_.block_like(members_[0].header, ".guard");
    const Builder builder(first, members_[0].header.result().location());
    Guard guard(builder);
    for (const Member& member : members_) {
      const Nodes arguments = steadies_.empty() ? arguments_in(first, entry) : arguments_of_next(builder);
      passed_.push_back(arguments);
      steadies_.emplace_back(builder, member.nest(), arguments, built_);
      require_alike(guard);
      guard.cover(steadies_.back(), member.analysis->bounds);
    }
    const Node holds = guard.finish();
    Nodes all{steadies_[0].of(members_[0].counter().start).number(),
              steadies_[0].of(members_[0].counter().bound).number()};
    for (const Nodes& arguments : passed_) all.insert(all.end(), arguments.begin(), arguments.end());
    const Function apart = new_block(".apart");
    Builder(apart).finish(Builder(apart, builder.location()).call(members_[0].header, arguments_of(0, apart)));
    builder.finish(builder.branch(holds, add_loop(builder.location()), apart, all));
    entry.set_operand(ops::call.callee, first.value());
  }

 private:
  /// Makes the arrays between the latest loop and the next one early.
  Nodes arguments_of_next(const Builder& builder) const {
    const Function header = members_[passed_.size() - 1].header;
    const Node jump = inline_body(builder, block_after(header), arguments_after(builder, header, passed_.back()));
    Nodes arguments = jump.operands().drop(ops::call.arguments);
    jump.erase();
    return arguments;
  }

  /// Compares the latest loop with the earlier ones.
  void require_alike(Guard& guard) const {
    const size_t latest = steadies_.size() - 1;
    const NestCounter own = members_[latest].counter(), first = members_[0].counter();
    guard.require(steadies_[latest].of(own.start).number().equals(steadies_[0].of(first.start).number()));
    guard.require(steadies_[latest].of(own.bound).number().equals(steadies_[0].of(first.bound).number()));
    bool shares_rows = latest == 0;
    for (const NestAccess& access : members_[latest].nest().accesses) {
      for (size_t earlier = 0; earlier < latest; ++earlier) {
        for (const NestAccess& other : members_[earlier].nest().accesses) {
          if (steadies_[latest].of(access.tensor).node() != steadies_[earlier].of(other.tensor).node()) continue;
          const std::optional<int64_t> row = members_[latest].row_of(access);
          const bool is_same_row = row && row == members_[earlier].row_of(other);
          if (!is_same_row && (access.writes || other.writes)) throw Obstacle{"a turn needs the rows of other turns"};
          shares_rows |= is_same_row;
        }
      }
    }
    if (!shares_rows || own.step != first.step) throw Obstacle{"they walk different rows"};
  }

  /// Its parameters are the counter, the bound, and then those of each header.
  Function new_block(std::string_view suffix) const {
    const Function block = draft_.block_like(members_[0].header, suffix);
    block.set_parameters({});
    for (size_t i = 0; i < 2; ++i) block.add_parameter(block.module().int_type());
    for (const Member& member : members_) {
      for (const Node parameter : member.header.parameters()) block.add_parameter(parameter.type());
    }
    return block;
  }

  Nodes arguments_of(size_t member, Function block) const {
    size_t first = 2;
    for (size_t earlier = 0; earlier < member; ++earlier) first += passed_[earlier].size();
    Nodes arguments = block.parameters().drop(first).take(passed_[member].size());
    for (size_t i = 0; i < arguments.size(); ++i) {
      // One node for each tensor lets the later analyses see that the loops share it.
      const Node given = passed_[member][i];
      for (size_t earlier = 0, at = 2; earlier < member; at += passed_[earlier++].size()) {
        const auto found = std::ranges::find(passed_[earlier], given);
        const Node same = found != passed_[earlier].end()
                              ? block.parameter(at + static_cast<size_t>(found - passed_[earlier].begin()))
                              : Node();
        if (!same || !includes(arguments[i].type(), same.type())) continue;
        arguments[i] = same;
        break;
      }
      if (given.is_constant()) arguments[i] = given;
    }
    return arguments;
  }

  Nodes arguments_of_turn(size_t member, Function block) const {
    Nodes arguments = arguments_of(member, block);
    arguments[members_[member].position_of_counter()] = block.parameter(0);
    return arguments;
  }

  Function add_loop(Location location) const {
    const Function header = new_block(".fused"), body = new_block(".turns"), after = new_block(".after");
    const int64_t step = members_[0].counter().step;
    const Builder top(header, location), inside(body, location), outside(after, location);
    const Node test =
        top.apply(step > 0 ? OpName(ops::less) : OpName(ops::greater), {header.parameter(0), header.parameter(1)});
    top.finish(top.branch(test, body, after, header.parameters()));
    for (size_t member = 0; member < members_.size(); ++member)
      inside.call(copy_turn(draft_, loops_, members_[member]), arguments_of_turn(member, body));
    Nodes next = body.parameters();
    next[0] = inside.apply(ops::add, {next[0], inside.integer(step)});
    inside.finish(inside.call(header, next));
    const Function last = members_.back().header;
    outside.finish(
        outside.call(block_after(last), arguments_after(outside, last, arguments_of_turn(members_.size() - 1, after))));
    remark(test,
           text("it is ", members_.size(), " loops in one, which run apart only if arrays overlap or a turn may fail"));
    return header;
  }

  Draft& draft_;
  const FunctionLoops& loops_;
  std::span<const Member> members_;
  Steady::Built built_;
  /// For each member so far.
  std::vector<Nodes> passed_;
  std::vector<Steady> steadies_;
};

/// The loop that follows, if the block between the two could as well run before both.
const Loop* loop_after(const FunctionLoops& loops, const Loop& loop) {
  const Vertices& exits = loops.blocks()[loop.header].successors;
  if (exits.size() != 2 || loop.contains(exits[0])) return nullptr;
  const BasicBlock& between = loops.blocks()[exits[0]];
  const auto can_move = [](Node step) { return is_tail(step) || (step.effects() - effect::allocate).empty(); };
  if (between.successors.size() != 1 || between.predecessor_count != 1 || between.is_called ||
      !between.function.result().operand(ops::call.callee).is_constant() ||
      !std::ranges::all_of(between.steps, can_move))
    return nullptr;
  const auto found = std::ranges::find(loops.loops(), between.successors[0], &Loop::header);
  return found != loops.loops().end() && found->depth == loop.depth ? &*found : nullptr;
}

std::vector<Member> chain_from(const FunctionLoops& loops, const Loop& first) {
  std::vector<Member> members;
  size_t values = 0, count = 0;
  try {
    for (const Loop* loop = &first; loop != nullptr; loop = loop_after(loops, *loop)) {
      Member member = analyze(loops, *loop);
      values += member.nest().values.size();
      count += member.nest().loops.size();
      if (values > k_most_fused_values || count > k_most_fused_loops) break;
      members.push_back(std::move(member));
    }
  } catch (const Obstacle&) {  // NOLINT(bugprone-empty-catch): the chain ends before that loop.
  }
  return members;
}

}  // namespace

Outcome fuse_loops(Module module, Attr /*options*/) {
  if (module.has_property("labels")) return Outcome::Unchanged;
  const FunctionLoops loops(module);
  std::vector<const Loop*> in_order;
  for (const Loop& loop : loops.loops()) in_order.push_back(&loop);
  std::ranges::sort(in_order, {}, [](const Loop* loop) { return std::pair(loop->depth, loop->header); });
  std::vector<bool> is_taken(loops.blocks().size());
  bool changed = false;
  for (const Loop* first : in_order) {
    if (is_taken[first->header] || loop_after(loops, *first) == nullptr) continue;
    module.poll();
    const std::vector<Member> chain = chain_from(loops, *first);
    for (std::span members(chain); members.size() > 1; members = members.first(members.size() - 1)) {
      if (!Draft::attempt(module, [&](Draft& draft) { Fuser(draft, loops, members).run(); })) continue;
      for (const Member& member : members) {
        for (const size_t block : member.loop.blocks) is_taken[block] = true;
      }
      changed = true;
      break;
    }
  }
  return changed_if(changed);
}

}  // namespace graft::loops
