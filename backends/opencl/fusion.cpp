// The pass opencl-fuse joins elementwise operations, the gathers that feed them and a reduction that ends them, so
// that the values in between never reach memory. Slices need no fusing: they are strides of a kernel's inputs.
//
//   %3 = subtract(%1, %2)
//   %4 = multiply(%3, %3)        ->     %5 = opencl.fused{steps = [...]}(%1, %2, (1,))
//   %5 = reduce(%4, (1,))
//
// A node joins a group that has all its users, unless it has a place in the order of effects, or a broadcast would
// have it computed many times.
#include "fusion.hpp"

#include <graft/ops.hpp>

#include <unordered_map>

#include "generator.hpp"

namespace graft::opencl {
namespace {

constexpr size_t k_most_steps = 32;

/// The operands that a step computes with, element by element. The others must be inputs of the group.
size_t streamed_operands(Op op, size_t count) {
  if (op.has(GRAFT_OP_ELEMENTWISE)) return count;
  return op.is(ops::reduce) ? 1 : 0;
}

// The operation

std::vector<Step> decode(const Application& fused) {
  const Module module = fused.module();
  Types values = fused.operands;
  std::vector<Step> steps;
  const Range<Attr> entries = fused.attr("steps").items();
  if (entries.empty()) refuse(text("'", k_fused, "' needs steps"));
  for (const Attr entry : entries) {
    Step step{{module.op(entry["op"].string()), entry["attrs"]}, entry["operands"].integers()};
    const Op op = step.application.op;
    if (!op.has(GRAFT_OP_ELEMENTWISE) && !is_gather(op) && (!op.is(ops::reduce) || steps.size() + 1 < entries.size())) {
      refuse(text("'", op.name(), "' cannot be step ", steps.size(), " of '", k_fused, "'"));
    }
    for (size_t i = 0; i < step.operands.size(); ++i) {
      const size_t available = i < streamed_operands(op, step.operands.size()) ? values.size() : fused.operands.size();
      const auto position = static_cast<size_t>(step.operands[i]);
      if (position >= available) refuse(text("step ", steps.size(), " of '", k_fused, "' has a wrong operand"));
      step.application.operands.push_back(values[position]);
    }
    module.infer(step.application);
    values.push_back(step.application.result);
    steps.push_back(std::move(step));
  }
  return steps;
}

Type infer_fused(Application& application) {
  const std::vector<Step> steps = decode(application);
  for (const Step& step : steps) application.may_fail(step.application.effects.has(effect::fail));
  return steps.back().application.result;
}

Node expand_fused(const Builder& builder, const Nodes& arguments, const Application& application) {
  Nodes values = arguments;
  for (const Step& step : decode(application)) {
    Nodes operands;
    for (const int64_t position : step.operands) operands.push_back(values[static_cast<size_t>(position)]);
    values.push_back(builder.apply(step.application.op, operands, step.application.attrs));
  }
  return values.back();
}

// The pass

bool has(const Nodes& nodes, Node node) { return std::find(nodes.begin(), nodes.end(), node) != nodes.end(); }

struct Group {
  Nodes members;  // in order; the last gives the result

  Nodes inputs() const {
    Nodes outside;
    for (const Node member : members) {
      for (const Node input : member.inputs()) {
        if (!has(members, input) && !has(outside, input)) outside.push_back(input);
      }
    }
    return outside;
  }

  /// The type of what the kernel runs over.
  Type domain() const { return (members.back().is(ops::reduce) ? members.back().operand(0) : members.back()).type(); }

  Application application() const {
    const Node root = members.back();
    const Module module = root.module();
    Application fused{module.op(k_fused), {}, {}, root.type(), root.effects()};
    Nodes values = inputs();
    for (const Node input : values) fused.operands.push_back(input.type());
    std::vector<Attr> steps;
    for (const Node member : members) {
      std::vector<int64_t> operands;
      for (const Node input : member.inputs())
        operands.push_back(std::find(values.begin(), values.end(), input) - values.begin());
      steps.push_back(module.dict({{"op", member.op().name()}, {"attrs", member.attrs()}, {"operands", operands}}));
      values.push_back(member);
      // The root's order, or lack of one, holds for the group.
      if (!member.effects().empty() && !root.effects().has(effect::fail)) fused.effects |= member.effects();
    }
    fused.attrs = module.dict({{"steps", module.list(steps)}});
    return fused;
  }
};

bool is_placed_on_device(Node node) {
  const Attr chosen = node.notes()["backend"];
  return chosen.string("") == "opencl" && node.type().is_tensor();
}

bool covers(Type type, Type domain) {
  const auto alike = [](int64_t a, int64_t b) { return (a == 1) == (b == 1); };
  return std::equal(type.dims().begin(), type.dims().end(), domain.dims().begin(), domain.dims().end(), alike);
}

/// Whether the group's kernel can compute the node in place of loading it.
bool can_join(Node node, const Group& group) {
  if (node.is(ops::reduce) || group.members.size() == k_most_steps || !covers(node.type(), group.domain()))
    return false;
  const bool unordered_failure = node.effects() == (effect::fail | effect::unordered);
  if (!node.effects().empty() && !(unordered_failure && group.members.back().effects().ordered().empty())) return false;
  for (const Node user : node.users()) {
    const Nodes inputs = user.inputs();
    const Nodes fixed(inputs.begin() + static_cast<ptrdiff_t>(streamed_operands(user.op(), inputs.size())),
                      inputs.end());
    if (!has(group.members, user) || has(fixed, node)) return false;
  }
  Group larger = group;
  larger.members.insert(larger.members.begin(), node);
  return node.module().objection(node.notes()["backend"], larger.application()).empty();
}

std::vector<Group> find_groups(Function function) {
  std::vector<Group> groups;
  std::unordered_map<Node, size_t> group_of;
  const Nodes body = function.body();
  for (auto node = body.rbegin(); node != body.rend(); ++node) {
    const bool fusible = node->op().has(GRAFT_OP_ELEMENTWISE) || is_gather(node->op()) || node->is(ops::reduce);
    if (!fusible || !is_placed_on_device(*node)) continue;
    const auto found = node->use_count() == 0 ? group_of.end() : group_of.find(node->users().front());
    const size_t index =
        found != group_of.end() && can_join(*node, groups[found->second]) ? found->second : groups.size();
    if (index == groups.size()) groups.emplace_back();
    groups[index].members.insert(groups[index].members.begin(), *node);
    group_of[*node] = index;
  }
  return groups;
}

void replace(const Group& group) {
  const Node root = group.members.back();
  const Application application = group.application();
  const Nodes operands = group.inputs();
  // An index out of range is the likely failure.
  const auto gather =
      std::find_if(group.members.begin(), group.members.end(), [](Node member) { return is_gather(member.op()); });
  const Location location = (gather != group.members.end() && !gather->effects().empty() ? *gather : root).location();
  const Node fused = Builder::before(root).at(location).create(application.op, operands, application.attrs, root.type(),
                                                               application.effects);
  fused.set_notes(root.notes());
  root.replace_uses(fused);
  std::for_each(group.members.rbegin(), group.members.rend(), [](Node member) { member.erase(); });
}

Outcome fuse(Module module, Attr /*options*/) {
  bool changed = false;
  for (const Function function : module.functions()) {
    module.poll();
    for (const Group& group : find_groups(function)) {
      if (group.members.size() == 1) continue;
      replace(group);
      changed = true;
    }
  }
  return changed_if(changed);
}

}  // namespace

std::vector<Step> steps_of(const Application& application) {
  if (application.op.is(OpName(k_fused))) return decode(application);
  Step only{application};
  for (int64_t i = 0; i < std::ssize(application.operands); ++i) only.operands.push_back(i);
  return {only};
}

void add_fusion(const Plugin& plugin) {
  plugin.add_op({.name = k_fused,
                 .help = "{steps}(inputs...): primitives that run as one OpenCL kernel.",
                 .infer = infer_fused,
                 .expand = expand_fused});
  plugin.add_pass({.name = "opencl-fuse",
                   .help = "Joins elementwise operations, gathers and reductions on the opencl backend.",
                   .needs = "ordered kernels-selected !owned",
                   .flags = GRAFT_PASS_OPTIONAL},
                  fuse);
}

}  // namespace graft::opencl
