// Offers each nest to a device. The loop stays in the stream, and runs wherever the device declines.
//
//                                     %r = offload(@loop, %a, %n) : (bool, int)
//                                     label_switch{labels = [own, done]}(item(%r, 0))
//   label_set{label = top}            label_set{label = done}
//   ...                        =>     assign(%i, item(%r, 1)); label_goto{label = after}
//   label_set{label = after}          label_set{label = own}
//                                     label_set{label = top} ...
//
// `@loop` is a copy of the loop that borrows its operands. A device runs either all of its turns, or none.
#include "passes.hpp"

namespace graft::loops {
namespace {

Node add_label_step(const Builder& builder, const OpName& op, int64_t label) {
  return builder.apply(op, {}, {{"label", label}});
}

Attr label_list(Module module, const std::vector<int64_t>& labels) {
  std::vector<Attr> items;
  for (const int64_t label : labels) items.push_back(module.literal(label));
  return module.list(items);
}

Node slot_of(Node assignment) { return assignment.operand(ops::assign.slot); }

/// The steps that leave a constant scalar in a slot when the block ends.
Nodes constant_assignments(const BasicBlock& block) {
  Nodes found;
  for (const Node step : block.steps) {
    if (!step.is(ops::assign)) continue;
    std::erase_if(found, [&](Node earlier) { return slot_of(earlier) == slot_of(step); });
    const Node value = step.operand(ops::assign.value);
    if (value.is_constant() && value.type().is_scalar()) found.push_back(step);
  }
  return found;
}

/// The function that `offload` names, and what it is given.
class Outline {
 public:
  Outline(const Blocks& stream, const Loop& root, const Nodes& constants, const Nodes& variables)
      : body(stream[0].function.module().create_function(text(stream[0].function.name(), ".loop"))),
        stream_(stream),
        root_(root) {
    body.set_attr("kernel", true);
    body.set_effects(effect::read | effect::write | effect::fail);
    for (const size_t block : root.blocks) inside_.insert(stream[block].steps.begin(), stream[block].steps.end());
    for (const size_t block : root.blocks) {
      for (const Node step : stream[block].steps) {
        if (step.is(ops::assign)) copy_slot(slot_of(step), constants);
      }
    }
    for (const size_t block : root.blocks) copy_block(block);
    add_label_step(builder_, ops::label_set, k_failing);
    builder_.raise("RuntimeError", "the stream's own loop knows the error");
    add_label_step(builder_, ops::label_set, k_after);
    add_result(variables);
  }

  Function body;
  /// One for each parameter. A `global` among them is a step of the loop, and must be repeated before it.
  Nodes inputs;

 private:
  /// The other labels are the numbers of the blocks, which come after the stream's first.
  static constexpr int64_t k_after = 0, k_failing = INT32_MAX;

  Node parameter_for(Node outer) {
    inputs.push_back(outer);
    return body.add_parameter(outer.type());
  }

  Node copy_of(Node node) {
    if (node.is_constant() && (!is_counted(node.type()) || node.type().is(Kind::Function))) return node;
    Node& copy = copies_[node];
    if (!copy) copy = parameter_for(node);
    return copy;
  }

  void copy_slot(Node slot, const Nodes& constants) {
    if (copies_.contains(slot)) return;
    const Node copy = copies_[slot] = builder_.clone(slot, {});
    if (std::ranges::all_of(slot.users(), [&](Node user) { return inside_.contains(user); })) return;
    const auto known = std::ranges::find(constants, slot, slot_of);
    builder_.apply(ops::assign,
                   {copy, known != constants.end() ? known->operand(ops::assign.value) : parameter_for(slot)});
  }

  void copy_block(size_t block) {
    add_label_step(builder_, ops::label_set, static_cast<int64_t>(block));
    std::vector<int64_t> labels;
    for (const size_t next : stream_[block].successors) {
      const int64_t outside = block == root_.header ? k_after : k_failing;
      labels.push_back(root_.contains(next) ? static_cast<int64_t>(next) : outside);
    }
    for (const Node step : stream_[block].steps) {
      if (step.is(ops::release, ops::global, ops::label_goto)) continue;
      Nodes operands = step.operands();
      for (Node& operand : operands) operand = copy_of(operand);
      const Node copy = copies_[step] = builder_.clone(step, operands);
      copy.set_notes({});
      if (step.is(ops::label_switch))
        return copy.set_attrs(copy.attrs().with("labels", label_list(copy.module(), labels)));
    }
    add_label_step(builder_, ops::label_goto, labels.at(0));
  }

  void add_result(const Nodes& variables) {
    Nodes items{builder_.boolean(true)};
    Types types{body.module().bool_type()};
    for (const Node slot : variables) {
      items.push_back(copies_.at(slot));
      types.push_back(slot.type());
    }
    body.set_result_type(body.module().tuple_type(types));
    builder_.finish(builder_.create(ops::tuple, items, {}, body.result_type()));
  }

  const Blocks& stream_;
  const Loop& root_;
  Builder builder_{body};
  std::unordered_set<Node> inside_;
  std::unordered_map<Node, Node> copies_;
};

class Offloader {
 public:
  explicit Offloader(Function function) : module_(function.module()), stream_(blocks_of_stream(function)) {
    for (const Node step : function.body()) {
      if (step.is(ops::label_set)) last_label_ = std::max(last_label_, ops::label_set.label(step));
    }
  }

  bool run() {
    bool changed = false;
    Nests(module_, stream_).for_each([&](const Loop& root, const std::unique_ptr<Analysis>& analysis) {
      const Node label = analysis->nest.loops[0].label;
      const std::string verdict = offer(root, analysis->nest);
      remark(label, verdict.empty() ? "the device runs them if there is enough work"
                                    : "they stay on the host, since " + verdict);
      changed = true;
    });
    return changed;
  }

 private:
  /// The only block from which the loop is entered, if the loop can be skipped from there.
  const BasicBlock* way_in(const Loop& root) const {
    const Nodes& header = stream_[root.header].steps;
    const bool only_tests = header.size() == 2 && header[0].use_count() == 1;
    const BasicBlock* found = nullptr;
    for (size_t block = 0; block < stream_.size(); ++block) {
      if (std::ranges::count(stream_[block].successors, root.header) == 0) continue;
      const Nodes& steps = stream_[block].steps;
      const bool falls_in = steps.empty() || !steps.back().is(ops::label_goto, ops::label_switch);
      if (root.contains(block) ? falls_in : std::exchange(found, &stream_[block]) != nullptr) return nullptr;
    }
    return only_tests ? found : nullptr;
  }

  /// Returns why no device takes the loop, or nothing.
  std::string offer(const Loop& root, const Nest& nest) {
    const Node label = nest.loops[0].label;
    const BasicBlock* before = way_in(root);
    if (before == nullptr) return "it is not entered and tested as a `for` loop is";
    const Nodes constants = constant_assignments(*before);
    Nodes variables;
    for (const Carried& carried : nest.carried) variables.push_back(carried.slot);
    const Outline outline(stream_, root, constants, variables);

    Application application{module_.op(ops::offload), {}, {outline.body.value().type()}};
    for (const Node input : outline.inputs) application.operands.push_back(input.type());
    application.result = outline.body.result_type();
    const Attr backend = module_.backends()[0];
    if (std::string objection(module_.objection(backend, application)); !objection.empty()) {
      module_.erase({outline.body});
      return objection;
    }

    const Builder builder = Builder::before(label);
    const int64_t entry = ++last_label_;
    if (!before->steps.empty()) retarget(before->steps.back(), ops::label_set.label(label), entry);
    add_label_step(builder, ops::label_set, entry);
    const Node outcome = add_offload(builder.at(stream_[root.header].steps[0].location()), outline, backend);
    add_branches(builder, outcome, variables, ops::label_switch.labels(stream_[root.header].steps[1]).integers()[0]);
    // The analyses of the host's loop look for its start in the block just before it.
    for (const Node assignment : constants) builder.clone(assignment, assignment.operands());
    set_device_work(module_, true);
    return {};
  }

  void retarget(Node jump, int64_t from, int64_t to) const {
    if (jump.is(ops::label_goto)) jump.set_attrs(jump.attrs().with("label", to));
    if (!jump.is(ops::label_switch)) return;
    std::vector<int64_t> labels = ops::label_switch.labels(jump).integers();
    std::ranges::replace(labels, from, to);
    jump.set_attrs(jump.attrs().with("labels", label_list(module_, labels)));
  }

  Node add_offload(const Builder& builder, const Outline& outline, Attr backend) const {
    Nodes operands{outline.body.value()}, cells;
    for (const Node input : outline.inputs)
      operands.push_back(input.is(ops::global) ? cells.emplace_back(builder.clone(input, {})) : input);
    const Node outcome = builder.create(ops::offload, operands, {}, outline.body.result_type(), outline.body.effects());
    outcome.set_notes(module_.dict({{"backend", backend}}));
    if (!cells.empty()) builder.apply(ops::release, cells);
    return outcome;
  }

  /// It ends in the branch on which the device has declined.
  void add_branches(const Builder& builder, Node outcome, const Nodes& variables, int64_t after) {
    const int64_t done = ++last_label_, own = ++last_label_;
    const auto item = [&](size_t position) {
      return builder.create(ops::item, {outcome, builder.integer(static_cast<int64_t>(position))}, {},
                            outcome.type().child(position));
    };
    builder.apply(ops::label_switch, {item(0)}, {{"labels", label_list(module_, {own, done})}});
    add_label_step(builder, ops::label_set, done);
    for (size_t i = 0; i < variables.size(); ++i) builder.apply(ops::assign, {variables[i], item(i + 1)});
    builder.apply(ops::release, {outcome});
    add_label_step(builder, ops::label_goto, after);
    add_label_step(builder, ops::label_set, own);
    builder.apply(ops::release, {outcome});
  }

  Module module_;
  Blocks stream_;
  int64_t last_label_ = 0;
};

}  // namespace

Outcome offload_loops(Module module, Attr /*options*/) {
  if (!module.has_property("labels") || module.backends().empty()) return Outcome::Unchanged;
  const auto is_root = [](Node step) { return step.is(ops::label_set) && flag_of(step, note::independent) != 0; };
  bool changed = false;
  for (const Function function : module.functions()) {
    if (std::ranges::any_of(function.body(), is_root)) changed |= Offloader(function).run();
  }
  return changed_if(changed);
}

}  // namespace graft::loops
