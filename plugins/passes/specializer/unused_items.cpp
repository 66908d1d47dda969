// Tuples that can flow into each other form a class. A position of a class is used if a live `item` reads it, or if
// the class gets to something that sees tuples whole: an operation of a plugin, or the application.
//
//   function @both(%x) {                      function @both(%x) {
//     %1 = exp(%x)
//     %2 = log(%x)                     =>       %2 = log(%x)
//     %3 = tuple(%1, %2) ...                    %3 = tuple(none, %2) ...
//   %5 = item(%result_of_both, 1)             %5 = item(%result_of_both, 1)
#include "unused_items.hpp"

#include <graft/flow.hpp>
#include <graft/lattice.hpp>
#include <graft/ops.hpp>

#include <set>

namespace graft::specializer {
namespace {

class ItemUse {
 public:
  explicit ItemUse(Module module) : module_(module), flow_(module) {
    for (const Function function : module.functions()) {
      for (Node node = function.first(); node; node = node.next()) {
        if (!node.next() || node.effects().observable()) mark(node);
      }
      if (!function.is_root()) continue;
      expose(flow_.result_of(function));
      for (const Node parameter : function.parameters()) expose(flow_.of(parameter));
    }
    for (const FlowClass flow : flow_.classes_with_constants()) expose(flow);
    while (!pending_.empty()) {
      const Node node = pending_.back();
      pending_.pop_back();
      visit(node);
    }
  }

  void remove() {
    for (const Function function : module_.functions()) {
      function.set_result_type(pruned(function.result_type(), flow_.result_of(function)));
      for (const Node parameter : function.parameters()) retype(parameter);
      const Nodes body = function.body();
      for (auto node = body.rbegin(); node != body.rend(); ++node) {
        if (live_[*node] == 0) {
          node->erase();
          continue;
        }
        for (const int64_t position : unused_positions(*node)) node->set_operand(static_cast<size_t>(position), none_);
        retype(*node);
      }
    }
  }

  void note() {
    for (const Function function : module_.functions()) {
      for (const Node node : function.body()) {
        if (const auto unused = unused_positions(node); !unused.empty())
          node.set_notes(node.notes().with("unused", unused));
      }
    }
  }

 private:
  struct Tuples {
    bool is_exposed = false;
    std::set<size_t> used;
    /// The live nodes that make them.
    Nodes makers;
  };

  bool is_used(FlowClass flow, size_t position) {
    return classes_[flow].is_exposed || classes_[flow].used.contains(position);
  }

  void mark(Node node) {
    if (node.is_application() && std::exchange(live_[node], 1) == 0) pending_.push_back(node);
  }

  void use(FlowClass flow, size_t position) {
    if (!classes_[flow].used.insert(position).second) return;
    for (const Node maker : classes_[flow].makers) {
      if (position < maker.operands().size()) mark(maker.operand(position));
    }
  }

  void expose(FlowClass outermost) {
    for (std::vector<FlowClass> open{outermost}; !open.empty();) {
      const FlowClass flow = open.back();
      open.pop_back();
      if (std::exchange(classes_[flow].is_exposed, true)) continue;
      for (const Node maker : classes_[flow].makers) {
        for (const Node operand : maker.operands()) mark(operand);
      }
      const std::vector<FlowClass> parts = flow_.parts(flow);
      open.insert(open.end(), parts.begin(), parts.end());
    }
  }

  void visit(Node node) {
    const Range<Node> operands = node.operands();
    if (node.is(ops::tuple)) classes_[flow_.of(node)].makers.push_back(node);
    for (size_t i = 0; i < operands.size(); ++i) {
      if (!node.is(ops::tuple) || is_used(flow_.of(node), i)) mark(operands[i]);
    }
    if (node.is(ops::item)) return visit_item(node);
    if (node.op().has(GRAFT_OP_STRUCTURAL) && !node.is(ops::call_host)) return;
    if (!node.type().children().empty()) expose(flow_.of(node));
    for (const Node operand : operands) {
      if (!operand.is_constant() && !operand.type().children().empty()) expose(flow_.of(operand));
    }
  }

  void visit_item(Node item) {
    const Node whole = item.operand(0);
    const auto count = static_cast<int64_t>(whole.type().children().size());
    const auto index = item.operand(1).type().integer();
    if (whole.is_constant()) return expose(flow_.of(item));
    if (index) return use(flow_.of(whole), static_cast<size_t>((*index + count) % count));
    for (int64_t i = 0; i < count; ++i) use(flow_.of(whole), static_cast<size_t>(i));
  }

  std::vector<int64_t> unused_positions(Node node) {
    std::vector<int64_t> positions;
    for (size_t i = 0; node.is(ops::tuple) && i < node.operands().size(); ++i) {
      if (!is_used(flow_.of(node), i)) positions.push_back(static_cast<int64_t>(i));
    }
    return positions;
  }

  Type pruned(Type type, FlowClass flow) {
    if (type.children().empty() || classes_[flow].is_exposed) return type;
    Types children = type.children();
    for (size_t i = 0; i < children.size(); ++i) {
      const bool drops = type.is(Kind::Tuple) && !is_used(flow, i);
      children[i] = drops ? none_.type() : pruned(children[i], flow_.part(flow, type, i));
    }
    return type.with_children(children);
  }

  void retype(Node node) {
    if (!node.type().children().empty()) node.set_type(pruned(node.type(), flow_.of(node)));
  }

  Module module_;
  Node none_ = module_.constant(module_.none_type());
  Flow flow_;
  std::unordered_map<FlowClass, Tuples> classes_;
  SideTable<Node, uint8_t> live_;
  Nodes pending_;
};

bool makes_tuples(Module module) {
  for (const Function function : module.functions()) {
    for (Node node = function.first(); node; node = node.next()) {
      if (node.is(ops::tuple)) return true;
    }
  }
  return false;
}

}  // namespace

void remove_unused_items(Module module) {
  if (makes_tuples(module)) ItemUse(module).remove();
}

void mark_unused_items(Module module) {
  if (makes_tuples(module)) ItemUse(module).note();
}

}  // namespace graft::specializer
