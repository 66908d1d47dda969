// The pass widen-halves keeps work on the preferred backend when that lacks f16 or bf16 but has f32.
//
//                                     %3 = cast{dtype = "f32"}(%0)
//   %1 = add(%0, %0) : f16[8]         %4 = add(%3, %3)
//   %2 = add(%1, %0) : f16[8]   ->    %5 = add(%4, %3)
//                                     %2 = cast{dtype = "f16"}(%5)
//
// Casts cancel between two widened nodes, so the value there is not rounded.
#include <graft/ops.hpp>
#include <unordered_map>

#include "passes.hpp"

namespace graft::device_planning {
namespace {

bool is_half(Type type) { return type.is_numeric() && is_float(type.dtype()) && size_of(type.dtype()) == 2; }
Type widened(Type type) { return is_half(type) ? type.with_dtype(DType::F32) : type; }

bool should_widen(Node node, Attr backend) {
  constexpr uint32_t k_not_computing = GRAFT_OP_STRUCTURAL | GRAFT_OP_CHECK | GRAFT_OP_VIEW | GRAFT_OP_WRITES |
                                       GRAFT_OP_IN_PLACE_READ | GRAFT_OP_SHAPE_ONLY;
  Application application = node.application();
  if (node.op().has(k_not_computing) || !node.type().is_tensor() || node.attr("dtype") ||
      std::none_of(application.operands.begin(), application.operands.end(), is_half) ||
      node.module().kernel(backend, application)) {
    return false;
  }
  std::transform(application.operands.begin(), application.operands.end(), application.operands.begin(), widened);
  application.result = widened(application.result);
  return static_cast<bool>(node.module().kernel(backend, application));
}

bool widen(Function function, Attr backend) {
  std::unordered_map<Node, Node> wide;
  Nodes narrowings;
  bool changed = false;
  for (const Node node : function.body()) {
    if (!should_widen(node, backend)) continue;
    const Builder builder = Builder::before(node);
    Nodes operands = node.operands();
    for (Node& operand : operands) {
      if (!is_half(operand.type())) continue;
      if (!wide.contains(operand)) wide[operand] = builder.apply(ops::cast, {operand}, {{"dtype", DType::F32}});
      operand = wide[operand];
    }
    node.set_operands(operands);
    changed = true;
    const Type result = node.type();
    if (!is_half(result)) continue;
    node.set_type(widened(result));
    narrowings.push_back(Builder::after(node).apply(ops::cast, {node}, {{"dtype", result.dtype()}}));
    redirect_uses(node, narrowings.back(), narrowings.back());
    wide[narrowings.back()] = node;
  }
  erase_unused(narrowings);
  return changed;
}

}  // namespace

Outcome widen_halves(Module module, Attr /*options*/) {
  if (module.backends().empty()) return Outcome::Unchanged;
  bool changed = false;
  for (const Function function : module.functions()) changed = widen(function, module.backends()[0]) || changed;
  return changed_if(changed);
}

}  // namespace graft::device_planning
