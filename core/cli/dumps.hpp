// The files of --dump-dir and --reproducer. The folders are the user's, so only files that graft wrote are touched.
#pragma once

#include "core/driver/pipeline.hpp"

namespace graft::host {

class DumpFolder {
 public:
  /// Removes the dumps of an earlier run, except for `source`, the file being compiled.
  DumpFolder(std::string folder, std::string source);

  /// The next dump, of the module after the pass with this label.
  void write(const std::string& label, Module module);

 private:
  std::string folder_;
  std::string source_;
  int count_ = 0;
};

/// Writes a pass's input and a pipeline. Returns a note that says how to run them, or why they were not written.
std::string write_reproducer(const std::string& folder, const std::string& input, const PipelineDescription& one_pass);

}  // namespace graft::host
