// The command new-plugin. A new project is one of the SDK's examples under another name, so it is known to work.
#include <filesystem>
#include <map>
#include <sstream>

#include "core/cli/arguments.hpp"
#include "core/cli/console.hpp"
#include "core/driver/failure.hpp"
#include "core/io/file.hpp"
#include "core/loader/loader.hpp"

namespace graft::host {
namespace {

namespace fs = std::filesystem;

std::string replace_all(std::string words, const std::string& from, const std::string& to) {
  for (size_t at = words.find(from); at != std::string::npos; at = words.find(from, at + to.size()))
    words.replace(at, from.size(), to);
  return words;
}

/// The name becomes that of a CMake target, a file and a plugin; that of an operation's plugin names a module in source
/// programs too.
void check_name(const std::string& name, bool is_module) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto in_name = [&](char c) {
    return is_letter(c) || (c >= '0' && c <= '9') || c == '_' || (c == '-' && !is_module);
  };
  if (name.empty() || name.size() > 64 || !is_letter(name.front()) || !std::all_of(name.begin(), name.end(), in_name)) {
    refuse(text("'", name, "' cannot name a plugin"),
           text("start with a letter, and use up to 64 letters, digits and '_'", is_module ? "" : " or '-'"));
  }
  std::vector<std::string> taken{k_host};
  std::istringstream reserved(
      text(FileContents(installation_root() + "/share/graft/examples/reserved_names.txt").bytes()));
  for (std::string line; std::getline(reserved, line);) taken.push_back(line);
  PluginLoader().survey([&](const std::string& plugin, const Registry& registry) {
    taken.push_back(plugin);
    for (const auto& pass : registry.passes()) taken.emplace_back(pass.name);
    for (const auto& backend : registry.backends()) taken.emplace_back(backend.name);
  });
  if (std::find(taken.begin(), taken.end(), name) != taken.end())
    refuse(text("the name '", name, "' is taken"), "choose another");
}

std::map<std::string, std::string> renamed_example(const std::string& example, const std::string& name) {
  const fs::path source = fs::path(installation_root()) / "share/graft/examples" / example;
  std::map<std::string, std::string> files;
  for (const fs::path& folder : {source, source / "tests"}) {
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      if (!entry.is_regular_file()) continue;
      files[replace_all(entry.path().lexically_relative(source), example, name)] =
          replace_all(text(FileContents(entry.path()).bytes()), example, name);
    }
    if (error) refuse(text("cannot read ", folder.string(), ": ", error.message()), "install graft again");
  }
  return files;
}

}  // namespace

ExitStatus new_plugin_command(const Arguments& arguments) {
  const std::string& name = arguments.file;
  check_name(name, arguments.kind == "op");
  const std::string folder = arguments.output.empty() ? name : arguments.output;
  std::error_code error;
  if (fs::exists(folder, error) && !(fs::is_directory(folder, error) && fs::is_empty(folder, error))) {
    refuse(text(folder, " exists and is not an empty folder"), "name another with -o");
  }
  const auto files = renamed_example(arguments.kind == "op" ? "my_ops" : "my_" + arguments.kind, name);
  make_folder(folder + "/tests");
  std::deque<AtomicFile> written;
  for (const auto& [path, content] : files) written.emplace_back(text(folder, '/', path)).write(content);
  for (AtomicFile& file : written) file.commit();
  print(text("Wrote ", folder, ". To build and test it, in that folder:\n  cmake -B build -DCMAKE_PREFIX_PATH=",
             installation_root(), "\n  cmake --build build\n  ctest --test-dir build\n"));
  return k_success;
}

}  // namespace graft::host
