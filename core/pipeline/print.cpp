// Prints a pipeline as self-contained YAML.
#include <yaml-cpp/emitter.h>

#include <algorithm>
#include <cctype>

#include "core/pipeline/pipeline.hpp"

namespace graft::host {
namespace {

void emit_key(YAML::Emitter& out, const std::string& text) {
  // The emitter leaves more unquoted than its parser reads back, and `<<` would become a merge.
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.' || c == '/';
  };
  if (text.starts_with("--") || text.starts_with("...") || !std::all_of(text.begin(), text.end(), is_plain)) {
    out << YAML::DoubleQuoted;
  }
  out << text;
}

/// Values, unlike keys, are searched for variables when they are read.
void emit_text(YAML::Emitter& out, const std::string& text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '$' ? 2 : 1, c);
  emit_key(out, escaped);
}

void emit_field(YAML::Emitter& out, const char* key, const std::string& text) {
  if (!text.empty()) emit_text(out << key, text);
}

/// Recursion ends at k_max_yaml_depth.
void emit_tree(YAML::Emitter& out, const Tree& tree) {
  if (tree.kind == Tree::Kind::null) {
    out << YAML::Null;
  } else if (tree.kind == Tree::Kind::scalar) {
    emit_text(out, tree.text);
  } else {
    const bool is_map = tree.kind == Tree::Kind::map;
    out << YAML::Flow << (is_map ? YAML::BeginMap : YAML::BeginSeq);
    for (const Tree& item : tree.items) {
      if (is_map) emit_key(out, item.key);
      emit_tree(out, item);
    }
    out << (is_map ? YAML::EndMap : YAML::EndSeq);
  }
}

void emit_entry(YAML::Emitter& out, const std::string& name, const std::string& id, const Tree& options) {
  if (id.empty() && options.items.empty()) return emit_text(out, name);
  out << YAML::BeginMap;
  emit_field(out, "name", name);
  emit_field(out, "id", id);
  if (!options.items.empty()) emit_tree(out << "options", options);
  out << YAML::EndMap;
}

void emit_plugin(YAML::Emitter& out, const PluginRequest& plugin) {
  if (plugin.path.empty() && plugin.version.empty()) return emit_text(out, plugin.name);
  out << YAML::Flow << YAML::BeginMap;
  emit_field(out, "name", plugin.name);
  emit_field(out, "path", plugin.path);
  if (!plugin.version.empty()) out << "version" << YAML::DoubleQuoted << plugin.version;
  out << YAML::EndMap;
}

/// Recursion ends at k_max_group_depth.
void emit_steps(YAML::Emitter& out, const std::vector<PipelineStep>& steps) {
  out << YAML::BeginSeq;
  for (const PipelineStep& step : steps) {
    if (step.is_group()) {
      emit_steps(out << YAML::BeginMap << "repeat", step.group);
      emit_field(out, "id", step.id);
      out << "limit" << step.limit << YAML::EndMap;
    } else {
      emit_entry(out, step.name, step.id, step.options);
    }
  }
  out << YAML::EndSeq;
}

}  // namespace

std::string print_pipeline(const PipelineDescription& pipeline) {
  YAML::Emitter out;
  out << YAML::BeginMap << "version" << k_pipeline_format_version << "plugins" << YAML::BeginSeq;
  for (const PluginRequest& plugin : pipeline.plugins) emit_plugin(out, plugin);
  emit_steps(out << YAML::EndSeq << "passes", pipeline.steps);
  out << "backends" << YAML::BeginSeq;
  for (const BackendRequest& backend : pipeline.backends) emit_entry(out, backend.name, {}, backend.options);
  out << YAML::EndSeq << YAML::EndMap;
  return std::string(out.c_str()) + '\n';
}

}  // namespace graft::host
