#include "nest_plan.hpp"

#include <graft/ops/numpy.hpp>

#include "formula.hpp"
#include "kernel_source.hpp"

namespace graft::gpu {
namespace {

using loops::Nest;
using loops::NestValue;
using loops::Obstacle;

/// With these the arguments stay within the 1024 bytes that every device takes.
constexpr size_t k_most_spread_loops = 4, k_most_nest_tensors = 24, k_most_words = 112;
/// An array that a turn makes lives in its thread's own memory.
constexpr int64_t k_most_private_elements = 256;

/// What a branch has shown: `slack` is not negative.
struct Fact {
  Polynomial slack;
  Vertices compared;

  auto operator<=>(const Fact&) const = default;
};

class Planner {
 public:
  Planner(const GpuDevice& device, Function body, loops::Analysis& analysis)
      : device_(device), body_(body), analysis_(analysis), provisos_(analysis.provisos) {}

  NestPlan run() {
    for (const loops::NestBlock& block : nest_.blocks) plan_.blocks.push_back({block});
    for (size_t value = 0; value < nest_.values.size(); ++value) {
      check_value(value);
      plan_.values.push_back(describe(value));
    }
    choose_arguments();
    spread_loops();
    add_indices();
    add_variables();
    plan_.margins.assign(provisos_.margins.begin(), provisos_.margins.end());
    for (const size_t symbol : bounds_.natural_symbols()) plan_.margins.push_back(Polynomial::of_symbol(symbol));
    size_t words = plan_.words.size();
    for (const PlannedTensor& tensor : plan_.tensors) words += 2 + 2 * nest_.values[tensor.value].type.rank();
    if (plan_.tensors.size() > k_most_nest_tensors || words > k_most_words)
      throw Obstacle{"they use too many arrays and numbers for one kernel"};
    return std::move(plan_);
  }

 private:
  // What a kernel can do

  void check_value(size_t index) {
    const NestValue& value = nest_.values[index];
    const Node step = value.node;
    const DType dtype = value.type.is_numeric() ? value.type.dtype() : DType::Invalid;
    if (dtype == DType::BF16 || (dtype == DType::F64 && !device_.target().has_f64))
      throw Obstacle{text("the device does not compute in ", dtype)};
    const bool computes = value.role == Role::Scalar && !step.is(ops::new_nan);
    if (const char* objection = computes ? device_.arithmetic_objection(step.application()) : nullptr)
      throw Obstacle{objection};
    if ((computes && !Formula::has(step.op().name(), nest_.values[value.operands.back()].type.dtype(), dtype)) ||
        (value.role == Role::Check && step.is(ops::check_overflow) && !is_checkable(step))) {
      if (value.block == 0 || nest_.blocks[value.block].is_unconditional) loops::refuse_step(step);
      plan_.blocks[value.block].gives_up = true;
    }
    if (value.role == Role::Other && (value.block != 0 || step.is(ops::global))) loops::refuse_step(step);
    if (value.role == Role::Scratch && value.type.element_count().value_or(INT64_MAX) > k_most_private_elements)
      throw Obstacle{text("each makes an array whose size is large or not fixed", loops::on_line(step))};
  }

  static bool is_checkable(Node check) {
    const std::string_view operation = ops::check_overflow.operation(check);
    return operation == ops::add || operation == ops::subtract || operation == ops::multiply ||
           operation == ops::floor_divide || operation == ops::shift_left;
  }

  // Values

  PlannedValue describe(size_t index) const {
    const NestValue& value = nest_.values[index];
    const Node node = value.node;
    PlannedValue planned{value.role, 0, value.type.is_scalar() ? value.type.dtype() : DType::Invalid, value.operands};
    planned.block = value.block;
    if (value.role == Role::Input && node.is_constant()) planned.constant = plain_constant(node.type());
    if (value.role == Role::Input && !node.is_constant()) planned.input = input_of(node);
    if (value.role == Role::Join && nest_.loops[nest_.loop_of(index)].header == value.block)
      planned.loop = nest_.loop_of(index);
    if (value.role == Role::Input || value.role == Role::Join || !node) return planned;
    planned.operation = node.is(ops::check_overflow) ? node.module().op(ops::check_overflow.operation(node)).info().key
                                                     : node.op().info().key;
    if (node.is(ops::field_load)) planned.numbers = {ops::field_load.position(node)};
    if (node.is(ops::which)) planned.numbers = tags_of(node);
    if (node.is(ops::select) && is_integer(planned.dtype)) name_extreme(planned);
    return planned;
  }

  size_t input_of(Node node) const {
    const Nodes parameters = body_.parameters();
    const auto found = std::ranges::find(parameters, node);
    if (found == parameters.end()) throw Obstacle{"a variable has no value before the loop"};
    return static_cast<size_t>(found - parameters.begin()) + ops::offload.inputs;
  }

  static std::vector<int64_t> tags_of(Node which) {
    std::vector<int64_t> tags;
    for (const Type member : which.attr("type").type().children()) {
      if (!member.is(Kind::Never) && std::ranges::count(tags, tag_of(member)) != 0) loops::refuse_step(which);
      tags.push_back(tag_of(member));
    }
    return tags;
  }

  /// Python's `min` and `max` pick by a comparison, which hides their bounds.
  void name_extreme(PlannedValue& choice) const {
    const NestValue& test = nest_.values[choice.operands[0]];
    const Vertices picked{choice.operands[1], choice.operands[2]};
    if (test.role != Role::Scalar || !test.node.is(ops::less, ops::less_equal, ops::greater, ops::greater_equal) ||
        !std::ranges::is_permutation(test.operands, picked))
      return;
    const bool is_least = test.node.is(ops::less, ops::less_equal) == (test.operands == picked);
    choice.operation = is_least ? ops::minimum.key() : ops::maximum.key();
    choice.operands = picked;
  }

  void choose_arguments() {
    std::set<size_t> used;
    for (size_t value = 0; value < nest_.values.size(); ++value) {
      const Vertices& operands = nest_.values[value].operands;
      if (!is_from_host(nest_, value)) used.insert(operands.begin(), operands.end());
    }
    for (const loops::NestBlock& block : nest_.blocks) {
      if (block.condition != k_none) used.insert(block.condition);
    }
    for (const size_t value : used) {
      const Type type = nest_.values[value].type;
      if (!is_from_host(nest_, value)) continue;
      if (type.is_scalar()) plan_.words.push_back(value);
      if (type.is_tensor()) plan_.tensors.push_back({value, type.dtype(), analysis_.dependences.is_written(value)});
    }
  }

  void add_variables() {
    if (analysis_.tail) plan_.logged_count = analysis_.tail.inputs.size();
    if (!body_.result().is(ops::tuple) || body_.result().type() != body_.result_type() ||
        body_.result().operands().empty())
      throw Obstacle{"the loop does not give its variables"};
    for (const Node slot : body_.result().operands().drop(1)) {
      const auto carried = std::ranges::find(nest_.carried, slot, &loops::Carried::slot);
      if (carried == nest_.carried.end()) throw Obstacle{"the loop does not give its variables"};
      plan_.variables.push_back({carried->joins, tag_of(slot.type())});
    }
  }

  // Threads

  void spread_loops() {
    while (plan_.spread_count < k_most_spread_loops && try_spreading(plan_.spread_count)) ++plan_.spread_count;
    for (size_t loop = 0; loop < nest_.loops.size(); ++loop) {
      plan_.loops.push_back({nest_.loops[loop].parent, nest_.loops[loop].counter});
      if (provisos_.pivots.contains(loop)) plan_.loops.back().pivot = provisos_.pivots.at(loop);
      if (loop < plan_.spread_count && steps_along_rows(loop) >= steps_along_rows(plan_.fastest)) plan_.fastest = loop;
    }
  }

  /// What surrounds the loop is then repeated for each of its turns, as with strips.
  bool try_spreading(size_t loop) {
    if (!analysis_.can_strip(loop - 1)) return false;
    const loops::NestCounter counter = nest_.loops[loop].counter.value();
    if (nest_.is_inside(counter.start, 0) || nest_.is_inside(counter.bound, 0)) return false;
    try {
      const loops::Provisos more = analysis_.dependences.of(loop);
      if (more.pivots.contains(loop) && !bounds_.is_steady(more.pivots.at(loop), 0)) return false;
      provisos_.add(more);
      return true;
    } catch (const Obstacle&) {
      return false;
    }
  }

  /// How many accesses move to the next element of a row with each turn of the loop.
  int64_t steps_along_rows(size_t loop) const {
    return std::ranges::count_if(nest_.accesses, [&](const loops::NestAccess& access) {
      if (access.indices.empty() || access.indices.back() == k_none) return false;
      const auto factor =
          bounds_.of(access.indices.back()).split(nest_.loops[loop].counter.value().value).first.constant();
      return factor == 1 || factor == -1;
    });
  }

  // Indices

  std::optional<Fact> fact_on_edge(size_t from, size_t to) const {
    const loops::NestBlock& block = nest_.blocks[from];
    if (block.successors.size() != 2 || block.successors[0] == block.successors[1]) return {};
    const NestValue& test = nest_.values[block.condition];
    if (test.role != Role::Scalar || !test.node.is(ops::less, ops::less_equal, ops::greater, ops::greater_equal) ||
        !is_word(nest_.values[test.operands[0]].type))
      return {};
    const bool holds = block.successors[1] == to;
    const Polynomial rise = bounds_.of(test.operands[1]) - bounds_.of(test.operands[0]);
    const bool rises = test.node.is(ops::less, ops::less_equal) == holds;
    const bool is_strict = test.node.is(ops::less, ops::greater) == holds;
    return Fact{rise * (rises ? 1 : -1) - (is_strict ? 1 : 0), test.operands};
  }

  /// For each block, what all the ways to it have shown.
  std::vector<std::set<Fact>> find_facts() const {
    std::vector<std::set<Fact>> facts(nest_.blocks.size());
    for (size_t block = 1; block < facts.size(); ++block) {
      bool is_first = true;
      for (const size_t from : nest_.blocks[block].predecessors) {
        if (from >= block) continue;
        std::set<Fact> given = facts[from];
        if (const std::optional<Fact> fact = fact_on_edge(from, block)) given.insert(*fact);
        if (std::exchange(is_first, false)) facts[block] = given;
        std::erase_if(facts[block], [&](const Fact& fact) { return !given.contains(fact); });
      }
    }
    return facts;
  }

  void add_limits(PlannedIndex& index, const std::set<Fact>& facts) {
    const Polynomial& own = bounds_.of(index.value);
    if (const std::optional<loops::Span> span = bounds_.over(own, 0)) {
      index.lower.push_back({span->least});
      index.upper.push_back({span->most});
    }
    for (const Fact& fact : facts) {
      if (bounds_.is_steady(own - fact.slack, 0)) index.lower.push_back({own - fact.slack, fact.compared});
      if (bounds_.is_steady(own + fact.slack, 0)) index.upper.push_back({own + fact.slack, fact.compared});
    }
  }

  void add_indices() {
    const std::vector<std::set<Fact>> facts = find_facts();
    for (const NestValue& access : nest_.values) {
      const Vertices indices = is_on_element(access) ? indices_of(access) : Vertices();
      for (size_t axis = 0; axis < indices.size(); ++axis) {
        const size_t tensor = access.operands[0];
        const bool may_wrap =
            !provisos_.natural_indices.contains(indices[axis]) || !analysis_.dependences.is_written(tensor);
        plan_.indices.push_back({access.block, indices[axis], tensor, axis, access.role == Role::Write, may_wrap});
        add_limits(plan_.indices.back(), facts[access.block]);
      }
    }
  }

  const GpuDevice& device_;
  Function body_;
  loops::Analysis& analysis_;
  const Nest& nest_ = analysis_.nest;
  loops::Bounds& bounds_ = analysis_.bounds;
  loops::Provisos provisos_;
  NestPlan plan_;
};

}  // namespace

bool is_from_host(const Nest& nest, size_t index) {
  const NestValue& value = nest.values[index];
  if (value.role == Role::Tag || value.role == Role::Payload)
    return !value.operands.empty() && !nest.values[value.operands[0]].type.is_scalar() && value.block == 0;
  return value.role == Role::Input || value.role == Role::Other;
}

std::unique_ptr<loops::Analysis> analyze_offloaded(Function body) {
  const Blocks stream = blocks_of_stream(body);
  const loops::Nests nests(body.module(), stream);
  const std::vector<Loop>& all = nests.loops();
  if (all.empty() || all.size() > loops::k_most_loops || nests.within(all[0]).size() != all.size())
    throw Obstacle{"it is not one nest"};
  return std::make_unique<loops::Analysis>(loops::NestBuilder::build(body.module(), stream, nests.within(all[0])));
}

NestPlan plan_nest(const GpuDevice& device, Function body, loops::Analysis& analysis) {
  return Planner(device, body, analysis).run();
}

}  // namespace graft::gpu
