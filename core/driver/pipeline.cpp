// Loads a pipeline's plugins and checks its names and options.
#include "core/driver/pipeline.hpp"

#include "core/driver/coverage.hpp"
#include "core/driver/options.hpp"
#include "core/pipeline/edit.hpp"

namespace graft::host {
namespace {

PipelineDescription read_description(const PipelineChoice& choice) {
  PipelineDescription description =
      load_pipeline(choice.name_or_path, {{installation_root() + "/share/graft/pipelines"}});
  if (choice.passes) {
    description.steps.clear();
    for (const std::string& name : *choice.passes) {
      if (!name.empty()) description.steps.push_back({.name = name, .place = {"--passes"}});
    }
  }
  for (const std::string& setting : choice.settings) apply_setting(description, setting);
  return description;
}

template <class Definitions>
std::vector<std::string> names_of(const Definitions& definitions) {
  std::vector<std::string> names;
  for (const auto& definition : definitions) names.emplace_back(definition.name);
  return names;
}

}  // namespace

Pipeline::Pipeline(const PipelineChoice& choice)
    : Pipeline(read_description(choice), PluginLoader(choice.plugin_path), choice.passes.has_value()) {}

Pipeline::Pipeline(PipelineDescription description, PluginLoader loader, bool add_plugins)
    : description_(std::move(description)), loader_(std::move(loader)) {
  load_plugins();
  if (add_plugins) add_plugins_of_passes();
  ModuleStore scratch(registry_);
  Problems problems;
  for (PipelineStep* step : label_steps(description_)) {
    if (!step->is_group()) problems.attempt([&] { check_pass(*step, scratch.module()); });
  }
  for (BackendRequest& backend : description_.backends)
    problems.attempt([&] { check_backend(backend, scratch.module()); });
  problems.throw_if_any();
  if (description_.backends.empty()) return;
  if (const std::string name = find_fuller_backend(*this, *registry_); !name.empty()) {
    const Place place = description_.backends.back().place;
    check_backend(description_.backends.emplace_back(BackendRequest{.name = name, .place = place}), scratch.module());
  }
}

void Pipeline::load_plugins() {
  Problems problems;
  for (const PluginRequest& request : description_.plugins) {
    try {
      plugins_.push_back(loader_.load(request, *registry_));
    } catch (const PipelineError& error) {
      problems.add(request.place, error.problems().front().message);
      registry_ = std::make_shared<Registry>();  // Only to find the faults of the other plugins.
    }
  }
  problems.throw_if_any();
}

void Pipeline::add_plugins_of_passes() {
  for (const PipelineStep& step : description_.steps) {
    if (registry_->find_pass(step.name) != nullptr) continue;
    loader_.survey([&](const std::string& plugin, const Registry& other) {
      if (other.find_pass(step.name) == nullptr || registry_->find_pass(step.name) != nullptr) return;
      plugins_.push_back(loader_.load(description_.plugins.emplace_back(PluginRequest{plugin}), *registry_));
    });
  }
}

void Pipeline::check_pass(PipelineStep& step, Module scratch) const {
  const Pass* found = registry_->find_pass(step.name);
  if (found == nullptr) {
    const std::string owner =
        point_to_plugin([&](const Registry& other) { return other.find_pass(step.name) != nullptr; });
    throw PipelineError(step.place,
                        text("no plugin of the pipeline has the pass '", step.name, "'",
                             owner.empty() ? suggestion(step.name, names_of(registry_->passes())) : "; " + owner));
  }
  complete_options(step.options, found->options, text("the pass '", step.name, "'"));
  typed_options(scratch, step.options, found->options);
}

void Pipeline::check_backend(BackendRequest& backend, Module scratch) const {
  const auto* found = registry_->find_backend(backend.name);
  if (found == nullptr) {
    const std::string owner =
        point_to_plugin([&](const Registry& other) { return other.find_backend(backend.name) != nullptr; });
    throw PipelineError(backend.place,
                        text("no plugin of the pipeline has the backend '", backend.name, "'",
                             owner.empty() ? suggestion(backend.name, names_of(registry_->backends())) : "; " + owner));
  }
  complete_options(backend.options, found->options, text("the backend '", backend.name, "'"));
  typed_options(scratch, backend.options, found->options);
}

bool Pipeline::is_bundled(const Pass& pass) const {
  return std::any_of(plugins_.begin(), plugins_.end(),
                     [&](const LoadedPlugin& plugin) { return plugin.bundled && plugin.name == pass.plugin; });
}

std::shared_ptr<ModuleStore> Pipeline::create_module(ModuleHooks hooks) const {
  auto store = std::make_shared<ModuleStore>(registry_);
  store->hooks = std::move(hooks);
  for (const BackendRequest& backend : description_.backends) {
    const OptionList declared = registry_->find_backend(backend.name)->options;
    try {
      store->open_backend(backend.name, typed_options(store->module(), backend.options, declared));
    } catch (const Error& error) {
      throw PipelineError(backend.place, text("the backend '", backend.name, "' cannot start: ", error.message,
                                              error.hint.empty() ? "" : "; ", error.hint));
    }
  }
  return store;
}

std::string Pipeline::point_to_plugin(const std::function<bool(const Registry&)>& has_it) const {
  std::string advice;
  loader_.survey([&](const std::string& plugin, const Registry& registry) {
    if (advice.empty() && has_it(registry)) advice = text("the plugin '", plugin, "' has it: add that to 'plugins'");
  });
  return advice;
}

}  // namespace graft::host
