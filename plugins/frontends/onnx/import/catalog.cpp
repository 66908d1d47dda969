// Resolves nodes, and surveys a model before any of it is imported.
#include "catalog.hpp"

#include <set>

namespace graft::onnx {
namespace {

/// A later version of a domain may give any operation another meaning.
int64_t newest_opset(Name domain) {
  constexpr int64_t k_newest_ml_opset = 5;
  if (domain.empty()) return k_newest_opset;
  return domain == "ai.onnx.ml" ? k_newest_ml_opset : 1;
}

class Survey {
 public:
  Survey(const Catalog& catalog, DataFlow& flow) : catalog_(catalog), flow_(flow) {}

  struct Extent {
    int64_t nodes = 0;
    int depth = 0;
  };

  Extent visit(const Graph& graph, const LocalFunction* function, int depth) {
    Extent extent{std::ssize(graph.nodes), 0};
    const auto include = [&](Extent inner) {
      extent = {extent.nodes + inner.nodes, std::max(extent.depth, inner.depth + 1)};
      check_limits(extent, depth);
    };
    check_limits(extent, depth);
    for (const GraphNode* needed : flow_.order(graph)) {
      const GraphNode& node = *needed;
      for (const Attribute& attribute : node.attributes) {
        if (attribute.graph) include(visit(*attribute.graph, function, depth + 1));
      }
      if (const LocalFunction* callee = catalog_.find_function(node)) {
        include(visit_function(*callee, depth + 1));
      } else {
        check_node(node, catalog_.opset(node.domain, function));
      }
    }
    return extent;
  }

  void report() const {
    if (problems_.empty()) return;
    std::string message = "the model has operations that graft does not support:";
    for (const auto& [what, nodes] : problems_) {
      message += text("\n  ", what, ": ");
      for (size_t i = 0; i < std::min(nodes.size(), k_named_nodes); ++i)
        message += text(i != 0 ? ", " : "", label_of(*nodes[i]));
      if (nodes.size() > k_named_nodes) message += text(" and ", nodes.size() - k_named_nodes, " more");
    }
    refuse(message,
           "export the model without them; a plugin can define 'T' of a custom domain 'd' as the operation 'd.T'");
  }

 private:
  static constexpr size_t k_named_nodes = 8;

  static void check_limits(Extent extent, int depth) {
    if (extent.nodes > k_max_nodes)
      refuse(text("the model has more than ", k_max_nodes, " nodes, with functions inlined"));
    if (depth + extent.depth > k_max_nesting) {
      refuse(text("graphs and calls of functions are nested more than ", k_max_nesting, " deep"));
    }
  }

  Extent visit_function(const LocalFunction& function, int depth) {
    if (const auto found = extents_.find(&function); found != extents_.end()) return found->second;
    if (!entered_.insert(&function).second) refuse(text("the function '", function.graph.name, "' calls itself"));
    const Extent extent = visit(function.graph, &function, depth);
    return extents_[&function] = extent;
  }

  void check_node(const GraphNode& node, int64_t opset) {
    const auto add = [&](const std::string& detail) {
      problems_[text(qualified_type(node), opset != 0 ? text(" (opset ", opset, ")") : " (no opset)", detail)]
          .push_back(&node);
    };
    const Table::Row* row = catalog_.find_row(node);
    if (row == nullptr) return catalog_.find_custom(node) ? void() : add("");
    if (opset < row->signature.since) return add(text(", which is supported from opset ", row->signature.since));
    if (const int64_t newest = newest_opset(node.domain); opset > newest)
      return add(text(", which is supported up to opset ", newest));
    for (const Attribute& attribute : node.attributes) {
      if (!row->signature.takes(attribute.name, opset)) add(text(" with the attribute '", attribute.name, "'"));
    }
  }

  const Catalog& catalog_;
  DataFlow& flow_;
  std::set<const LocalFunction*> entered_;
  std::map<const LocalFunction*, Extent> extents_;
  std::map<std::string, std::vector<const GraphNode*>> problems_;
};

}  // namespace

Catalog::Catalog(Module module, const Model& model) : module_(module), model_(model) {
  for (const LocalFunction& function : model.functions) {
    if (!functions_.emplace(std::array{function.domain, function.graph.name, function.overload}, &function).second) {
      refuse(text("the function '", function.graph.name, "' is defined twice"));
    }
  }
}

const LocalFunction* Catalog::find_function(const GraphNode& node) const {
  const auto found = functions_.find({node.domain, node.type, node.overload});
  return found != functions_.end() ? found->second : nullptr;
}

const Table::Row* Catalog::find_row(const GraphNode& node) const {
  const Table::Row* row = find_function(node) == nullptr ? operation_table().find(qualified_type(node)) : nullptr;
  return row != nullptr && row->signature.since != Table::k_internal ? row : nullptr;
}

Op Catalog::find_custom(const GraphNode& node) const {
  const std::string name = qualified_type(node);
  const bool taken =
      node.domain.empty() || name.starts_with("onnx.") || find_function(node) != nullptr || find_row(node) != nullptr;
  return taken ? Op() : module_.find_op(name);
}

int64_t Catalog::opset(Name domain, const LocalFunction* function) const {
  int64_t highest = 0;
  for (const auto& [name, version] : function != nullptr ? function->opsets : model_.opsets) {
    if (name == domain) highest = std::max(highest, version);
  }
  return highest == 0 && function != nullptr ? opset(domain, nullptr) : highest;
}

void Catalog::check_supported(DataFlow& flow) const {
  Survey survey(*this, flow);
  survey.visit(model_.graph, nullptr, 0);
  survey.report();
}

std::string qualified_type(const GraphNode& node) {
  return node.domain.empty() ? text(node.type) : text(node.domain, '.', node.type);
}

std::string label_of(const GraphNode& node) {
  if (!node.name.empty()) return text("node '", node.name, "'");
  return node.outputs.empty() ? "a node without a name" : text("the node that gives '", node.outputs[0], "'");
}

}  // namespace graft::onnx
