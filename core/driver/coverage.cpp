// Only the presence of kernels is counted. Whether one takes a certain node is known when a program is compiled.
#include "core/driver/coverage.hpp"

#include <algorithm>

namespace graft::host {
namespace {

bool is_primitive(const OpEntry& op) {
  return (op.flags & (GRAFT_OP_STRUCTURAL | GRAFT_OP_GENERIC)) == 0 && op.expand == nullptr;
}

bool has_kernel(const Registry& registry, std::string_view backend, const OpEntry& op) {
  return std::ranges::any_of(registry.kernels(op.name), [&](const auto& kernel) { return kernel.backend == backend; });
}

bool can_run(const Pipeline& pipeline, const OpEntry& op) {
  return std::ranges::any_of(pipeline.description().backends, [&](const BackendRequest& backend) {
    return has_kernel(pipeline.registry(), backend.name, op);
  });
}

}  // namespace

std::string find_fuller_backend(const Pipeline& pipeline, const Registry& registry) {
  const auto& ops = pipeline.registry().ops();
  const auto& listed = pipeline.description().backends;
  auto most = std::ranges::count_if(ops, [&](const OpEntry& op) { return is_primitive(op) && can_run(pipeline, op); });
  std::string fullest;
  for (const auto& backend : registry.backends()) {
    if (backend.device != nullptr || std::ranges::count(listed, backend.name, &BackendRequest::name) != 0) continue;
    const auto count = std::ranges::count_if(
        ops, [&](const OpEntry& op) { return is_primitive(op) && has_kernel(registry, backend.name, op); });
    if (count > most) fullest = backend.name;
    most = std::max(most, count);
  }
  return fullest;
}

void check_coverage(const Pipeline& pipeline) {
  pipeline.loader().survey([&](const std::string& plugin, const Registry& registry) {
    const std::string backend = find_fuller_backend(pipeline, registry);
    if (backend.empty()) return;
    const auto missing = std::ranges::find_if(pipeline.registry().ops(), [&](const OpEntry& op) {
      return is_primitive(op) && has_kernel(registry, backend, op) && !can_run(pipeline, op);
    });
    throw PipelineError(pipeline.description().backends.back().place,
                        text("no backend of the pipeline has a kernel for '", missing->name,
                             "', so programs that need it cannot run; add '", plugin, "' to 'plugins' and '", backend,
                             "' to the end of 'backends'"));
  });
}

}  // namespace graft::host
