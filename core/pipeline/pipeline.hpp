// A pipeline as its files and the command line describe it, before any plugin is loaded: names are not yet looked up
// and options are not yet typed. All functions here report faults as PipelineError.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/pipeline/tree.hpp"
#include "core/pipeline/yaml.hpp"

namespace graft::host {

inline constexpr int k_pipeline_format_version = 1;
inline constexpr int k_default_repeat_limit = 8;
inline constexpr int k_max_repeat_limit = 1000;
inline constexpr int k_max_group_depth = 4;

struct PluginRequest {
  std::string name;     ///< To be found on the plugin path; may be empty if there is a `path`.
  std::string path;     ///< Absolute, or empty.
  std::string version;  ///< The leading parts that the plugin's version must have, such as "1.2"; or empty.
  Place place;
};

/// A pass, or a group of steps that repeats until nothing changes.
struct PipelineStep {
  std::string name;  ///< Of the pass; empty for a group.
  std::string id;
  Tree options;
  std::vector<PipelineStep> group;
  int limit = k_default_repeat_limit;  ///< The most rounds of a group.
  Place place;
  std::string label;  ///< Names it in reports; see label_steps.

  bool is_group() const { return name.empty(); }
};

struct BackendRequest {
  std::string name;
  Tree options;
  Place place;
};

/// An edit that took a pass out. It is the likely cause where a later pass misses what that one provided.
struct Removal {
  std::string pass;
  Place place;
};

struct PipelineDescription {
  std::string file;
  std::vector<PluginRequest> plugins;
  std::vector<PipelineStep> steps;
  std::vector<BackendRequest> backends;  ///< By preference.
  std::vector<Removal> removals;
};

struct PipelineContext {
  std::vector<std::string> folders;  ///< Where a pipeline that is given by name is NAME.yaml.
  Environment environment = process_environment;
};

/// Reads a file, or a shipped pipeline, with all that it extends. A name has no '/' and no YAML file extension.
PipelineDescription load_pipeline(const std::string& name_or_path, const PipelineContext& context);

/// As load_pipeline, for text that is taken to be the content of `file`.
PipelineDescription parse_pipeline(std::string_view text, const std::string& file, const PipelineContext& context);

/// Applies `TARGET.OPTION=VALUE`, where the target is a pass, an id or a backend.
void apply_setting(PipelineDescription& pipeline, const std::string& setting);

/// YAML that loads to the same pipeline from any folder and in any environment.
std::string print_pipeline(const PipelineDescription& pipeline);

}  // namespace graft::host
