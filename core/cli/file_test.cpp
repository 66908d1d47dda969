// The command test. An IR file test is a .gir or .py file whose comments say what to run and what must come out:
//
//   // A value that is computed twice is computed once.     The first line states the intent.
//   // passes: my-pass                                      Or, for the pipeline's own, stop-after: PASS
//   // pipeline: stream                                     Optional, like set: PASS.OPTION=VALUE and types: n=int
//   graft 1
//   ...
//   // expected:                                            Or error: TEXT, which the report must contain
//   // graft 1
//   // ...
#include <filesystem>

#include "core/cli/console.hpp"
#include "core/cli/diff.hpp"
#include "core/cli/job.hpp"
#include "core/io/file.hpp"
#include "core/ir/text.hpp"

namespace graft::host {
namespace {

namespace fs = std::filesystem;

struct FileTest {
  std::string comment;  ///< What starts a comment in this language.
  std::string source;   ///< All that precedes the expected IR.
  std::string expected;
  std::vector<std::string> errors;
  Arguments arguments;
};

std::string trimmed(std::string_view words) {
  const size_t first = std::min(words.find_first_not_of(' '), words.size());
  return std::string(words.substr(first, words.find_last_not_of(' ') + 1 - first));
}

std::vector<std::string> split_list(std::string_view list, char separator) {
  std::vector<std::string> items;
  for (size_t start = 0; start < list.size();) {
    const size_t end = std::min(list.find(separator, start), list.size());
    items.push_back(trimmed(list.substr(start, end - start)));
    start = end + 1;
  }
  return items;
}

void read_directive(FileTest& test, std::string_view key, const std::string& value) {
  Arguments& arguments = test.arguments;
  if (key == "passes") arguments.passes = split_list(value, ',');
  if (key == "stop-after") arguments.stop_after = value;
  if (key == "set") arguments.settings.push_back(value);
  if (key == "types") arguments.types = split_list(value, ';');
  if (key == "error") test.errors.push_back(value);
  if (key == "pipeline")
    arguments.pipeline =
        has_extension(value, ".yaml") ? (fs::path(arguments.file).parent_path() / expand_home(value)).string() : value;
}

FileTest read_test(const std::string& path, const Arguments& common) {
  FileTest test{has_extension(path, ".py") ? "#" : "//"};
  test.arguments = {.file = path,
                    .pipeline = common.pipeline,
                    .plugin_path = common.plugin_path,
                    .log_level = "off",
                    .verify_each = true};
  const FileContents file(path);
  bool in_expected = false;
  for (const std::string_view line : split_lines(file.bytes())) {
    const std::string_view remark =
        line.starts_with(test.comment) ? line.substr(std::min(test.comment.size() + 1, line.size())) : "";
    if (in_expected) {
      if (!line.empty()) test.expected += text(remark, '\n');
    } else if (remark == "expected:") {
      in_expected = true;
    } else {
      test.source += text(line, '\n');
      const size_t colon = remark.find(':');
      if (colon != std::string_view::npos)
        read_directive(test, remark.substr(0, colon), trimmed(remark.substr(colon + 1)));
    }
  }
  if (!test.source.starts_with(test.comment + ' ')) refuse("its first line must be a comment that states its intent");
  if (!test.arguments.passes && test.arguments.stop_after.empty())
    refuse("it needs a 'passes:' or a 'stop-after:' comment");
  return test;
}

void rewrite(const FileTest& test, const std::string& actual) {
  std::string content = text(test.source, test.source.ends_with("\n\n") ? "" : "\n", test.comment, " expected:\n");
  for (const std::string_view line : split_lines(actual))
    content += text(test.comment, line.empty() ? "" : " ", line, '\n');
  write_file(test.arguments.file, content);
}

/// What is wrong, or nothing.
std::string judge_failure(const FileTest& test, const std::string& report) {
  if (test.errors.empty()) return report;
  // The report quotes source lines, which could hold the very comment that expects the error.
  std::string messages;
  for (const std::string_view line : split_lines(report)) messages += line.starts_with(' ') ? "" : text(line, '\n');
  for (const std::string& error : test.errors) {
    if (messages.find(error) == std::string::npos) return text("expected the error '", error, "', but got:\n", report);
  }
  return {};
}

std::string judge(const FileTest& test, bool update) {
  std::string actual;
  try {
    actual = print_module(Job(test.arguments).module()->module(), {.locations = false});
  } catch (...) {
    return judge_failure(test, current_failure().report);
  }
  if (!test.errors.empty()) return text("expected the error '", test.errors.front(), "', but there was none");
  if (actual == test.expected) return {};
  if (update) {
    rewrite(test, actual);
    return {};
  }
  std::string problem = "the IR (+) differs from what is expected (-); --update rewrites that";
  for (const auto& [mark, line] : diff_lines(test.expected, actual, false)) problem += text('\n', mark, line);
  return problem;
}

std::vector<std::string> find_tests(const std::vector<std::string>& paths) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!fs::is_directory(path, error)) files.push_back(path);
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(path, error)) {
      if (has_extension(entry.path().native(), ".gir") || has_extension(entry.path().native(), ".py"))
        files.push_back(entry.path().string());
    }
  }
  if (files.empty()) refuse("there are no .gir or .py files there");
  std::sort(files.begin(), files.end());
  return files;
}

}  // namespace

ExitStatus test_command(const Arguments& arguments) {
  const std::vector<std::string> files = find_tests(arguments.files);
  size_t failed = 0;
  for (const std::string& file : files) {
    std::string problem;
    try {
      problem = judge(read_test(file, arguments), arguments.update);
    } catch (...) {
      problem = current_failure().message;
    }
    if (!problem.empty()) print(text("FAIL ", file, ": ", problem, '\n'));
    failed += problem.empty() ? 0 : 1;
  }
  print(text(files.size() - failed, " passed, ", failed, " failed\n"));
  return failed == 0 ? k_success : k_refused;
}

}  // namespace graft::host
