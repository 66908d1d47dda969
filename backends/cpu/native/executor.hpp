// Runs a whole program as native code.
#pragma once

#include <memory>

#include "interpreter.hpp"
#include "stacks.hpp"

namespace graft::native {

/// Binds a node for as long as the program lasts.
const GraftSite* bind(Node node);

class Executor {
 public:
  /// Null if the host's executor should run the program. `request` is as GraftExecutorDefinition describes it.
  static std::unique_ptr<Executor> create(Module module, Attr request);

  /// Takes over the arguments.
  GraftStatus call(GraftContext* context, GraftFunction function, GraftValue* arguments, GraftValue* result) const;

  /// What `create` accepts as its cache.
  const std::string& saved() const { return saved_; }

 private:
  Executor(const Plan& plan, Compilation& compilation, std::string saved);

  /// The values of constants come from the runtime, which only a call brings.
  const Link* links(const GraftRuntime& runtime) const;

  struct LinkTable;

  Image image_;
  Interpreter interpreter_;
  std::shared_ptr<LinkTable> links_;
  /// The id of each function that the application calls, with its position among the routines.
  std::vector<std::pair<uint32_t, size_t>> entries_;
  size_t global_count_;
  size_t stack_bytes_;
  bool recursive_;
  std::string saved_;
  mutable Stacks stacks_;
};

}  // namespace graft::native
