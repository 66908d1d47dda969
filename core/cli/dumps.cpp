// graft knows its own files by their first lines.
#include "core/cli/dumps.hpp"

#include <filesystem>
#include <fstream>

#include "core/io/file.hpp"
#include "core/ir/text.hpp"

namespace graft::host {
namespace {

constexpr std::string_view k_reproducer_heading = " Written by graft --reproducer, which may replace this file.";

std::array<std::string, 2> first_lines(const std::filesystem::path& path) {
  std::array<std::string, 2> lines;
  std::error_code error;
  if (!std::filesystem::is_regular_file(std::filesystem::symlink_status(path, error))) return lines;
  std::ifstream file(path);
  for (std::string& line : lines) std::getline(file, line);
  return lines;
}

/// A dump is named NUMBER-LABEL.gir, and its module says that it was dumped after that label.
bool is_dump(const std::filesystem::path& path) {
  const std::string stem = path.stem();
  const size_t digits = stem.find_first_not_of("0123456789");
  if (path.extension() != ".gir" || digits < 2 || digits == std::string::npos || stem[digits] != '-') return false;
  const auto [version, module] = first_lines(path);
  return version == text("graft ", k_text_version) &&
         (stem == "00-read" ||
          module.find(text("dumped_after = \"", stem.substr(digits + 1), '"')) != std::string::npos);
}

bool is_same_file(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code error;
  return std::filesystem::equivalent(a, b, error);
}

}  // namespace

DumpFolder::DumpFolder(std::string folder, std::string source)
    : folder_(std::move(folder)), source_(std::move(source)) {
  make_folder(folder_);
  std::error_code error;
  for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(folder_, error)) {
    if (is_dump(entry) && !is_same_file(entry, source_)) remove_file(entry.path());
  }
}

void DumpFolder::write(const std::string& label, Module module) {
  const std::string path = text(folder_, count_ < 10 ? "/0" : "/", count_, '-', label, ".gir");
  ++count_;
  if (is_same_file(path, source_)) {
    if (label == "read") return;  // It already holds what was read.
    refuse(text("a dump would replace ", source_), "give --dump-dir another folder");
  }
  const Attr earlier = module.attr("dumped_after");
  if (label != "read") module.set_attr("dumped_after", label);
  write_file(path, print_module(module));
  module.set_attr("dumped_after", earlier);
}

std::string write_reproducer(const std::string& folder, const std::string& input, const PipelineDescription& one_pass) {
  const std::string input_path = folder + "/input.gir", pipeline_path = folder + "/pipeline.yaml";
  for (const std::string& path : {input_path, pipeline_path}) {
    if (std::error_code error;
        std::filesystem::exists(path, error) && !first_lines(path)[0].ends_with(k_reproducer_heading))
      return text("no reproducer was written, since it would replace ", path, "; give --reproducer another folder");
  }
  make_folder(folder);
  // Neither appears before both are written, since each is of no use beside the other of an earlier run.
  AtomicFile input_file(input_path), pipeline_file(pipeline_path);
  input_file.write(text("//", k_reproducer_heading, '\n', input));
  pipeline_file.write(text('#', k_reproducer_heading, '\n', print_pipeline(one_pass)));
  input_file.close();
  pipeline_file.commit();
  input_file.commit();
  return text("to run '", one_pass.steps.front().name, "' alone: graft opt ", input_path, " --pipeline ", pipeline_path,
              " --all-passes");
}

}  // namespace graft::host
