// A pipeline whose plugins are loaded, and whose passes, backends and options are known to exist.
#pragma once

#include <set>

#include "core/ir/module.hpp"
#include "core/loader/loader.hpp"

namespace graft::host {

using Pass = Defined<GraftPassDefinition>;
using Properties = std::set<std::string>;

/// How the user named a pipeline.
struct PipelineChoice {
  std::string name_or_path = "cpu";
  std::vector<std::string> settings;
  std::string plugin_path;
  /// Passes to run in place of the pipeline's own. Their plugins are found on the plugin path if need be.
  std::optional<std::vector<std::string>> passes;
};

/// Faults are PipelineErrors.
class Pipeline {
 public:
  explicit Pipeline(const PipelineChoice& choice);
  Pipeline(PipelineDescription description, PluginLoader loader, bool add_plugins = false);

  /// With every option filled in and every step labelled.
  const PipelineDescription& description() const { return description_; }
  const Registry& registry() const { return *registry_; }
  const PluginLoader& loader() const { return loader_; }
  /// In the order of the description's plugins.
  const std::vector<LoadedPlugin>& plugins() const { return plugins_; }
  const Pass& pass(const PipelineStep& step) const { return *registry_->find_pass(step.name); }
  bool is_bundled(const Pass& pass) const;

  /// An empty module whose backends are open.
  std::shared_ptr<ModuleStore> create_module(ModuleHooks hooks = {}) const;

  /// "the plugin 'x' has it: ...", for a plugin outside the pipeline whose registry passes the test; or empty.
  std::string point_to_plugin(const std::function<bool(const Registry&)>& has_it) const;

 private:
  void load_plugins();
  void add_plugins_of_passes();
  void check_pass(PipelineStep& step, Module scratch) const;
  void check_backend(BackendRequest& backend, Module scratch) const;

  PipelineDescription description_;
  PluginLoader loader_;
  std::shared_ptr<Registry> registry_ = std::make_shared<Registry>();
  std::vector<LoadedPlugin> plugins_;
};

/// Checks that the steps, started where `properties` hold, give each pass what it needs. Returns what then holds.
Properties check_order(const Pipeline& pipeline, std::span<const PipelineStep> steps, const Properties& properties);

/// Checks that the pipeline turns a source file into a program that can run.
void check_complete(const Pipeline& pipeline, const Properties& at_the_end);

}  // namespace graft::host
