// Lets a loop edit its sequences in place, so that a step does not take time in proportion to their length.
//
// To the model a sequence is a value, and to graft a list. Inside a Loop that edits sequences, the importer keeps each
// list to one owner: where a value goes on under another name, as a result of a graph or as the state of a loop, it is
// *moved* if this is its last use, and copied otherwise. So an edit that is the last use of its input can change that
// list. The exception is a value that a graph has only *borrowed*, as a loop's body borrows what it captures.
//
// Types are not known yet, so all values are treated alike. The copy of anything but a list is the value itself.
#pragma once

#include <unordered_set>

#include "catalog.hpp"

namespace graft::onnx {

/// The values of one graph, with those of the local functions that are inlined into it.
class Ownership {
 public:
  void borrow(const Nodes& values);
  void expect_uses(Node value, int64_t count);
  /// Notes that the node which is imported next uses the value.
  void count_use(Node value);

  /// Whether this is the last use of an owned value, and it is at most once among the values that go on `together`.
  bool may_move(Node value, const Nodes& together = {}) const;
  /// Values with lists of their own. Their receiver also sees those in `alongside`.
  Nodes moved_or_copied(const Builder& builder, Nodes values, const Nodes& alongside = {}) const;

 private:
  std::unordered_map<Node, int64_t> uses_left_;
  std::unordered_set<Node> borrowed_;
};

bool is_sequence_edit(const GraphNode& node);
/// Whether the node is an edit, or has one in its graphs or its function.
bool edits_sequences(const Catalog& catalog, DataFlow& flow, const GraphNode& node);

/// Reorders nodes so that those which only read a sequence come before its edit, wherever the data flow allows.
void put_edits_last(const Catalog& catalog, DataFlow& flow, std::vector<const GraphNode*>& nodes);

/// How often these nodes and the graph's outputs use each name.
std::unordered_map<Name, int64_t> count_uses(DataFlow& flow, const Graph& graph,
                                             const std::vector<const GraphNode*>& nodes);

}  // namespace graft::onnx
