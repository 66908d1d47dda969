// Declares a backend and its kernels.
//
//   const Backend backend(plugin, {.name = "tiny", .help = "One kernel."});
//   backend.add_kernel({.operation = "softshrink", .dtypes = dtype_set(DType::F32), .prepare = [](auto& application) {
//     return [limit = application.attr("limit").real()](Launch& launch) { ... };
//   }});
#pragma once

#include "launch.hpp"
#include "plugin.hpp"

namespace graft {

/// Runs one node. Instances on several threads share it, so it must not change what it captured.
using Kernel = std::function<void(Launch&)>;

struct KernelDefinition {
  OpName operation;
  uint32_t dtypes = 0;  // see dtype_set; 0 for all
  /// Why it cannot run the application, or null.
  std::function<const char*(const Application&)> objection;
  /// Called once per node. The kernel may keep pointers to known operands' bytes, but no handles.
  std::function<Kernel(const Application&)> prepare;
  /// In place of `prepare`, for a kernel that needs nothing from the node.
  Kernel run;
};

struct BackendDefinition {
  const char* name;
  const char* help;
  std::vector<Option> options;
};

/// A backend in host memory and without state of its own. Others fill in a GraftBackendDefinition.
class Backend {
 public:
  Backend(const Plugin& plugin, const BackendDefinition& backend) : Backend(plugin, backend.name) {
    const GraftBackendDefinition raw{sizeof raw, backend.name, backend.help, plugin.keep_options(backend.options)};
    Plugin::check(plugin.raw()->add_backend(plugin.raw(), &raw));
  }

  /// A backend that is declared elsewhere, to add kernels to it.
  Backend(const Plugin& plugin, const char* name) : plugin_(plugin), name_(name) {}

  const Plugin& plugin() const { return plugin_; }

  void add_kernel(KernelDefinition definition) const {
    KernelDefinition& kernel = plugin_.keep(std::move(definition));
    const auto destroy = [](void* state) { delete static_cast<Kernel*>(state); };
    GraftKernelDefinition raw{sizeof raw, kernel.dtypes, 0,       name_,   kernel.operation.c_str(),
                              &kernel,    objection,     prepare, destroy, launch};
    if (!kernel.objection) raw.objection = nullptr;
    Plugin::check(plugin_.raw()->add_kernel(plugin_.raw(), &raw));
  }

  /// Launches a state that is a Kernel.
  static GraftStatus launch(GraftLaunch* raw) noexcept {
    try {
      Launch wrapped(*raw);
      (*static_cast<const Kernel*>(raw->state))(wrapped);
      return GRAFT_OK;
    } catch (...) {
      return fail_with_current_error(raw->context);
    }
  }

 private:
  static const char* objection(void* data, void* /*backend*/, GraftModule* module, const GraftApplication* raw) {
    const char* reason = "its check of the operands failed";
    const auto& ask = static_cast<KernelDefinition*>(data)->objection;
    detail::guard(module, [&] { reason = ask(Application::from(module, *raw)); });
    return reason;
  }

  static GraftStatus prepare(void* data, void* /*backend*/, GraftModule* module, const GraftApplication* raw,
                             void** state) {
    const KernelDefinition& kernel = *static_cast<KernelDefinition*>(data);
    return detail::guard(module, [&] {
      *state = new Kernel(kernel.prepare ? kernel.prepare(Application::from(module, *raw)) : kernel.run);
    });
  }

  Plugin plugin_;
  const char* name_;
};

}  // namespace graft
