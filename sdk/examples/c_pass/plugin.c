/* A pass in plain C: the users of negate(negate(x)) take x. The simplifier removes what is then unused. */
#include <graft/c/plugin.h>
#include <stdlib.h>

/* The operand of a negation; id 0 for any other node. */
static GraftNode negated(GraftModule* module, GraftNode node) {
  const GraftNode none = {0};
  const GraftNodeInfo* info = node.id != 0 ? module->api->node_get(module, node) : NULL;
  const GraftOp negate = module->api->op_find(module, "negate", 6);
  return info != NULL && negate.id != 0 && info->op.id == negate.id ? info->operands[0] : none;
}

static int32_t rewrite(GraftModule* module, GraftFunction function) {
  const GraftApi* api = module->api;
  int32_t outcome = GRAFT_PASS_UNCHANGED;
  for (GraftNode node = api->function_get(module, function)->first; node.id != 0;
       node = api->node_get(module, node)->next) {
    const GraftNode original = negated(module, negated(module, node));
    if (original.id == 0 || api->node_get(module, node)->use_count == 0) continue;
    if (api->node_replace_uses(module, node, original) != GRAFT_OK) return GRAFT_PASS_FAILED;
    outcome = GRAFT_PASS_CHANGED;
  }
  return outcome;
}

static int32_t run(void* data, GraftModule* module, GraftAttr options) {
  (void)data;
  (void)options;
  const size_t count = module->api->module_functions(module, NULL, 0);
  GraftFunction* functions = calloc(count + 1, sizeof *functions);
  if (functions == NULL) {
    const GraftError error = {.size = sizeof error, .kind = GRAFT_ERROR_INTERRUPTED, .message = "out of memory"};
    module->api->fail(module, &error);
    return GRAFT_PASS_FAILED;
  }
  module->api->module_functions(module, functions, count);
  int32_t outcome = GRAFT_PASS_UNCHANGED;
  for (size_t i = 0; i < count && outcome != GRAFT_PASS_FAILED; ++i) {
    const int32_t one = rewrite(module, functions[i]);
    if (one != GRAFT_PASS_UNCHANGED) outcome = one;
  }
  free(functions);
  return outcome;
}

GraftStatus graft_plugin(GraftRegistry* registry) {
  const GraftPluginInfo identity = {sizeof identity, GRAFT_ABI_VERSION, "c_pass", "0.1.0"};
  const GraftPassDefinition pass = {.size = sizeof pass,
                                    .flags = GRAFT_PASS_OPTIONAL,
                                    .name = "cancel-negations",
                                    .help = "Cancels double negations.",
                                    .needs = "typed !owned",
                                    .run = run};
  if (registry->identify(registry, &identity) != GRAFT_OK) return GRAFT_FAILED;
  return registry->add_pass(registry, &pass);
}
