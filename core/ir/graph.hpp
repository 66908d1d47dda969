// The mutable part of a module: functions, nodes and their use lists.
#pragma once

#include <array>
#include <span>
#include <unordered_map>

#include "core/ir/interner.hpp"

namespace graft::host {

/// Every edit checks its ids first, so that a wrong one is an error and leaves the graph as it was.
class Graph {
 public:
  Graph(Interner& interner, GraftOp return_op) : interner_(interner), return_op_(return_op) {}

  /// Null if it does not exist.
  const GraftNodeInfo* find(GraftNode id) const {
    return nodes_.contains(id.id) && nodes_[id.id].kind != 0 ? &nodes_[id.id] : nullptr;
  }

  const GraftFunctionInfo& get(GraftFunction id) const { return function(id); }
  const std::vector<GraftFunction>& functions();
  GraftFunction find_function(GraftAttr name) const;
  const GraftTable& node_table() const { return nodes_; }
  const GraftTable& function_table() const { return functions_; }
  uint64_t revision() const { return revision_; }

  GraftFunction create_function(GraftAttr name);
  void set(GraftFunction id, uint32_t field, uint32_t value);
  GraftNode add_parameter(GraftFunction id, GraftType type);
  void set_parameters(GraftFunction id, std::span<const GraftNode> parameters);
  void erase(std::span<const GraftFunction> ids);

  GraftNode constant(GraftType type);
  GraftNode create(const GraftApplication& application, const GraftNode* operands, GraftLocation location,
                   GraftNode before);
  size_t users(GraftNode id, std::span<GraftNode> out) const;
  void set(GraftNode id, uint32_t field, uint32_t value);
  void set_operands(GraftNode id, std::span<const GraftNode> operands);
  void replace_uses(GraftNode id, GraftNode with);
  void move(GraftNode id, GraftNode before);
  void erase(GraftNode id);

 private:
  /// One operand of one node, linked with the other uses of its value. A node's uses have consecutive ids.
  struct Use {
    uint32_t user;
    uint32_t previous;
    uint32_t next;
  };

  struct NodeRecord : GraftNodeInfo {
    uint32_t first_use;  // of this node's value
    uint32_t own_uses;   // the use that is its operand 0
    uint32_t capacity;   // for operands
  };

  struct FunctionRecord : GraftFunctionInfo {
    std::vector<GraftNode> parameter_ids;
  };

  /// Operand storage that an erased node left behind.
  struct Spare {
    const GraftNode* operands;
    uint32_t uses;
  };

  NodeRecord& node(GraftNode id) const;
  NodeRecord& application(GraftNode id) const;
  FunctionRecord& function(GraftFunction id) const;
  GraftNode add_node(uint32_t kind, GraftType type, GraftFunction owner);
  GraftAttr claim_name(GraftAttr wanted, GraftFunction owner);
  void link_use(uint32_t use, NodeRecord& value);
  void unlink_use(uint32_t use, NodeRecord& value);
  void attach_operands(GraftNode id, std::span<const GraftNode> operands);
  void detach_operands(NodeRecord& record);
  void give_up_operand_storage(NodeRecord& record);
  void insert(GraftNode id, GraftNode before);
  void unlink(const NodeRecord& record);

  Interner& interner_;
  GraftOp return_op_;
  Arena arena_;
  Table<NodeRecord> nodes_;
  Table<Use> uses_;
  Table<FunctionRecord> functions_;
  /// The functions in the order of their ids. Erased ones stay until the list is next asked for.
  std::vector<GraftFunction> listed_;
  bool lists_erased_ = false;
  std::array<std::vector<Spare>, 8> spares_;  // by capacity
  std::vector<GraftNode> constants_;          // by type
  std::unordered_map<uint32_t, GraftFunction> names_;
  std::unordered_map<uint32_t, uint32_t> last_suffix_;
  uint64_t revision_ = 0;
};

}  // namespace graft::host
