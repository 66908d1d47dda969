// A .graft file holds the compiled module as text, with its weights as plain bytes that are used where they lie.
#include "core/driver/saved.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/driver/archive.hpp"
#include "core/io/file.hpp"
#include "core/ir/text.hpp"

namespace graft::host {
namespace {

/// The cache is compiled code, for the host and for devices. Only the release that wrote it gets it back.
enum Section : uint8_t { k_release, k_runtime, k_module, k_cache, k_first_weight };

/// By id. An operation may name another in an attribute. A kernel on tensors may launch any other that the
/// backends have.
std::vector<bool> used_operations(const Registry& registry, Module module) {
  std::vector<bool> used(registry.ops().size() + 1);
  bool has_tensors = false;
  for (const Function function : module.functions()) {
    for (const Node node : function.body()) {
      used[node.op().id()] = true;
      has_tensors = has_tensors || node.type().is_tensor();
      for (const auto& [key, value] : node.attrs().entries()) {
        if (value.kind() == GRAFT_ATTR_STRING) used[registry.find_op(value.string()).id] = true;
      }
    }
  }
  const auto is_of_backend = [&](const auto& kernel) {
    return std::ranges::any_of(registry.backends(), [&](const auto& one) { return one.plugin == kernel.plugin; });
  };
  for (const OpEntry& op : registry.ops()) {
    if (has_tensors && std::ranges::any_of(registry.kernels(op.name), is_of_backend))
      used[registry.find_op(op.name).id] = true;
  }
  return used;
}

/// The bundled backends for the host need only the module's own operations. Any other may look up more.
bool may_look_up_operations(const Pipeline& pipeline) {
  return std::ranges::any_of(pipeline.plugins(), [](const LoadedPlugin& plugin) { return !plugin.bundled; }) ||
         std::ranges::any_of(pipeline.registry().backends(), [](const auto& one) { return one.device != nullptr; });
}

/// Passes are not needed to run, and neither are generic operations or those of a front end. Each plugin costs memory
/// and time to load, so one whose operations the module does not use is left out if nothing can miss it.
Properties runtime_plugin_names(const Pipeline& pipeline, Module module) {
  const Registry& registry = pipeline.registry();
  const bool keeps_unused = may_look_up_operations(pipeline);
  Properties names, frontends;
  for (const auto& backend : registry.backends()) names.insert(backend.plugin);
  for (const auto& executor : registry.executors()) names.insert(executor.plugin);
  for (const auto& frontend : registry.frontends()) frontends.insert(frontend.plugin);
  const std::vector<bool> used = used_operations(registry, module);
  for (const OpEntry& op : registry.ops()) {
    const auto keep = [&](const std::string& plugin) {
      if (used[registry.find_op(op.name).id] || (keeps_unused && !frontends.contains(plugin))) names.insert(plugin);
    };
    if (op.infer != nullptr) keep(op.plugin);
    for (const auto& kernel : registry.kernels(op.name)) keep(kernel.plugin);
  }
  return names;
}

PipelineDescription runtime_part(const Pipeline& pipeline, Module module) {
  const Properties needed = runtime_plugin_names(pipeline, module);
  PipelineDescription runtime{.backends = pipeline.description().backends};
  for (size_t i = 0; i < pipeline.plugins().size(); ++i) {
    const LoadedPlugin& plugin = pipeline.plugins()[i];
    const PluginRequest& request = pipeline.description().plugins[i];
    if (needed.contains(plugin.name)) runtime.plugins.push_back({plugin.name, request.path, request.version});
  }
  return runtime;
}

std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

PipelineDescription read_runtime(std::string_view yaml, const std::string& path, const PipelineChoice& choice) {
  PipelineDescription runtime = parse_pipeline(yaml, path, {});
  for (PluginRequest& plugin : runtime.plugins) {
    plugin.place = {path};
    // On another machine the plugin is most likely somewhere else.
    if (access(plugin.path.c_str(), F_OK) != 0) plugin.path.clear();
  }
  for (BackendRequest& backend : runtime.backends) backend.place = {path};
  for (const std::string& setting : choice.settings) apply_setting(runtime, setting);
  return runtime;
}

std::vector<Attr> borrow_weights(Module module, std::span<const std::string_view> sections,
                                 const std::shared_ptr<FileContents>& file) {
  using Owner = std::shared_ptr<FileContents>;
  const auto release = [](void* owner) { delete static_cast<Owner*>(owner); };
  std::vector<Attr> weights;
  for (const std::string_view bytes : sections)
    weights.push_back(module.bytes(bytes.data(), bytes.size(), release, new Owner(file)));
  return weights;
}

std::vector<std::string_view> read_sections(const FileContents& file, const std::string& path) {
  try {
    std::vector<std::string_view> sections = read_archive(file.bytes());
    if (sections.size() < k_first_weight) refuse("it lacks a section");
    return sections;
  } catch (const Error& error) {
    refuse(text("cannot load ", path, ": ", error.message), error.hint);
  }
}

}  // namespace

const char* release_version() { return GRAFT_RELEASE; }

Executable compile_executable(const Pipeline& pipeline, const CompileRequest& request, const ProgramOptions& options) {
  const auto store = compile(pipeline, request);
  const Stopwatch stopwatch;
  Executable executable{link(store, options), runtime_part(pipeline, store->module())};
  if (request.passes.after)
    request.passes.after({"link", PassResult::Unchanged, stopwatch.milliseconds()}, store->module());
  return executable;
}

void save_executable(const Executable& executable, const std::string& path) {
  const Program& program = *executable.program;
  explaining(program.module(), executable.source, [&] {
    std::vector<Attr> weights;
    const std::string module = print_module(program.module(), {.blobs = &weights, .names_types = true});
    const std::string runtime = print_pipeline(executable.runtime);
    const std::string cache = program.cache();
    std::vector<std::string_view> sections{release_version(), runtime, module, cache};
    for (const Attr weight : weights) sections.push_back(as_text(weight.bytes()));
    write_archive(path, sections);
  });
}

Executable load_executable(const std::string& path, const PipelineChoice& choice, const ModuleHooks& hooks,
                           ProgramOptions options, bool allows_files) {
  return explaining({}, Source::Omit, [&] {
    const auto file = std::make_shared<FileContents>(path);
    const std::vector<std::string_view> sections = read_sections(*file, path);
    const Pipeline pipeline(read_runtime(sections[k_runtime], path, choice), PluginLoader(choice.plugin_path));
    const auto store = pipeline.create_module(hooks);
    const Module module = store->module();
    explaining(module, Source::Omit, [&] {
      parse_module(module, sections[k_module], path,
                   borrow_weights(module, std::span(sections).subspan(k_first_weight), file));
      file->discard(sections[k_module]);
      verify_or_throw(module, ErrorKind::Refused, text(path, " holds invalid IR"), Rigour::Quick);
    });
    if (!allows_files) module.set_attr("file_access", Attr());
    const bool cache_fits = sections[k_release] == release_version() && choice.settings.empty() && !options.profile;
    if (cache_fits) options.cache = std::as_bytes(std::span(sections[k_cache]));
    return Executable{link(store, options, Source::Omit), pipeline.description(), Source::Omit};
  });
}

}  // namespace graft::host
