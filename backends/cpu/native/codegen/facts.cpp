// The analyses are linear in the stream, apart from a small factor for the depth of its loops.
#include "facts.hpp"

#include "values.hpp"

namespace graft::native {
namespace {

using NodeSet = std::unordered_set<Node>;

bool is_word(Type type) { return type.is_scalar() && type.dtype() == DType::I64; }

/// The largest set of the integer steps and slots for which `keeps(step, set)` holds of each step and assignment.
template <class Keeps>
NodeSet largest_set(Nodes work, Keeps keeps) {
  NodeSet set;
  for (const Node step : work) {
    if (is_word(step.type())) set.insert(step);
  }
  while (!work.empty()) {
    const Node step = work.back();
    work.pop_back();
    const Node value = step.is("assign") ? step.operand(0) : step;
    if (!set.contains(value) || keeps(step, set)) continue;
    set.erase(value);
    for (const Node user : value.users()) work.push_back(user);
  }
  return set;
}

bool keeps_count(Node step, const NodeSet& counts) {
  const auto is_count = [&](Node node) {
    const auto known = node.is_constant() ? node.type().integer() : std::nullopt;
    return known ? *known >= 0 && *known <= INT32_MAX : counts.contains(node);
  };
  if (step.is("assign")) return is_count(step.operand(1));
  const bool adds = step.is("add") || (step.is("check_overflow") && step.attr("operation").string("add") == "add");
  return step.is("slot") || (adds && is_count(step.operand(0)) && step.operand(1).type().integer() == 1);
}

/// Whether the step's value, or the one that it assigns, is not negative if `naturals` holds and `exact` never wrap.
bool keeps_natural(Node step, const NodeSet& naturals, const NodeSet& exact) {
  const auto natural = [&](size_t i) {
    return step.operand(i).is_constant() ? step.operand(i).type().integer() >= 0 : naturals.contains(step.operand(i));
  };
  if (step.is("dim") || step.is("list_length") || step.is("slot")) return true;
  if (step.is("assign") || step.is("remainder")) return natural(1);
  if (step.op().has(GRAFT_OP_CHECK) || step.is("to_scalar") || step.is("cast"))
    return is_word(step.operand(0).type()) && natural(0);
  if (step.is("bit_and") || step.is("maximum")) return natural(0) || natural(1);
  if (step.is("floor_divide") || step.is("minimum")) return natural(0) && natural(1);
  if (!step.is("add") && !step.is("multiply")) return false;
  const bool is_exact = exact.contains(step) || (step.operand(0).is("check_overflow") && guards(step.operand(0), step));
  return is_exact && natural(0) && natural(1);
}

/// The blocks from which a latch is reached without passing the header; none if the loop has another way in.
std::vector<size_t> loop_of(size_t header, const std::vector<std::vector<size_t>>& predecessors) {
  std::vector<size_t> blocks{header};
  std::unordered_set<size_t> seen{header};
  bool closes = false;
  for (size_t i = 0; i < blocks.size(); ++i) {
    for (const size_t from : predecessors[blocks[i]]) {
      if (i == 0 && from < header) continue;
      // An edge back to another block belongs to an inner loop.
      if (from < header || (i > 0 && from >= blocks[i])) return {};
      closes = true;
      if (seen.insert(from).second) blocks.push_back(from);
    }
  }
  std::sort(blocks.begin(), blocks.end());
  return closes ? blocks : std::vector<size_t>();
}

std::optional<QuietLoop> as_quiet(const Blocks& blocks, std::vector<size_t> members) {
  Nodes steps;
  for (const size_t block : members) steps.insert(steps.end(), blocks[block].steps.begin(), blocks[block].steps.end());
  NodeSet changing;
  for (const Node step : steps) {
    if (step.is("load") && step.operand(0).type().is_tensor() && !is_small(step.type())) return std::nullopt;
    if (step.is("call") && step.effects().has(effect::read | effect::write)) return std::nullopt;
    changing.insert(step.is("assign") ? step.operand(0) : step);
  }
  QuietLoop loop{std::move(members)};
  bool moves_snapshots = false;
  NodeSet listed;
  for (const Node step : steps) {
    const bool writes = step.effects().has(effect::write) && !step.op().has(GRAFT_OP_STRUCTURAL);
    for (const Node operand : step.operands()) {
      const bool steady = touches_elements(step) && operand.type().is_tensor() && !changing.contains(operand);
      if (steady && listed.insert(operand).second) loop.steady.push_back(operand);
      if (!writes || !operand.type().is_mutable()) continue;
      if (steady) loop.written.insert(operand);
      moves_snapshots = moves_snapshots || !steady;
    }
  }
  if (moves_snapshots) std::erase_if(loop.steady, [](Node tensor) { return !tensor.type().is_mutable(); });
  return loop;
}

}  // namespace

bool guards(Node check, Node step) {
  if (!check.is("check_overflow") || check.attr("operation").string("add") != step.op().name()) return false;
  // A step consumes its check, or else the constant that the check returns.
  return (step.operand(0) == check || step.operand(0) == check.operand(0)) && step.operand(1) == check.operand(1);
}

bool touches_elements(Node step) {
  return step.is("read_element") || step.is("write_element") || (step.is("fused") && !step.type().is_tensor());
}

IntegerFacts find_integer_facts(Function stream) {
  const Nodes steps = stream.body();
  const NodeSet counts = largest_set(steps, keeps_count);
  NodeSet exact = counts;
  for (size_t i = 1; i < steps.size(); ++i) {
    if (guards(steps[i - 1], steps[i])) exact.insert(steps[i]);
  }
  const auto keeps = [&](Node step, const NodeSet& naturals) { return keeps_natural(step, naturals, exact); };
  return {counts, largest_set(steps, keeps)};
}

std::vector<QuietLoop> find_quiet_loops(const Blocks& blocks) {
  std::vector<std::vector<size_t>> predecessors(blocks.size());
  for (size_t block = 0; block < blocks.size(); ++block) {
    for (const size_t next : blocks[block].successors) predecessors[next].push_back(block);
  }
  std::vector<QuietLoop> loops;
  for (size_t header = 0; header < blocks.size(); ++header) {
    if (std::optional<QuietLoop> loop = as_quiet(blocks, loop_of(header, predecessors));
        loop && !loop->steady.empty()) {
      loops.push_back(std::move(*loop));
    }
  }
  return loops;
}

}  // namespace graft::native
