// Constant folding: runs an application of known operands on the pipeline's last backend, the one that all others
// fall back to. So no operation is implemented twice.
#pragma once

#include "core/runtime/context.hpp"
#include "core/runtime/linker.hpp"

namespace graft::host {

class Folder {
 public:
  explicit Folder(ModuleStore& store) : store_(store), linker_(store), context_({}) {}

  /// Gives the result its value and clears the effects, where that is possible and worth it. Throws what the kernel
  /// raises.
  void fold(GraftApplication& raw);

 private:
  bool is_worth_folding(const Application& application);
  Type known_type(const GraftValue& value, Type declared);

  ModuleStore& store_;
  Linker linker_;
  Context context_;
};

}  // namespace graft::host
