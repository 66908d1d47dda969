// Finds captured names and sorts nodes. Only the nesting of graphs recurses, which the parser has bounded.
#include "order.hpp"

#include <unordered_set>

#include "catalog.hpp"
#include "schedule.hpp"

namespace graft::onnx {
namespace {

std::unordered_set<Name> given_names(const Graph& graph) {
  std::unordered_set<Name> names;
  for (const Declaration& input : graph.inputs) names.insert(input.name);
  for (const StoredTensor& tensor : graph.initializers) names.insert(tensor.name);
  return names;
}

std::unordered_map<Name, size_t> producers_of(const Graph& graph) {
  const std::unordered_set<Name> given = given_names(graph);
  std::unordered_map<Name, size_t> producers;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const Name output : graph.nodes[index].outputs) {
      if (!output.empty() && (given.contains(output) || !producers.emplace(output, index).second)) {
        refuse(text("'", output, "' is defined twice, the second time by ", label_of(graph.nodes[index])));
      }
    }
  }
  return producers;
}

/// The nodes that the roots reach, each after its sources.
std::vector<size_t> post_order(const Graph& graph, const std::vector<std::vector<size_t>>& sources,
                               const std::vector<size_t>& roots) {
  enum class State : uint8_t { New, Open, Done };
  std::vector<State> states(sources.size(), State::New);
  std::vector<size_t> order;
  std::vector<std::pair<size_t, size_t>> path;  // a node, and how many of its sources are done
  const auto enter = [&](size_t node) {
    if (states[node] == State::Open) refuse(text(label_of(graph.nodes[node]), " depends on its own output"));
    if (states[node] == State::Done) return;
    states[node] = State::Open;
    path.emplace_back(node, 0);
  };
  for (const size_t root : roots) {
    for (enter(root); !path.empty();) {
      const auto [node, next] = path.back();
      if (next < sources[node].size()) {
        ++path.back().second;
        enter(sources[node][next]);
      } else {
        states[node] = State::Done;
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

bool may_have_effect(const GraphNode& node) {
  return (!is_standard(node.domain) && node.domain != "com.microsoft") || node.type.starts_with("Random") ||
         has_word("Bernoulli Dropout Multinomial", node.type) ||
         std::ranges::any_of(node.attributes, [](const Attribute& attribute) { return attribute.graph != nullptr; });
}

/// Describes the nodes of a valid order for the scheduler.
std::vector<Step> steps_of(DataFlow& flow, const Graph& graph, const std::vector<const GraphNode*>& nodes) {
  std::unordered_set<Name> constants{Name()};
  for (const StoredTensor& tensor : graph.initializers) constants.insert(tensor.name);
  std::unordered_map<Name, size_t> positions;
  std::vector<Step> steps;
  for (const GraphNode* node : nodes) {
    Step step{.is_small = true, .has_effect = may_have_effect(*node)};
    for (const Name name : flow.names_used_by(*node)) {
      const auto found = positions.find(name);
      if (found != positions.end()) step.sources.push_back(found->second);
      if (found != positions.end() ? !steps[found->second].is_variable : constants.contains(name)) continue;
      step.is_variable = true;
      step.is_small = step.is_small && found != positions.end() && steps[found->second].is_small;
    }
    step.is_variable = step.is_variable || step.has_effect;
    // What is computed from sizes alone is small, unless it takes them as its shape.
    step.is_small =
        has_word("Shape Size", node->type) ||
        (step.is_small && has_word("Add Cast Concat Div Gather Mul Slice Squeeze Sub Unsqueeze", node->type));
    std::ranges::sort(step.sources);
    step.sources.erase(std::unique(step.sources.begin(), step.sources.end()), step.sources.end());
    for (const Name output : node->outputs) {
      if (!output.empty()) positions[output] = steps.size();
    }
    steps.push_back(std::move(step));
  }
  return steps;
}

}  // namespace

Names DataFlow::names_used_by(const GraphNode& node) {
  Names names = node.inputs;
  for (const Attribute& attribute : node.attributes) {
    if (!attribute.graph) continue;
    const Names& captured = free_names(*attribute.graph);
    names.insert(names.end(), captured.begin(), captured.end());
  }
  return names;
}

const Names& DataFlow::free_names(const Graph& graph) {
  if (const auto found = free_names_.find(&graph); found != free_names_.end()) return found->second;
  std::unordered_set<Name> seen = given_names(graph);
  for (const GraphNode& node : graph.nodes) seen.insert(node.outputs.begin(), node.outputs.end());
  Names names;
  const auto use = [&](Name name) {
    if (!name.empty() && seen.insert(name).second) names.push_back(name);
  };
  for (const GraphNode& node : graph.nodes) {
    for (const Name name : names_used_by(node)) use(name);
  }
  for (const Declaration& output : graph.outputs) use(output.name);
  return free_names_[&graph] = std::move(names);
}

std::vector<const GraphNode*> DataFlow::order(const Graph& graph) {
  const std::unordered_map<Name, size_t> producers = producers_of(graph);
  const auto add_producer = [&](std::vector<size_t>& nodes, Name name) {
    if (const auto found = producers.find(name); found != producers.end()) nodes.push_back(found->second);
  };
  std::vector<std::vector<size_t>> sources(graph.nodes.size());
  std::vector<size_t> roots;
  for (size_t index = 0; index < graph.nodes.size(); ++index) {
    for (const Name name : names_used_by(graph.nodes[index])) add_producer(sources[index], name);
    if (!is_standard(graph.nodes[index].domain)) roots.push_back(index);
  }
  for (const Declaration& output : graph.outputs) add_producer(roots, output.name);

  std::vector<size_t> needed = post_order(graph, sources, roots);
  std::sort(needed.begin(), needed.end());
  std::vector<const GraphNode*> nodes;
  for (const size_t index : post_order(graph, sources, needed)) nodes.push_back(&graph.nodes[index]);
  std::vector<const GraphNode*> frugal;
  for (const size_t position : frugal_order(steps_of(*this, graph, nodes))) frugal.push_back(nodes[position]);
  return frugal;
}

}  // namespace graft::onnx
