// The operation `fused`, the pass that makes it, and the pass that moves work out of loops.
#include <graft/clone.hpp>
#include <graft/ops.hpp>

#include "passes.hpp"

namespace graft::fusion {
namespace {

Function body_of(const Application& application) {
  const Type body = application.operand(0);
  if (!body.is(Kind::Function) || !body.is_known() || !body.function().attr("kernel") ||
      body.function().parameters().size() + 1 != application.operands.size()) {
    refuse("'fused' expects a function with the attribute 'kernel', and then one operand for each of its parameters");
  }
  return body.function();
}

Type infer_fused(Application& application) {
  application.effects |= body_of(application).effects();
  return body_of(application).result_type();
}

Node expand_fused(const Builder& builder, const Nodes& arguments, const Application& application) {
  return inline_body(builder, body_of(application), {arguments.begin() + 1, arguments.end()});
}

}  // namespace
}  // namespace graft::fusion

GRAFT_PLUGIN("fusion", "1.0.0", plugin) {
  using namespace graft;
  plugin.add_op(ops::fused, {.infer = fusion::infer_fused, .expand = fusion::expand_fused});
  plugin.add_pass({.name = "hoist",
                   .help = "Moves tensor operations that are the same on each turn out of loops.",
                   .needs = "ordered first-order !owned",
                   .flags = GRAFT_PASS_OPTIONAL},
                  fusion::hoist);
  plugin.add_pass(
      {.name = "fuse",
       .help = "Groups elementwise operations, views, reductions and writes into `fused` nodes.",
       .needs = "ordered !owned !kernels-selected",
       .flags = GRAFT_PASS_OPTIONAL,
       .options = {Option{"least_saving", OptionType::Integer, "524288",
                          "Outside loops, the elements of temporary arrays that a group must save; 0 for any."}
                       .within(0)}},
      fusion::fuse);
}
