// Declares the passes for devices, and the operation that changes a tensor's layout. See docs/devices.md.
#include <graft/c/runtime.h>

#include <graft/ops.hpp>
#include "passes.hpp"

namespace graft::device_planning {
namespace {

Type infer_relayout(Application& application) {
  const Type x = application.operand(0);
  if (!x.is_tensor() || x.is_mutable()) type_error(text("'relayout' expects an immutable tensor, got ", x));
  // A change of layout must never be folded: its operand's value would come out unchanged.
  application.effects |= effect::allocate;
  return x.without_value();
}

void define(const Plugin& plugin) {
  plugin.add_op(ops::relayout, {.infer = infer_relayout});
  plugin.add_pass({.name = "widen-halves",
                   .help = "Computes f16 and bf16 in f32 where the preferred backend takes only that.",
                   .needs = "typed !kernels-selected",
                   .flags = GRAFT_PASS_OPTIONAL},
                  widen_halves);
  plugin.add_pass({.name = "assign-layouts",
                   .help = "Changes the layout of tensors where neighbouring kernels disagree.",
                   .needs = "ordered kernels-selected !owned !layouts-assigned",
                   .provides = "layouts-assigned"},
                  assign_layouts);
  plugin.add_pass(
      {.name = "assign-streams",
       .help = "Spreads independent work on a device over several streams.",
       .needs = "ordered kernels-selected !owned",
       .flags = GRAFT_PASS_OPTIONAL,
       .options = {Option{"count", OptionType::Integer, "2", "The number of streams."}.within(1, GRAFT_MAX_STREAMS)}},
      assign_streams);
}

}  // namespace
}  // namespace graft::device_planning

GRAFT_PLUGIN("device_planning", "1.0.0", plugin) { graft::device_planning::define(plugin); }
