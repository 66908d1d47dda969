// The pass assign-layouts gives each kernel its tensors in the layouts that it declares. With a conv that takes and
// gives nhwc:
//
//                               %3 = relayout{from = "plain", to = "nhwc"}(%0)
//   %1 = conv(%0, ...)          %1 = conv(%3, ...)
//   %2 = conv(%1, ...)    ->    %2 = conv(%1, ...)
//   return %2                   %4 = relayout{from = "nhwc", to = "plain"}(%2)
//                               return %4
//
// Everything else sees plain tensors: views, containers, calls and other backends.
#include <graft/ops.hpp>
#include <map>

#include "passes.hpp"

namespace graft::device_planning {
namespace {

class LayoutAssigner {
 public:
  explicit LayoutAssigner(Module module) : plain_(module.literal("plain")) {}

  bool run(Function function) {
    for (const Node node : function.body()) {
      const Attr backend = node.notes()["backend"];
      if (!backend || node.op().has(GRAFT_OP_STRUCTURAL) || node.is(ops::relayout)) continue;
      const Range<Attr> layouts = function.module().kernel(backend, node.application())["layouts"].items();
      for (size_t i = 0; i + 1 < layouts.size(); ++i) {
        if (layouts[i] != plain_ && node.operand(i).type().is_tensor()) convert_operand(node, i, layouts[i]);
      }
      if (!layouts.empty() && layouts.back() != plain_) convert_result(node, layouts.back());
    }
    erase_unused(made_);
    return !made_.empty();
  }

 private:
  /// A plain tensor, a backend and a layout.
  using Form = std::array<uint32_t, 3>;
  static Form form_of(Node plain, Node user, Attr layout) {
    return {plain.id(), user.notes()["backend"].id(), layout.id()};
  }

  void convert_operand(Node node, size_t index, Attr layout) {
    Node& converted = forms_[form_of(node.operand(index), node, layout)];
    if (!converted) converted = relayout(Builder::before(node), node.operand(index), node, plain_, layout);
    node.set_operand(index, converted);
  }

  void convert_result(Node node, Attr layout) {
    const Node plain = relayout(Builder::after(node), node, node, layout, plain_);
    redirect_uses(node, plain, plain);
    forms_[form_of(plain, node, layout)] = node;
  }

  /// It runs on the backend of `kernel`, the node that needs it.
  Node relayout(const Builder& builder, Node x, Node kernel, Attr from, Attr to) {
    const Module module = builder.module();
    const Attr backend = kernel.notes()["backend"];
    const Node node = builder.apply(ops::relayout, {x}, {{"from", from}, {"to", to}});
    if (const std::string_view objection = module.objection(backend, node.application()); !objection.empty()) {
      refuse(text("the backend '", backend.string(), "' cannot change the layout of ", x.type(), " from '",
                  from.string(), "' to '", to.string(), "' for its '", kernel.op().name(), "': ", objection),
             "give it a kernel for 'relayout'", kernel.location());
    }
    node.set_notes(module.dict({{"backend", backend}}));
    return made_.emplace_back(node);
  }

  Attr plain_;
  std::map<Form, Node> forms_;
  Nodes made_;
};

}  // namespace

Outcome assign_layouts(Module module, Attr /*options*/) {
  bool changed = false;
  for (const Function function : module.functions()) {
    module.poll();
    changed = LayoutAssigner(module).run(function) || changed;
  }
  return changed_if(changed);
}

}  // namespace graft::device_planning
