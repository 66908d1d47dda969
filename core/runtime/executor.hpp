// Runs the functions of a program.
#pragma once

#include "core/runtime/context.hpp"
#include "core/runtime/linker.hpp"

namespace graft::host {

class Executor {
 public:
  virtual ~Executor() = default;
  /// Takes over the arguments.
  virtual GraftStatus call(Context& context, Function function, GraftValue* arguments, GraftValue& result) const = 0;
  virtual std::span<const std::byte> cache() const { return {}; }
};

/// The host's own executor: it runs label streams as they are, and graphs in their order or in a random one.
std::unique_ptr<Executor> make_machine(Module module, Linker& linker, std::optional<uint64_t> random_order);

}  // namespace graft::host
