// A plugin written the obvious way: its type rules return an operand's type, and its pass never polls.
#include <graft/backend.hpp>

namespace {

using namespace graft;

Type first_operand(Application& application) { return application.operand(0); }

void add_one(Launch& launch) { launch.set_result(int_value(launch.input(0).as.integer + 1)); }

void swap_items(Launch& launch) {
  const GraftValue result = launch.new_tuple(2);
  std::ranges::reverse_copy(elements_of(launch.input(0)), elements_of(result).begin());
  launch.set_result(result);
}

Node expand_sum(const Builder& builder, const Nodes& operands, const Application& /*application*/) {
  return builder.apply("add", operands);
}

Outcome spin(Module module, Attr /*options*/) {
  for (const Node x = module.find_function("main").parameter(0);;) x.set_type(x.type());
}

}  // namespace

GRAFT_PLUGIN("naive", "0.1.0", plugin) {
  const Backend reference(plugin, "reference");
  plugin.add_op({.name = "naive.successor", .help = "(n): n + 1.", .infer = first_operand});
  reference.add_kernel({.operation = "naive.successor", .run = add_one});
  plugin.add_op({.name = "naive.swap", .help = "(pair): its ints in the other order.", .infer = first_operand});
  reference.add_kernel({.operation = "naive.swap", .run = swap_items});
  plugin.add_op({.name = "naive.sum", .help = "(a, b): a + b.", .infer = first_operand, .expand = expand_sum});
  plugin.add_pass({.name = "spin", .help = "Edits a node for ever."}, spin);
}
