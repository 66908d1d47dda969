// What each node of a model refers to: a row of the table, a local function, or a plugin's operation.
#pragma once

#include <map>

#include "../file/model.hpp"
#include "../ops/operation.hpp"
#include "order.hpp"

namespace graft::onnx {

/// Nodes in all, once local functions are inlined.
inline constexpr int64_t k_max_nodes = 2'000'000;

class Catalog {
 public:
  Catalog(Module module, const Model& model);

  const Model& model() const { return model_; }

  // At most one of the three is found.
  const LocalFunction* find_function(const GraphNode& node) const;
  const Table::Row* find_row(const GraphNode& node) const;
  Op find_custom(const GraphNode& node) const;

  /// The highest version of a domain in a function, or with none in the model; 0 if it is not imported.
  int64_t opset(Name domain, const LocalFunction* function) const;

  /// Refuses a model that needs unsupported operations, and names them all. Also checks the limits on size and nesting.
  void check_supported(DataFlow& flow) const;

 private:
  Module module_;
  const Model& model_;
  std::map<std::array<Name, 3>, const LocalFunction*> functions_;
};

/// The type with its domain in front, unless that is the default one.
std::string qualified_type(const GraphNode& node);
/// The node's name, or else that of its first output.
std::string label_of(const GraphNode& node);

}  // namespace graft::onnx
