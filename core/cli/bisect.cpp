// The command bisect: runs the program as it is after each pass, and compares with the first stage that can run.
//
// A stage that the host cannot run as it stands, say for a compound operation that has no kernel, is finished with
// the passes that are not optional. Stages are few, and a later pass may hide a fault, so all are tried in order.
#include "core/cli/console.hpp"
#include "core/cli/job.hpp"
#include "core/cli/results.hpp"

namespace graft::host {
namespace {

struct RunOutcome {
  std::string printed;
  std::string error;
  std::vector<std::pair<std::string, Array>> results;
};

struct Stage {
  std::string label;
  size_t passes;  ///< The number of passes that have run.
};

std::string compare_elements(const Array& got, const Array& want, double tolerance) {
  const size_t size = size_of(want.dtype);
  double scale = 0;
  for (size_t at = 0; is_float(want.dtype) && at < want.data.size(); at += size) {
    if (const double value = read_real(want.dtype, &want.data[at]); std::isfinite(value))
      scale = std::max(scale, std::abs(value));
  }
  for (size_t at = 0; at < want.data.size(); at += size) {
    if (got.data.compare(at, size, want.data, at, size) == 0) continue;
    const double a = read_real(want.dtype, &got.data[at]), b = read_real(want.dtype, &want.data[at]);
    if (is_float(want.dtype) && ((std::isnan(a) && std::isnan(b)) || std::abs(a - b) <= tolerance * scale)) continue;
    return text("has ", element_text(got.dtype, &got.data[at]), " instead of ",
                element_text(want.dtype, &want.data[at]), want.shape.empty() ? "" : text(" at element ", at / size));
  }
  return {};
}

/// The first way in which the outcomes differ, or nothing.
std::string difference(const RunOutcome& got, const RunOutcome& want, double tolerance) {
  const auto ending = [](const RunOutcome& outcome) { return outcome.error.empty() ? "a result" : outcome.error; };
  if (got.error != want.error) return text("it ends with ", ending(got), " instead of ", ending(want));
  if (got.printed != want.printed) {
    const auto differs =
        std::mismatch(got.printed.begin(), got.printed.end(), want.printed.begin(), want.printed.end()).first;
    return text("line ", std::count(got.printed.begin(), differs, '\n') + 1, " of what it prints differs");
  }
  if (got.results.size() != want.results.size())
    return text("it has ", got.results.size(), " results instead of ", want.results.size());
  for (size_t i = 0; i < want.results.size(); ++i) {
    const auto& [name, wanted] = want.results[i];
    const Array& array = got.results[i].second;
    if (array.dtype != wanted.dtype || array.shape != wanted.shape) return name + " has another element type or shape";
    if (const std::string problem = compare_elements(array, wanted, tolerance); !problem.empty())
      return text(name, ' ', problem);
  }
  return {};
}

/// Arguments in which the program's writes show.
class WritableCopies {
 public:
  /// Recursion ends at k_max_literal_depth.
  GraftData of(GraftData data) {
    if (data.kind == GRAFT_DATA_TENSOR) {
      const size_t size = byte_size(dtype_of(data), {data.dims, data.dims + data.count});
      data.as.elements = elements_.emplace_back(static_cast<const char*>(data.as.elements), size).data();
      data.flags |= GRAFT_DATA_WRITABLE;
    } else if (!items_of(data).empty()) {
      std::vector<GraftData>& items = items_.emplace_back();
      for (const GraftData& item : items_of(data)) items.push_back(of(item));
      data.as.items = items.data();
    }
    return data;
  }

 private:
  std::deque<std::string> elements_;
  std::deque<std::vector<GraftData>> items_;
};

class Bisection {
 public:
  explicit Bisection(const Arguments& arguments) : job_(arguments) {}

  /// The stages at which typed IR has changed.
  std::vector<Stage> stages() const {
    std::vector<Stage> found;
    size_t passes = 0;
    CompileRequest request = job_.request();
    request.passes.before = [&](const PipelineStep&, Module) { return ++passes > 0; };
    request.passes.after = [&](const PassRecord& pass, Module module) {
      if (pass.result == PassResult::Changed && module.has_property("typed")) found.push_back({pass.label, passes});
    };
    compile(job_.pipeline(), request);
    return found;
  }

  /// Nothing if the stage cannot run.
  std::optional<RunOutcome> outcome(const Stage& stage) {
    for (const bool finish : {false, true}) {
      if (const auto program = build(stage, finish)) return run(program);
    }
    return std::nullopt;
  }

  /// Of the whole pipeline, as `graft run` uses it.
  RunOutcome final_outcome() { return run(job_.executable().program); }

 private:
  std::shared_ptr<const Program> build(const Stage& stage, bool finish) const {
    CompileRequest request = job_.request();
    request.passes.verify_each = true;
    request.passes.before = [&, passes = size_t{0}](const PipelineStep& step, Module) mutable {
      return ++passes <= stage.passes || (finish && (job_.pipeline().pass(step).flags & GRAFT_PASS_OPTIONAL) == 0);
    };
    try {
      return link(compile(job_.pipeline(), request), {});
    } catch (const Failure& failure) {
      if (failure.kind == ErrorKind::Interrupted) throw;
      return nullptr;
    }
  }

  RunOutcome run(const std::shared_ptr<const Program>& program) {
    RunOutcome outcome;
    const Entry& entry = job_.entry(*program);
    const auto record = [&](const std::string& name, const GraftData& data) {
      const bool is_text = data.kind == GRAFT_DATA_STRING;
      outcome.results.emplace_back(
          name,
          is_text ? Array{DType::U8, {static_cast<int64_t>(data.count)}, {data.as.text, data.count}} : to_array(data));
    };
    try {
      const auto runner = job_.start({program}, [&](std::string_view words) { outcome.printed += words; });
      // The second call shows what the first has left in the module's state.
      for (const std::string_view call : {"", " of a second call"}) {
        WritableCopies copies;
        std::vector<GraftData> inputs = job_.inputs().arguments_for(entry);
        for (GraftData& input : inputs) input = copies.of(input);
        for (const auto& [name, data] : flatten_result(entry, runner->call(entry, inputs)))
          record(text(name, call), data);
        for (size_t i = 0; i < inputs.size(); ++i) {
          for (const auto& [name, data] : flatten(inputs[i], text("the argument ", parameter_name(entry, i)))) {
            if (data.kind == GRAFT_DATA_TENSOR) record(text(name, call), data);
          }
        }
      }
    } catch (const Failure& failure) {
      if (failure.kind == ErrorKind::Refused) throw;
      outcome.error = text(failure.name.empty() ? failure.message : failure.name,
                           failure.line != 0 ? text(" at line ", failure.line) : "");
    }
    return outcome;
  }

  Job job_;
};

}  // namespace

ExitStatus bisect_command(const Arguments& arguments) {
  Bisection bisection(arguments);
  std::optional<RunOutcome> first;
  std::string suspects;
  for (const Stage& stage : bisection.stages()) {
    suspects += text(suspects.empty() ? "'" : " or '", stage.label, "'");
    const std::optional<RunOutcome> outcome = bisection.outcome(stage);
    const std::string problem = outcome && first ? difference(*outcome, *first, arguments.tolerance) : "";
    print(text(stage.label, ": ",
               !outcome          ? "cannot run"
               : !first          ? "the reference"
               : problem.empty() ? "same"
                                 : "differs",
               '\n'));
    if (!problem.empty()) {
      print(text("the pass ", suspects, " changes the outcome: ", problem, '\n'));
      return k_refused;
    }
    if (!first) first = outcome;
    if (outcome) suspects.clear();
  }
  const RunOutcome last = bisection.final_outcome();
  const std::string problem = first ? difference(last, *first, arguments.tolerance) : "";
  print(problem.empty() ? "no pass changes the outcome\n" : text("the backend changes the outcome: ", problem, '\n'));
  return problem.empty() ? k_success : k_refused;
}

}  // namespace graft::host
