// Decides whether a program has any work that pays for a device.
#include <graft/analysis/control_flow.hpp>
#include <graft/analysis/placement.hpp>

#include "generator.hpp"

namespace graft::gpu {
namespace {

int64_t most_elements(Type type) { return type.is_tensor() ? type.element_count().value_or(INT64_MAX) : 0; }

/// Copies and fillings do not count: moving their elements to the device would take longer than they do.
int64_t most_work(Node node) {
  if (node.is(ops::matmul)) {
    const Type left = node.operand(0).type();
    const int64_t most =
        std::max({most_elements(left), most_elements(node.operand(1).type()), most_elements(node.type())});
    return most == INT64_MAX ? most : std::max(most, product_work(most_elements(node.type()), left.dim(-1)));
  }
  if (node.is(ops::reduce)) return most_elements(node.operand(0).type());
  return node.op().has(GRAFT_OP_ELEMENTWISE) || is_gather(node.op()) ? most_elements(node.type()) : 0;
}

bool has_large_work(Module module, Attr backend) {
  const ControlFlow flow(module);
  // A loop that writes a large array may become a nest on the device, and the copies of that array should then be
  // there.
  int64_t most_written = 0, least_work = INT64_MAX;
  for (const BasicBlock& block : flow.blocks()) {
    for (const Node node : block.steps) {
      if (block.hot && node.is(ops::write_element))
        most_written = std::max(most_written, most_elements(node.operand(0).type()));
      const Attr kernel = node.op().has(GRAFT_OP_STRUCTURAL) ? Attr() : module.kernel(backend, node.application());
      if (kernel) least_work = kernel["least_work"].integer();
      if ((kernel && most_work(node) >= least_work) || (least_work != INT64_MAX && most_written >= least_work))
        return true;
    }
  }
  return false;
}

}  // namespace

Outcome place(Module module, std::string_view backend_name) {
  const Attr backend = module.literal(backend_name);
  const Range<Attr> backends = module.backends();
  if (std::find(backends.begin(), backends.end(), backend) == backends.end()) return changed_if(false);
  set_device_work(module, has_large_work(module, backend));
  if (has_device_work(module)) lift_scalars(module, backend);
  return changed_if(true);
}

}  // namespace graft::gpu
