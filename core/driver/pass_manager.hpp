// Runs passes over a module, and keeps its properties current.
#pragma once

#include <chrono>

#include "core/driver/pipeline.hpp"
#include "core/ir/verifier.hpp"

namespace graft::host {

class Stopwatch {
 public:
  double milliseconds() const { return std::chrono::duration<double, std::milli>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

enum class PassResult : uint8_t { Changed, Unchanged, Skipped };

struct PassRecord {
  std::string label;
  PassResult result = PassResult::Changed;
  double milliseconds = 0;
};

struct PassOptions {
  /// A selector of the last step to run, or empty.
  std::string stop_after;
  /// The IR is always verified at the end, and after each pass of a plugin that is not bundled.
  bool verify_each = false;
  /// Asked before each pass, which is left out on false.
  std::function<bool(const PipelineStep&, Module)> before;
  /// Also told of the front end, as "read", and of preparing kernels and native code, as "link".
  std::function<void(const PassRecord&, Module)> after;
};

Properties properties_of(Module module);

/// Throws the violations, if there are any, as an error of `kind` that starts with `blame`.
void verify_or_throw(Module module, ErrorKind kind, const std::string& blame, Rigour rigour = Rigour::Thorough);

/// Runs `steps`, which belong to the pipeline and whose order was checked, up to and including `last`.
void run_passes(const Pipeline& pipeline, std::span<const PipelineStep> steps, const PipelineStep* last,
                ModuleStore& store, const PassOptions& options);

}  // namespace graft::host
