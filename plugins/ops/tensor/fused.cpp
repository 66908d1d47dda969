// The operations that passes make. The body of `fused` is the form from which every backend writes its loop nests.
#include <graft/clone.hpp>

#include "rules.hpp"

namespace graft::tensor_ops {
namespace {

Function body_of(const Application& application) {
  const Type body = application.operand(0);
  if (!body.is(Kind::Function) || !body.is_known() || !body.function().attr("kernel") ||
      body.function().parameters().size() + 1 != application.operands.size()) {
    refuse(text("'", application.op.name(),
                "' expects a function with the attribute 'kernel', and then one operand for each of its parameters"));
  }
  return body.function();
}

Type infer_fused(Application& application) {
  application.effects |= body_of(application).effects();
  return body_of(application).result_type();
}

/// A kernel reads each operand as what its parameter says.
Type infer_offload(Application& application) {
  const Function body = body_of(application);
  for (size_t i = 0; i < body.parameters().size(); ++i) {
    const Type wanted = body.parameter(i).type(), given = application.operand(i + ops::offload.inputs);
    if (!includes(wanted, given)) refuse(text("'offload' has ", given, " for a parameter of the type ", wanted));
  }
  return infer_fused(application);
}

Node expand_fused(const Builder& builder, const Nodes& arguments, const Application& application) {
  return inline_body(builder, body_of(application), {arguments.begin() + 1, arguments.end()});
}

template <Type (Module::*Result)() const>
Type infer_of_memory(Application& application) {
  if (!application.operand(0).is_mutable()) type_error(text("'", application.op.name(), "' expects a mutable tensor"));
  return (application.module().*Result)();
}

}  // namespace

void add_fused(const Plugin& plugin) {
  plugin.add_op(ops::fused, {.infer = infer_fused, .expand = expand_fused});
  plugin.add_op(ops::offload, {.flags = GRAFT_OP_ACCEPTS_UNIONS, .infer = infer_offload});
  plugin.add_op(ops::memory_id, {.flags = GRAFT_OP_SHAPE_ONLY, .infer = infer_of_memory<&Module::int_type>});
  plugin.add_op(ops::can_write_each, {.flags = GRAFT_OP_SHAPE_ONLY, .infer = infer_of_memory<&Module::bool_type>});
}

}  // namespace graft::tensor_ops
