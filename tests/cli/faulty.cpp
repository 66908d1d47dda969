// A plugin that does everything wrong. FAULT in the environment chooses a fault at loading, and the option `fault`
// one in its pass.
#include <cstdlib>
#include <graft/backend.hpp>
#include <stdexcept>

namespace {

using namespace graft;

Node first_addition(Module module) {
  for (const Function function : module.functions()) {
    for (const Node node : function.body()) {
      if (node.is("add")) return node;
    }
  }
  refuse("the program has no addition");
}

Outcome misbehave(Module module, Attr options) {
  const std::string_view fault = options["fault"].string();
  if (fault == "none") return Outcome::Unchanged;
  if (fault == "exception") throw std::runtime_error("on purpose");
  if (fault == "handle") Function(module.raw(), {1'000'000}).name();
  while (fault == "endless") module.poll();
  if (fault == "ir") first_addition(module).move_before(first_addition(module).function().terminator());
  if (fault == "result") {
    const Node sum = first_addition(module);
    sum.replace(Builder::before(sum).apply("subtract", sum.operands()));
  }
  if (fault == "types") {
    const Node sum = first_addition(module);
    sum.replace(Builder::before(sum).apply("cast", {sum.operand(0)}, {{"dtype", "f32"}}));
  }
  if (fault == "status") module.raw()->api->node_erase(module.raw(), {1'000'000});
  if (fault == "kernel")
    first_addition(module).replace(
        Builder::before(first_addition(module)).apply("faulty.sum", first_addition(module).operands()));
  return fault == "status" ? Outcome::Unchanged : Outcome::Changed;
}

bool has_fault(std::string_view name) {
  const char* fault = std::getenv("FAULT");
  return fault != nullptr && fault == name;
}

void define(const Plugin& plugin) {
  if (has_fault("exception")) throw std::runtime_error("on purpose");
  plugin.add_pass({.name = has_fault("duplicate") ? "specialize" : "misbehave",
                   .help = "Fails as it is told to.",
                   .needs = "typed",
                   .flags = GRAFT_PASS_OPTIONAL,
                   .options = {{"fault", OptionType::String, "none", "How.",
                                "none exception handle endless ir types status kernel result restless"},
                               {"count", OptionType::Integer, "1", "Has no effect."}}},
                  misbehave);
  plugin.add_op({.name = "faulty.sum", .help = "Has a faulty kernel.", .infer = [](Application& sum) {
                   return sum.operand(0).without_value();
                 }});
  Backend(plugin, "reference").add_kernel({.operation = "faulty.sum", .run = [](Launch& launch) {
                                             if (has_fault("kernel input")) launch.input(2);
                                             if (has_fault("kernel exception")) throw std::runtime_error("on purpose");
                                             launch.make_result(std::array<int64_t, 1>{1});
                                           }});
}

}  // namespace

extern "C" GraftStatus graft_plugin(GraftRegistry* registry) {
  const GraftPluginInfo future{sizeof future, GRAFT_ABI_VERSION + 1, "faulty", "9.0.0"};
  return has_fault("newer") ? registry->identify(registry, &future)
                            : Plugin::load(registry, "faulty", "1.10.2", define);
}
