// Runs the ONNX project's test cases, which Debian packages as libonnx-testdata.
//
// Every case must give its recorded outputs, except those that exceptions.txt names. GRAFT_ONNX_TEST_DATA may name
// another folder of suites, such as backend/test/data in the onnx package for Python.
#include <catch2/catch.hpp>
#include <deque>
#include <filesystem>
#include <fstream>
#include <protozero/pbf_reader.hpp>

#include "core/driver/compiler.hpp"
#include "core/driver/runner.hpp"
#include "core/io/file.hpp"
#include "core/io/tensor_proto.hpp"
#include "tests/paths.hpp"

namespace graft::host {
namespace {

namespace fs = std::filesystem;

std::vector<std::string_view> fields_of(std::string_view message, uint32_t number) {
  std::vector<std::string_view> found;
  for (protozero::pbf_reader reader(message.data(), message.size()); reader.next(number);) {
    const protozero::data_view view = reader.get_view();
    found.emplace_back(view.data(), view.size());
  }
  return found;
}

/// The graph's inputs that have no initializer, in the order of the input files.
std::vector<std::string> input_names(const fs::path& model) {
  const FileContents file(model);
  const std::string_view graph = fields_of(file.bytes(), 7).at(0);
  std::vector<std::string> names;
  for (const std::string_view input : fields_of(graph, 11)) names.emplace_back(fields_of(input, 1).at(0));
  for (const std::string_view initializer : fields_of(graph, 5)) std::erase(names, fields_of(initializer, 8).at(0));
  return names;
}

/// The files input_0.pb, input_1.pb, ... or those of the outputs.
class DataFiles {
 public:
  DataFiles(const fs::path& folder, std::string_view kind) {
    for (fs::path path; fs::exists(path = folder / text(kind, '_', values_.size(), ".pb"));) {
      const FileContents file(path);
      values_.push_back(is_sequence_proto(file.bytes()) ? keep(parse_sequence_proto(file.bytes()))
                                                        : keep(parse_tensor_proto(file.bytes())));
    }
  }

  const std::vector<GraftData>& values() const { return values_; }

 private:
  GraftData keep(Array array) {
    Array& kept = arrays_.emplace_back(std::move(array));
    return {GRAFT_DATA_TENSOR, static_cast<uint16_t>(kept.dtype), 0,
            kept.shape.size(), {.elements = kept.data.data()},    kept.shape.data()};
  }

  GraftData keep(std::vector<Array> sequence) {
    std::vector<GraftData>& items = lists_.emplace_back();
    for (Array& array : sequence) items.push_back(keep(std::move(array)));
    return {.kind = GRAFT_DATA_LIST, .count = items.size(), .as = {.items = items.data()}};
  }

  std::vector<GraftData> values_;
  std::deque<Array> arrays_;
  std::deque<std::vector<GraftData>> lists_;
};

bool same_element(DType dtype, const void* got, const void* wanted) {
  if (!is_float(dtype)) return read_integer(dtype, got) == read_integer(dtype, wanted);
  const double a = read_real(dtype, got);
  const double b = read_real(dtype, wanted);
  const double tolerance = size_of(dtype) == 2 ? 1e-3 + 1e-2 * std::abs(b) : 1e-5 + 1e-3 * std::abs(b);
  return std::isfinite(b) ? std::abs(a - b) <= tolerance : a == b || (std::isnan(a) && std::isnan(b));
}

std::string tensor_difference(const GraftData& got, const GraftData& wanted) {
  if (got.kind != GRAFT_DATA_TENSOR || got.dtype != wanted.dtype) return "another type";
  if (!std::equal(got.dims, got.dims + got.count, wanted.dims, wanted.dims + wanted.count)) return "another shape";
  const DType dtype = dtype_of(wanted);
  std::string elements(byte_size(dtype, {wanted.dims, wanted.count}), '\0');
  GraftData copy = wanted;
  copy.as.elements = elements.data();
  copy.flags = GRAFT_DATA_WRITABLE;
  copy_data(got, copy);
  for (size_t at = 0; at < elements.size(); at += size_of(dtype)) {
    const char* expected = static_cast<const char*>(wanted.as.elements) + at;
    if (same_element(dtype, &elements[at], expected)) continue;
    return text("element ", at / size_of(dtype), " is ", read_real(dtype, &elements[at]), ", not ",
                read_real(dtype, expected));
  }
  return {};
}

std::string difference(std::span<const GraftData> got, std::span<const GraftData> wanted) {
  if (got.size() != wanted.size()) return text(got.size(), " values, not ", wanted.size());
  for (size_t i = 0; i < got.size(); ++i) {
    const std::string found = wanted[i].kind == GRAFT_DATA_TENSOR ? tensor_difference(got[i], wanted[i])
                                                                  : difference(items_of(got[i]), items_of(wanted[i]));
    if (!found.empty()) return text("value ", i, ": ", found);
  }
  return {};
}

/// Empty if the case passes. Otherwise it starts with "refused", "unreadable" or "wrong".
std::string outcome_of(const Pipeline& pipeline, const fs::path& folder) {
  try {
    const DataFiles inputs(folder / "test_data_set_0", "input");
    const DataFiles outputs(folder / "test_data_set_0", "output");
    CompileRequest request{folder / "model.onnx", {EntryRequest()}};
    const std::vector<std::string> names = input_names(request.path);
    for (size_t i = 0; i < names.size(); ++i) request.entries[0].examples.emplace_back(names[i], inputs.values().at(i));
    const auto program = link(compile(pipeline, request), {});
    Runner runner(program, {}, 0, Source::Omit);
    const std::string found =
        difference(items_of(runner.call(entry_named(*program, "main"), inputs.values())), outputs.values());
    return found.empty() ? found : "wrong: " + found;
  } catch (const Failure& failure) {
    return text(failure.kind == ErrorKind::Refused || failure.kind == ErrorKind::Type ? "refused: " : "wrong: ",
                failure.report);
  } catch (const IoError& error) {
    return text("unreadable: ", error.what());
  }
}

/// Each line is an outcome and a part of the names of the cases that may have it.
bool is_excepted(const std::string& name, const std::string& outcome) {
  std::ifstream file(test::source_path("tests/onnx/exceptions.txt"));
  for (std::string line; std::getline(file, line);) {
    const size_t space = line.find(' ');
    if (space == std::string::npos || !outcome.starts_with(line.substr(0, space))) continue;
    if (name.find(line.substr(space + 1)) != std::string::npos) return true;
  }
  return false;
}

void run_suites(const std::string& pipeline_name) {
  const char* chosen = std::getenv("GRAFT_ONNX_TEST_DATA");
  const fs::path root = chosen != nullptr ? chosen : "/usr/share/libonnx-testdata/data";
  const Pipeline pipeline(
      {test::source_path("configs/" + pipeline_name + ".yaml"), {}, test::build_path("lib/graft/plugins")});
  size_t passed = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (entry.path().filename() != "test_data_set_0") continue;
    const fs::path folder = entry.path().parent_path();
    const std::string name = folder.lexically_relative(root);
    INFO(name);
    const std::string outcome = outcome_of(pipeline, folder);
    passed += outcome.empty() ? 1 : 0;
    if (!outcome.empty() && !is_excepted(name, outcome)) FAIL_CHECK(outcome);
  }
  CHECK(passed > 900);
}

}  // namespace

TEST_CASE("reference") { run_suites("reference"); }
TEST_CASE("stream") { run_suites("stream"); }
TEST_CASE("cpu") { run_suites("cpu"); }

}  // namespace graft::host
