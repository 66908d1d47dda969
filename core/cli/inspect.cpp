// The commands check and plugins.
#include <graft/builder.hpp>
#include <map>
#include <utility>

#include "core/cli/console.hpp"
#include "core/cli/job.hpp"
#include "core/cli/schema.hpp"
#include "core/driver/coverage.hpp"
#include "core/driver/options.hpp"
#include "core/ir/signature.hpp"

namespace graft::host {
namespace {

constexpr size_t k_line_width = 110;

const char* or_empty(const char* string) { return string != nullptr ? string : ""; }

std::string wrapped(const std::string& heading, const std::vector<std::string>& words) {
  if (words.empty()) return {};
  std::string lines, line = "  " + heading + ':';
  for (const std::string& word : words) {
    if (line.size() + word.size() >= k_line_width) lines += std::exchange(line, "     ") + '\n';
    line += ' ' + word;
  }
  return lines + line + '\n';
}

std::string list_options(OptionList options) {
  std::string listing;
  for (const GraftOptionDefinition* option : declared_options(options)) {
    const std::string range = option_range(*option);
    listing += text("      option ", option->name, " (", option_type_name(*option),
                    option->choices != nullptr ? ": " : "", or_empty(option->choices), range.empty() ? "" : ", ", range,
                    "; default ", *or_empty(option->default_value) != '\0' ? option->default_value : "empty",
                    "): ", or_empty(option->help), '\n');
  }
  return listing;
}

std::string list_pass(const Pass& pass) {
  std::string order = (pass.flags & GRAFT_PASS_OPTIONAL) != 0 ? "optional" : "";
  for (const auto& [verb, words] :
       {std::pair{"needs", pass.needs}, {"provides", pass.provides}, {"destroys", pass.destroys}}) {
    if (*or_empty(words) != '\0') order += text(order.empty() ? "" : "; ", verb, ' ', words);
  }
  return text("  pass ", pass.name, ": ", or_empty(pass.help), '\n', order.empty() ? "" : "      " + order + '\n',
              list_options(pass.options));
}

std::string list_backend(const Defined<GraftBackendDefinition>& backend, ModuleStore& store) {
  std::string listing =
      text("  backend ", backend.name, ": ", or_empty(backend.help), '\n', list_options(backend.options));
  if (backend.describe == nullptr) return listing;
  const Attr devices(&store, backend.describe(backend.data, &store));
  listing += "      ";
  for (const char c : devices ? text(devices.string()) : store.take_error(backend.plugin).message) {
    listing += c == '\n' ? "\n      " : std::string(1, c);
  }
  return listing.erase(listing.find_last_not_of(" \n") + 1) + '\n';
}

std::string list_operations(const Registry& registry, const std::string& plugin, bool with_help) {
  std::string listing;
  std::vector<std::string> operations;
  std::map<std::string, std::vector<std::string>> kernels;
  for (const OpEntry& op : registry.ops()) {
    if (op.plugin == plugin && with_help)
      listing += text("  operation ", signature_of(op), ": ", or_empty(op.help), '\n');
    if (op.plugin == plugin && !with_help) operations.emplace_back(op.name);
    for (const auto& kernel : registry.kernels(op.name)) {
      if (kernel.plugin != plugin) continue;
      std::vector<std::string>& names = kernels[or_empty(kernel.backend)];
      if (names.empty() || names.back() != op.name) names.emplace_back(op.name);
    }
  }
  listing += wrapped("operations", operations);
  for (const auto& [backend, names] : kernels) listing += wrapped("kernels for " + backend, names);
  return listing;
}

std::string list_plugin(const LoadedPlugin& plugin, ModuleStore& store, bool with_help) {
  const Registry& registry = store.registry();
  std::string listing = text(plugin.name, ' ', plugin.version, " (", plugin.path, ")\n");
  for (const auto& frontend : registry.frontends()) {
    if (frontend.plugin == plugin.name)
      listing += text("  front end ", frontend.name, ": reads ", frontend.extension, " files\n");
  }
  for (const Pass& pass : registry.passes()) listing += pass.plugin == plugin.name ? list_pass(pass) : "";
  for (const auto& backend : registry.backends())
    listing += backend.plugin == plugin.name ? list_backend(backend, store) : "";
  for (const auto& executor : registry.executors()) {
    if (executor.plugin == plugin.name) listing += text("  executor for the backend ", executor.backend, '\n');
  }
  return listing + list_operations(registry, plugin.name, with_help);
}

/// All plugins on the search path that load. The others are reported.
Pipeline all_plugins(const Arguments& arguments, ExitStatus& status) {
  const PluginLoader loader(arguments.plugin_path);
  PipelineDescription description;
  for (const std::string& name : loader.available()) {
    description.plugins.push_back({name});
    try {
      const Pipeline trial(description, loader);
    } catch (const PipelineError& error) {
      print_error(text(error.what(), '\n'));
      description.plugins.pop_back();
      status = k_refused;
    }
  }
  return {description, loader};
}

/// Passes look at their options and look up the operations that they need when they start.
void try_on_empty_program(const Pipeline& pipeline) {
  const auto store = pipeline.create_module();
  const Module module = store->module();
  const Function entry = module.create_function("main");
  entry.set_attr("entry", "main");
  entry.set_result(Builder(entry).none());
  const PipelineStep* running = nullptr;
  const auto before = [&](const PipelineStep& step, Module) { return (running = &step) != nullptr; };
  try {
    run_passes(pipeline, pipeline.description().steps, nullptr, *store, {.before = before});
  } catch (Error& error) {
    if (running == nullptr) throw;
    name_missing_plugin(pipeline, error);
    throw PipelineError(running->place, text(error.message, error.hint.empty() ? "" : "; ", error.hint));
  }
}

}  // namespace

ExitStatus check_command(const Arguments& arguments) {
  const Pipeline pipeline({arguments.file, arguments.settings, arguments.plugin_path});
  const PipelineDescription& description = pipeline.description();
  check_complete(pipeline, check_order(pipeline, description.steps, {}));
  check_coverage(pipeline);
  try_on_empty_program(pipeline);
  print(arguments.resolved ? print_pipeline(description) : text(description.file, " is valid\n"));
  return k_success;
}

ExitStatus plugins_command(const Arguments& arguments) {
  ExitStatus status = k_success;
  const Pipeline pipeline = arguments.pipeline ? Pipeline(pipeline_choice(arguments)) : all_plugins(arguments, status);
  if (arguments.schema) {
    print(pipeline_schema(pipeline.registry()));
    return status;
  }
  std::vector<std::string> names;
  for (const LoadedPlugin& plugin : pipeline.plugins()) names.push_back(plugin.name);
  const auto store = pipeline.create_module();
  for (const std::string& name : arguments.files.empty() ? names : arguments.files) {
    if (name == k_host) {
      print(text(name, '\n', list_operations(pipeline.registry(), name, true)));
      continue;
    }
    const auto index = static_cast<size_t>(std::find(names.begin(), names.end(), name) - names.begin());
    if (index == names.size()) refuse(text("there is no plugin '", name, "'", suggestion(name, names)));
    print(list_plugin(pipeline.plugins()[index], *store, !arguments.files.empty()));
  }
  return status;
}

}  // namespace graft::host
