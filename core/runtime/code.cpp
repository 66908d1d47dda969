#include "core/runtime/code.hpp"

#include <graft/lattice.hpp>
#include <graft/ops.hpp>

#include <random>

namespace graft::host {
namespace {

/// A random topological order of just the nodes that the result waits for.
Nodes shuffled_body(Function function, std::mt19937_64& random) {
  const Nodes body = function.body();
  std::unordered_map<Node, size_t> waiting{{function.result(), 0}};
  for (auto node = body.rbegin(); node != body.rend(); ++node) {
    if (!waiting.contains(*node) && !node->effects().has(effect::keep)) continue;
    waiting.try_emplace(*node, 0);
    for (const Node operand : node->operands()) ++waiting[operand];
  }
  // Built from the end: a node is ready once all its users have their place.
  Nodes ready;
  std::copy_if(body.begin(), body.end(), std::back_inserter(ready),
               [&](Node node) { return waiting.contains(node) && waiting[node] == 0; });
  Nodes order;
  while (!ready.empty()) {
    std::swap(ready[random() % ready.size()], ready.back());
    order.push_back(ready.back());
    ready.pop_back();
    for (const Node operand : order.back().operands()) {
      if (operand.is_application() && --waiting[operand] == 0) ready.push_back(operand);
    }
  }
  return {order.rbegin(), order.rend()};
}

class Loader {
 public:
  Loader(Module module, Linker& linker) : module_(module), linker_(linker) {}

  Code load(std::optional<uint64_t> random_order) {
    const bool labels = module_.has_property("labels");
    std::mt19937_64 random(random_order.value_or(0));
    for (const Function function : module_.functions()) {
      routine_ = {static_cast<uint32_t>(code_.steps.size())};
      for (const Node parameter : function.parameters()) {
        if (!parameter.is_token()) define(parameter);
      }
      routine_.parameter_count = routine_.register_count;
      labels ? load_stream(function)
             : load_graph(function, random_order ? shuffled_body(function, random) : function.body());
      code_.routines.resize(std::max<size_t>(code_.routines.size(), function.id() + 1));
      code_.routines[function.id()] = routine_;
    }
    return std::move(code_);
  }

 private:
  uint32_t define(Node node) {
    operands_[node] = ++routine_.register_count;
    return routine_.register_count - 1;
  }

  Operand operand_of(Node node) {
    if (operands_[node] == 0) {
      code_.constants.push_back(linker_.constant(node.type()));
      operands_[node] = static_cast<Operand>(code_.constants.size()) | k_constant;
    }
    return operands_[node] - 1;
  }

  template <class Inputs>
  Step& add(Opcode opcode, Node origin, const Inputs& inputs, uint32_t target = 0) {
    const auto first = static_cast<uint32_t>(code_.operands.size());
    for (const Node input : inputs) code_.operands.push_back(operand_of(input));
    const auto count = static_cast<uint32_t>(inputs.size());
    code_.most_operands = std::max(code_.most_operands, count);
    return code_.steps.emplace_back(Step{opcode, target, first, count, origin.location(), nullptr});
  }

  template <class Inputs>
  void add_launch(Node node, const Inputs& inputs) {
    const GraftSite* site = &linker_.bind(node);
    add(Opcode::Launch, node, inputs, define(node)).site = site;
  }

  // Streams say who owns what.

  void load_stream(Function function) {
    std::unordered_map<int64_t, uint32_t> labels;
    std::vector<std::pair<Node, size_t>> jumps;
    for (Node node = function.first(); node; node = node.next()) {
      if (node.is(ops::label_set)) {
        labels[node.attr("label").integer()] = static_cast<uint32_t>(code_.steps.size());
        continue;
      }
      if (node.is(ops::label_goto, ops::label_switch)) jumps.emplace_back(node, code_.steps.size());
      load_step(node);
    }
    for (const auto& [node, step] : jumps) {
      if (node.is(ops::label_goto)) {
        code_.steps[step].target = labels.at(node.attr("label").integer());
        continue;
      }
      code_.steps[step].target = static_cast<uint32_t>(code_.tables.size());
      code_.tables.push_back(static_cast<uint32_t>(node.attr("labels").items().size()));
      for (const Attr label : node.attr("labels").items()) code_.tables.push_back(labels.at(label.integer()));
    }
  }

  void load_step(Node node) {
    const Range<Node> inputs = node.operands();
    if (node.is(ops::slot)) {
      define(node);
    } else if (node.is(ops::assign)) {
      add(Opcode::Move, node, inputs.drop(1), operand_of(inputs[0]));
    } else if (const auto found = controls_.find(node.op()); found != controls_.end()) {
      add(found->second, node, inputs, node.is(ops::call) || node.is(ops::share) ? define(node) : 0);
    } else {
      add_launch(node, inputs);
    }
  }

  // In a graph, each value is released after its last use, and a call gets a reference to each argument.

  Node through_aliases(Node node) const {
    while (node.is(ops::depend, ops::share)) node = node.operand(0);
    return node;
  }

  Nodes inputs_of(Node node) const {
    Nodes inputs = node.inputs();
    for (Node& input : inputs) input = through_aliases(input);
    return inputs;
  }

  void release_unused(Node origin, const Nodes& values) {
    Nodes dead;
    for (const Node value : values) {
      if (value.is_constant() || uses_left_[value] != 0 || !is_counted(value.type())) continue;
      uses_left_[value] = 1;  // Once is enough.
      dead.push_back(value);
    }
    if (!dead.empty()) add(Opcode::Release, origin, dead);
  }

  void load_graph(Function function, Nodes body) {
    std::erase_if(body,
                  [&](Node node) { return node.is_token() || through_aliases(node) != node || node.is(ops::release); });
    const Node result = through_aliases(function.result());
    ++uses_left_[result];
    for (const Node node : body) {
      for (const Node input : inputs_of(node)) ++uses_left_[input];
    }
    release_unused(function.terminator(), function.parameters());
    for (const Node node : body) {
      const Nodes inputs = inputs_of(node);
      if (node.is(ops::call)) {
        load_call(node, inputs, node == result && node == body.back());
      } else {
        add_launch(node, inputs);
        for (const Node input : inputs) --uses_left_[input];
        release_unused(node, inputs);
      }
      release_unused(node, {node});
    }
    add(Opcode::Return, function.terminator(), Nodes{result});
  }

  void load_call(Node call, const Nodes& inputs, bool tail) {
    for (const Node input : inputs) {
      if (--uses_left_[input] != 0 && !input.is_constant() && is_counted(input.type())) {
        add(Opcode::Share, call, Nodes{input}, operand_of(input));
      }
    }
    add(tail ? Opcode::TailCall : Opcode::Call, call, inputs, define(call));
  }

  Module module_;
  Linker& linker_;
  std::unordered_map<Op, Opcode> controls_{
      {module_.op(ops::call), Opcode::Call},
      {module_.op(ops::share), Opcode::Share},
      {module_.op(ops::release), Opcode::Release},
      {module_.op(ops::label_goto), Opcode::Goto},
      {module_.op(ops::label_switch), Opcode::Switch},
      {module_.op(ops::push), Opcode::Push},
      {module_.op(ops::pop), Opcode::Pop},
      {module_.op(ops::return_), Opcode::Return},
  };
  Code code_;
  Routine routine_;
  SideTable<Node, Operand> operands_;  // one more than the operand
  SideTable<Node, uint32_t> uses_left_;
};

}  // namespace

Code load_code(Module module, Linker& linker, std::optional<uint64_t> random_order) {
  return Loader(module, linker).load(random_order);
}

}  // namespace graft::host
