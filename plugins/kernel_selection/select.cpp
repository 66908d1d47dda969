// `select-kernels` notes on each operation the first backend of the pipeline that can run it, and why the ones before
// it could not.
//
//   %1 = erf(%0) : f16[8]     =>     %1 = erf(%0) : f16[8] notes {backend = "reference", fallback = "cpu: ..."}
#include <map>

#include "passes.hpp"

namespace graft::kernel_selection {
namespace {

Attr choose(Node node, bool allows_fallback) {
  const Module module = node.module();
  const Application application = node.application();
  const auto is_tensor = [](Type type) { return type.is_tensor(); };
  const bool computes = application.result.is_tensor() ||
                        std::any_of(application.operands.begin(), application.operands.end(), is_tensor);
  std::string objections;
  for (const Attr backend : module.backends()) {
    const std::string_view objection = module.objection(backend, application);
    if (objection.empty()) {
      return module.dict(
          {{"backend", backend}, {"fallback", objections.empty() ? Attr() : module.literal(objections)}});
    }
    objections += text(objections.empty() ? "" : "; ", backend.string(), ": ", objection);
    if (computes && !allows_fallback) {
      refuse(text("'", node.op().name(), "' would fall back (", objections, ")"),
             "set the option 'fallback' of the pass 'select-kernels' to true", node.location());
    }
  }
  refuse(text("no backend can run '", node.op().name(), "' (", objections, ")"),
         "add a backend that can to the pipeline", node.location());
}

}  // namespace

Outcome select_kernels(Module module, Attr options) {
  std::map<std::vector<uint32_t>, Attr> chosen;
  std::vector<uint32_t> key;
  bool changed = false;
  for (const Function function : module.functions()) {
    for (Node node = function.first(); node; node = node.next()) {
      if (node.op().has(GRAFT_OP_STRUCTURAL)) continue;
      key = {node.op().id(), node.attrs().id(), node.type().id()};
      for (const Node input : node.inputs()) key.push_back(input.type().id());
      Attr& choice = chosen[key];
      if (!choice) choice = choose(node, options["fallback"].boolean());
      const Attr notes =
          node.notes() ? node.notes().with("backend", choice["backend"]).with("fallback", choice["fallback"]) : choice;
      changed |= notes != node.notes();
      node.set_notes(notes);
    }
  }
  return changed_if(changed);
}

}  // namespace graft::kernel_selection
