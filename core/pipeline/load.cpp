// Gives the keys of a pipeline file their meaning, and follows `extends`.
//
//   version: 1
//   extends: cpu                   # A shipped pipeline, or a path relative to this file.
//   plugins: [{path: libclamp.so}] # Added to the inherited ones.
//   edits:                         # Applied in order to the inherited passes.
//     - {insert: clamp, after: tidy}
//   backends: [reference]          # Like `passes`, replaces the inherited list.
#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "core/io/file.hpp"
#include "core/pipeline/edit.hpp"
#include "core/pipeline/pipeline.hpp"

namespace graft::host {
namespace {

namespace fs = std::filesystem;

constexpr size_t k_max_extends_depth = 16;

/// Refuses the keys of `map` that are not `known`. Those that start with "x-" are free, to hold anchors.
void check_keys(const Tree& map, std::string_view what, const std::vector<std::string>& known) {
  Problems problems;
  for (const Tree& member : map.as_map(what)) {
    if (member.key.starts_with("x-") || std::find(known.begin(), known.end(), member.key) != known.end()) continue;
    problems.add(member.key_place,
                 fmt::format("unknown key '{}' in {}{}", member.key, what, suggestion(member.key, known)));
  }
  problems.throw_if_any();
}

const Tree& required(const Tree& map, std::string_view what, std::string_view key) {
  const Tree* member = map.find(key);
  if (member == nullptr) throw PipelineError(map.place, fmt::format("{} needs the key '{}'", what, key));
  return *member;
}

std::string read_name(const Tree& tree, std::string_view what) {
  const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  if (tree.text.empty() || !std::all_of(tree.text.begin(), tree.text.end(), in_name)) {
    tree.refuse(what, "a word of letters, digits, '_', '-' and '.'");
  }
  return tree.text;
}

/// The name in an entry that is either a bare name or a map with the key `name`.
std::string read_entry_name(const Tree& entry, std::string_view what, const std::vector<std::string>& keys) {
  if (entry.kind != Tree::Kind::map) return read_name(entry, what);
  if (entry.items.size() == 1 && entry.items[0].kind == Tree::Kind::map && entry.items[0].key != "options") {
    throw PipelineError(
        entry.place, fmt::format("write {} with options as {{name: {}, options: {{...}}}}", what, entry.items[0].key));
  }
  check_keys(entry, what, keys);
  return read_name(required(entry, what, "name"), fmt::format("the name of {}", what));
}

Tree read_options(const Tree& entry) {
  const Tree* options = entry.find("options");
  return {.kind = Tree::Kind::map, .items = options != nullptr ? options->as_map("'options'") : std::vector<Tree>{}};
}

/// Reads each element of `list`, and reports the faults of all.
template <typename Read>
auto read_each(const Tree& list, const Read& read) {
  std::vector<decltype(read(list))> result;
  Problems problems;
  for (const Tree& item : list.as_list(fmt::format("'{}'", list.key))) {
    problems.attempt([&] { result.push_back(read(item)); });
  }
  problems.throw_if_any();
  return result;
}

/// Recursion ends at k_max_yaml_depth.
PipelineStep read_step(const Tree& entry) {
  PipelineStep step{.place = entry.place};
  if (const Tree* body = entry.find("repeat")) {
    check_keys(entry, "a group", {"repeat", "id", "limit"});
    step.group = read_each(*body, read_step);
    if (const Tree* limit = entry.find("limit")) {
      const int64_t rounds = limit->as_integer("'limit'");
      if (rounds < 1 || rounds > k_max_repeat_limit)
        limit->refuse("'limit'", fmt::format("from 1 to {}", k_max_repeat_limit));
      step.limit = static_cast<int>(rounds);
    }
  } else {
    step.name = read_entry_name(entry, "a pass", {"name", "id", "options", "repeat"});
    step.options = read_options(entry);
  }
  if (const Tree* id = entry.find("id")) step.id = read_name(*id, "'id'");
  return step;
}

std::vector<PipelineStep> read_one_or_more_steps(const Tree& tree) {
  return tree.kind == Tree::Kind::list ? read_each(tree, read_step) : std::vector{read_step(tree)};
}

BackendRequest read_backend(const Tree& entry) {
  return {read_entry_name(entry, "a backend", {"name", "options"}), read_options(entry), entry.place};
}

std::string read_version_pin(const Tree& tree) {
  const std::string& pin = tree.text;
  if (pin.find_first_not_of("0123456789.") != std::string::npos || ("." + pin + ".").find("..") != std::string::npos) {
    tree.refuse("a plugin's 'version'", "like 1, 1.2 or 1.2.3");
  }
  return pin;
}

PluginRequest read_plugin(const Tree& entry, const fs::path& folder) {
  if (entry.text.find('/') != std::string::npos || entry.text.ends_with(".so")) {
    throw PipelineError(entry.place, fmt::format("write a plugin's file as {{path: {}}}", entry.text));
  }
  if (entry.kind != Tree::Kind::map) return {.name = read_name(entry, "a plugin"), .place = entry.place};
  check_keys(entry, "a plugin", {"name", "path", "version"});
  PluginRequest plugin{.place = entry.place};
  if (const Tree* name = entry.find("name")) plugin.name = read_name(*name, "the name of a plugin");
  if (const Tree* path = entry.find("path"))
    plugin.path = fs::absolute(folder / expand_home(path->as_text("'path'"))).string();
  if (const Tree* version = entry.find("version")) plugin.version = read_version_pin(*version);
  if (plugin.name.empty() && plugin.path.empty())
    throw PipelineError(entry.place, "a plugin needs a 'name' or a 'path'");
  return plugin;
}

/// An entry replaces an inherited one for the same plugin, which is how a file pins or redirects it.
void add_plugins(std::vector<PluginRequest>& plugins, std::vector<PluginRequest> added) {
  for (PluginRequest& plugin : added) {
    const auto old = std::find_if(plugins.begin(), plugins.end(), [&](const PluginRequest& other) {
      return plugin.name.empty() ? plugin.path == other.path : plugin.name == other.name;
    });
    if (old != plugins.end() && old->place.file == plugin.place.file) {
      throw PipelineError(plugin.place, fmt::format("this plugin is already listed on line {}", old->place.line));
    }
    (old == plugins.end() ? plugins.emplace_back() : *old) = std::move(plugin);
  }
}

void check_backends_differ(const std::vector<BackendRequest>& backends) {
  for (auto backend = backends.begin(); backend != backends.end(); ++backend) {
    if (std::any_of(backends.begin(), backend,
                    [&](const BackendRequest& other) { return other.name == backend->name; })) {
      throw PipelineError(backend->place, fmt::format("the backend '{}' is listed twice", backend->name));
    }
  }
}

Selector read_selector(const Tree& tree) {
  return {tree.as_text("the pass to edit"), tree.place, tree.numbered_comment};
}

void apply_edit(PipelineDescription& pipeline, const Tree& edit) {
  if (const Tree* inserted = edit.find("insert")) {
    check_keys(edit, "an 'insert' edit", {"insert", "before", "after"});
    const Tree* before = edit.find("before");
    const Tree* after = edit.find("after");
    if ((before == nullptr) == (after == nullptr)) {
      throw PipelineError(edit.place, "an 'insert' edit needs either 'before' or 'after'");
    }
    splice_steps(pipeline, read_selector(before != nullptr ? *before : *after),
                 before != nullptr ? Splice::before : Splice::after, read_one_or_more_steps(*inserted));
  } else if (const Tree* replaced = edit.find("replace")) {
    check_keys(edit, "a 'replace' edit", {"replace", "with"});
    splice_steps(pipeline, read_selector(*replaced), Splice::instead,
                 read_one_or_more_steps(required(edit, "a 'replace' edit", "with")));
  } else if (const Tree* removed = edit.find("remove")) {
    check_keys(edit, "a 'remove' edit", {"remove"});
    std::vector<Selector> selectors;
    for (const Tree& item : removed->kind == Tree::Kind::list ? removed->items : std::vector{*removed}) {
      selectors.push_back(read_selector(item));
    }
    remove_steps(pipeline, selectors);
  } else if (const Tree* target = edit.find("set")) {
    check_keys(edit, "a 'set' edit", {"set", "options"});
    set_options(pipeline, read_selector(*target), required(edit, "a 'set' edit", "options").as_map("'options'"));
  } else {
    check_keys(edit, "an edit", {"insert", "before", "after", "replace", "with", "remove", "set", "options"});
    throw PipelineError(edit.place, "an edit needs one of the keys 'insert', 'replace', 'remove' and 'set'");
  }
}

void check_top_level(const Tree& root, const std::string& file) {
  if (root.kind == Tree::Kind::null) throw PipelineError({file, 1, 1}, "the pipeline is empty");
  // A later format may have other keys, and then its version is the root cause.
  if (const Tree* version = root.find("version");
      version != nullptr && version->as_integer("'version'") != k_pipeline_format_version) {
    version->refuse("'version'", fmt::format("{} for this release of graft", k_pipeline_format_version));
  }
  check_keys(root, "a pipeline", {"version", "extends", "plugins", "passes", "edits", "backends"});
  if (root.find("version") == nullptr) {
    throw PipelineError(root.place, fmt::format("a pipeline needs the line 'version: {}'", k_pipeline_format_version));
  }
}

/// Lays one file over what it inherits.
void apply_file(PipelineDescription& pipeline, const Tree& root, const fs::path& folder) {
  Problems problems;
  const auto section = [&](std::string_view key, const auto& read) {
    if (const Tree* tree = root.find(key)) problems.attempt([&] { read(*tree); });
  };
  section("plugins", [&](const Tree& list) {
    add_plugins(pipeline.plugins, read_each(list, [&](const Tree& entry) { return read_plugin(entry, folder); }));
  });
  section("passes", [&](const Tree& list) {
    pipeline.steps = read_each(list, read_step);
    check_steps(pipeline);
  });
  section("backends", [&](const Tree& list) {
    pipeline.backends = read_each(list, read_backend);
    check_backends_differ(pipeline.backends);
  });
  problems.throw_if_any();
  // Each edit builds on those before it, so only the first that fails is a root cause.
  if (const Tree* edits = root.find("edits")) {
    for (const Tree& edit : edits->as_list("'edits'")) apply_edit(pipeline, edit);
  }
}

class Loader {
 public:
  explicit Loader(const PipelineContext& context) : context_(context) {}

  /// Recursion through `extends` ends at k_max_extends_depth.
  PipelineDescription load(const std::string& reference, const fs::path& folder, const Place& place) {
    const fs::path file = locate(reference, folder, place);
    check_chain(file, place);
    try {
      return parse(FileContents(file.string(), k_max_yaml_bytes).bytes(), file);
    } catch (const IoError& error) {
      throw PipelineError(place, error.what());
    }
  }

  PipelineDescription parse(std::string_view text, const fs::path& file) {
    chain_.push_back(file);
    const Tree root = parse_yaml(text, file.string(), context_.environment);
    check_top_level(root, file.string());
    PipelineDescription pipeline;
    if (const Tree* base = root.find("extends"))
      pipeline = load(base->as_text("'extends'"), file.parent_path(), base->place);
    pipeline.file = file.string();
    apply_file(pipeline, root, file.parent_path());
    return pipeline;
  }

 private:
  fs::path locate(const std::string& reference, const fs::path& folder, const Place& place) const {
    const bool is_path = reference.find('/') != std::string::npos || has_extension(reference, ".yaml") ||
                         has_extension(reference, ".yml") || has_extension(reference, ".json");
    if (is_path) return folder / expand_home(reference);
    std::vector<std::string> names;
    for (const std::string& shipped : context_.folders) {
      std::error_code absent;
      for (const fs::directory_entry& entry : fs::directory_iterator(shipped, absent)) {
        if (entry.path().extension() != ".yaml") continue;
        if (entry.path().stem() == reference) return entry.path();
        names.push_back(entry.path().stem().string());
      }
    }
    std::sort(names.begin(), names.end());
    throw PipelineError(
        place, fmt::format("there is no pipeline named '{}' (for a file, write a path such as ./{}.yaml){}", reference,
                           reference, suggestion(reference, names)));
  }

  void check_chain(const fs::path& file, const Place& place) const {
    std::error_code absent;
    auto link = std::find_if(chain_.begin(), chain_.end(),
                             [&](const fs::path& other) { return fs::equivalent(file, other, absent); });
    if (link != chain_.end()) {
      std::string cycle;
      for (; link != chain_.end(); ++link) cycle += link->filename().string() + " -> ";
      throw PipelineError(place, fmt::format("'extends' forms a cycle: {}{}", cycle, file.filename().string()));
    }
    if (chain_.size() > k_max_extends_depth) {
      throw PipelineError(place, fmt::format("'extends' goes more than {} files deep", k_max_extends_depth));
    }
  }

  const PipelineContext& context_;
  std::vector<fs::path> chain_;
};

}  // namespace

PipelineDescription load_pipeline(const std::string& name_or_path, const PipelineContext& context) {
  return Loader(context).load(name_or_path, {}, {});
}

PipelineDescription parse_pipeline(std::string_view text, const std::string& file, const PipelineContext& context) {
  return Loader(context).parse(text, file);
}

}  // namespace graft::host
