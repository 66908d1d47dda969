// Changes to the steps of a pipeline. A selector is an id, a pass's name, or `name#2` for the second use of a pass.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/pipeline/pipeline.hpp"

namespace graft::host {

struct Selector {
  std::string text;
  Place place;
  std::string numbered_comment;  ///< See Tree.
};

enum class Splice : uint8_t { before, after, instead };

/// The first step that `selector` matches.
const PipelineStep& find_first_step(const PipelineDescription& pipeline, const Selector& selector);

/// Labels each step with a selector for it, and returns all steps in order.
std::vector<PipelineStep*> label_steps(PipelineDescription& pipeline);

/// A bare name means the use of that pass that has no id, or else its only use.
void splice_steps(PipelineDescription& pipeline, const Selector& selector, Splice where,
                  const std::vector<PipelineStep>& steps);

/// A bare name removes every use of the pass. All selectors refer to the steps as they were before.
void remove_steps(PipelineDescription& pipeline, const std::vector<Selector>& selectors);

/// A bare name sets the options of every use of the pass, or of the backend.
void set_options(PipelineDescription& pipeline, const Selector& selector, const std::vector<Tree>& options);

/// Refuses ids that are not unique, and groups that are nested too deeply.
void check_steps(const PipelineDescription& pipeline);

}  // namespace graft::host
