// What the commands that take a program share: its pipeline, its inputs, and the way that it is compiled and called.
#pragma once

#include "core/cli/arguments.hpp"
#include "core/cli/inputs.hpp"
#include "core/driver/saved.hpp"

namespace graft::host {

PipelineChoice pipeline_choice(const Arguments& arguments);

class Job {
 public:
  /// Reads the inputs, and loads the pipeline unless the program is a saved one.
  explicit Job(const Arguments& arguments);

  /// Refuses a saved program, which has none.
  const Pipeline& pipeline() const;
  Inputs& inputs() { return inputs_; }

  /// As the arguments say, with nothing watching.
  CompileRequest request() const;
  /// The module after the passes, which need not be able to run.
  std::shared_ptr<ModuleStore> module() const;
  /// Compiles or loads.
  Executable executable() const;

  const Entry& entry(const Program& program) const;
  /// What the program prints goes to `print`.
  std::unique_ptr<Runner> start(const Executable& executable, std::function<void(std::string_view)> print) const;

 private:
  ModuleHooks hooks() const;
  std::vector<EntryRequest> entries() const;

  const Arguments& arguments_;
  Inputs inputs_;
  std::optional<Pipeline> pipeline_;
};

}  // namespace graft::host
