// Counts the uses that are left of each value. The catalog has bounded how deep graphs and functions nest.
#include "ownership.hpp"

#include "../ops/flow.hpp"

namespace graft::onnx {
namespace {

/// Whether one of the nodes that are imported edits a sequence.
bool has_edit(const Catalog& catalog, DataFlow& flow, const Graph& graph) {
  const std::vector<const GraphNode*> nodes = flow.order(graph);
  return std::any_of(nodes.begin(), nodes.end(),
                     [&](const GraphNode* node) { return edits_sequences(catalog, flow, *node); });
}

}  // namespace

void Ownership::borrow(const Nodes& values) { borrowed_.insert(values.begin(), values.end()); }
void Ownership::expect_uses(Node value, int64_t count) { uses_left_[value] += count; }
void Ownership::count_use(Node value) { --uses_left_[value]; }

bool Ownership::may_move(Node value, const Nodes& together) const {
  const auto left = uses_left_.find(value);
  return left != uses_left_.end() && left->second == 0 && !borrowed_.contains(value) &&
         std::count(together.begin(), together.end(), value) <= 1;
}

Nodes Ownership::moved_or_copied(const Builder& builder, Nodes values, const Nodes& alongside) const {
  const Nodes together = joined(values, alongside);
  for (Node& value : values) {
    if (!value.is_constant() && !may_move(value, together)) value = untyped_onnx(builder, "unshared", {value});
  }
  return values;
}

bool is_sequence_edit(const GraphNode& node) {
  return node.domain.empty() && (node.type == "SequenceInsert" || node.type == "SequenceErase");
}

bool edits_sequences(const Catalog& catalog, DataFlow& flow, const GraphNode& node) {
  if (const LocalFunction* function = catalog.find_function(node)) return has_edit(catalog, flow, function->graph);
  const auto holds_edit = [&](const Attribute& attribute) {
    return attribute.graph && has_edit(catalog, flow, *attribute.graph);
  };
  return is_sequence_edit(node) || std::any_of(node.attributes.begin(), node.attributes.end(), holds_edit);
}

void put_edits_last(const Catalog& catalog, DataFlow& flow, std::vector<const GraphNode*>& nodes) {
  // A node's stage is the most edits on any path to it, its own included.
  std::unordered_map<Name, int64_t> name_stages;
  std::unordered_map<const GraphNode*, int64_t> stages;
  for (const GraphNode* node : nodes) {
    int64_t stage = 0;
    for (const Name name : flow.names_used_by(*node)) stage = std::max(stage, name_stages[name]);
    stages[node] = stage += edits_sequences(catalog, flow, *node) ? 1 : 0;
    for (const Name name : node->outputs) name_stages[name] = name.empty() ? 0 : stage;
  }
  std::stable_sort(nodes.begin(), nodes.end(),
                   [&](const GraphNode* a, const GraphNode* b) { return stages.at(a) < stages.at(b); });
}

std::unordered_map<Name, int64_t> count_uses(DataFlow& flow, const Graph& graph,
                                             const std::vector<const GraphNode*>& nodes) {
  std::unordered_map<Name, int64_t> uses;
  for (const GraphNode* node : nodes) {
    for (const Name name : flow.names_used_by(*node)) ++uses[name];
  }
  for (const Declaration& output : graph.outputs) ++uses[output.name];
  return uses;
}

}  // namespace graft::onnx
