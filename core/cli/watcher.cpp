// The options under "Watching the compiler".
#include "core/cli/watcher.hpp"

#include <unistd.h>

#include <utility>

#include "core/cli/console.hpp"
#include "core/cli/dumps.hpp"
#include "core/io/file.hpp"
#include "core/ir/text.hpp"

namespace graft::host {
namespace {

constexpr double k_progress_delay_ms = 500;
constexpr double k_progress_interval_ms = 100;

std::string timing_table(const std::vector<PassMeasurement>& measurements) {
  TableRows rows{{"pass", "ms", "functions", "nodes", "outcome"}};
  double total = 0;
  for (const auto& [pass, functions, nodes] : measurements) {
    rows.push_back(
        {pass.label, fixed(pass.milliseconds, 2), text(functions), text(nodes), text(result_name(pass.result))});
    total += pass.milliseconds;
  }
  rows.push_back({"total", fixed(total, 2)});
  return format_table(rows, "<>>><");
}

/// Labels are made of letters, digits and "_-.#", so nothing needs escaping.
std::string timing_json(const std::vector<PassMeasurement>& measurements) {
  std::string json;
  for (const auto& [pass, functions, nodes] : measurements) {
    json += text(json.empty() ? "\n" : ",\n", R"(  {"pass": ")", pass.label, R"(", "ms": )",
                 fixed(pass.milliseconds, 3), R"(, "functions": )", functions, R"(, "nodes": )", nodes,
                 R"(, "outcome": ")", result_name(pass.result), "\"}");
  }
  return R"({"version": 1, "passes": [)" + json + "\n]}\n";
}

class Watcher {
 public:
  Watcher(const Arguments& arguments, const Pipeline& pipeline) : arguments_(arguments), pipeline_(pipeline) {
    if (!arguments.dump_dir.empty()) dumps_.emplace(arguments.dump_dir, arguments.file);
  }

  void before(const PipelineStep& step, Module module) {
    running_ = &step;
    activity_ = step.label;
    if (!arguments_.reproducer_dir.empty()) input_ = print_module(module);
    show_progress();
  }

  void after(const PassRecord& pass, Module module) {
    activity_ = "preparing kernels";
    module.log(GRAFT_LOG_INFO,
               text(pass.label, ": ", result_name(pass.result), " in ", fixed(pass.milliseconds, 2), " ms"));
    if (arguments_.timing || !arguments_.timing_json.empty()) {
      measurements_.push_back({pass, module.functions().size(), count_nodes(module)});
    }
    if (dumps_ && pass.result == PassResult::Changed) dumps_->write(pass.label, module);
  }

  void show_progress() {
    if (!on_terminal_ || stopwatch_.milliseconds() < next_progress_ms_) return;
    print_error(text("\r\x1b[Kcompiling, ", fixed(stopwatch_.milliseconds() / 1000, 1), " s: ", activity_));
    next_progress_ms_ = stopwatch_.milliseconds() + k_progress_interval_ms;
    showing_ = true;
  }

  void hide_progress() {
    if (std::exchange(showing_, false)) print_error("\r\x1b[K");
  }

  void finish() {
    hide_progress();
    on_terminal_ = false;
    if (arguments_.timing) print_error(timing_table(measurements_));
    if (!arguments_.timing_json.empty()) write_file(arguments_.timing_json, timing_json(measurements_));
  }

  /// What to add to the report of a failure.
  std::string leave_reproducer(const Failure& failure) const {
    const std::string& folder = arguments_.reproducer_dir;
    if (running_ == nullptr) return {};
    if (folder.empty()) {
      return is_bug(failure.kind) ? "\nnote: with --reproducer DIR, graft writes the IR and the pipeline that show this"
                                  : "";
    }
    PipelineDescription alone = pipeline_.description();
    alone.steps = {*running_};
    return "\nnote: " + write_reproducer(folder, input_, alone);
  }

 private:
  const Arguments& arguments_;
  const Pipeline& pipeline_;
  const PipelineStep* running_ = nullptr;
  std::string input_;
  std::vector<PassMeasurement> measurements_;
  std::optional<DumpFolder> dumps_;

  std::string activity_ = "reading";
  Stopwatch stopwatch_;
  double next_progress_ms_ = k_progress_delay_ms;
  bool on_terminal_ =
      isatty(STDERR_FILENO) != 0 && (arguments_.log_level == "warning" || arguments_.log_level == "off");
  bool showing_ = false;
};

}  // namespace

size_t count_nodes(Module module) {
  size_t count = 0;
  for (const Function function : module.functions()) count += function.body().size();
  return count;
}

std::string_view result_name(PassResult result) {
  return result == PassResult::Changed ? "changed" : result == PassResult::Unchanged ? "unchanged" : "skipped";
}

void watch_compilation(const Arguments& arguments, const Pipeline& pipeline, CompileRequest& request,
                       const std::function<void()>& compilation) {
  // The module keeps its hooks, and may outlive this call.
  const auto watcher = std::make_shared<Watcher>(arguments, pipeline);
  request.passes.before = [watcher](const PipelineStep& step, Module module) {
    watcher->before(step, module);
    return true;
  };
  request.passes.after = [watcher](const PassRecord& pass, Module module) { watcher->after(pass, module); };
  request.hooks.poll = [watcher, poll = request.hooks.poll] {
    poll();
    watcher->show_progress();
  };
  request.hooks.log = [watcher, log = request.hooks.log](uint32_t level, std::string_view message) {
    if (level == GRAFT_LOG_WARNING) watcher->hide_progress();
    log(level, message);
  };
  try {
    compilation();
  } catch (Failure& failure) {
    watcher->finish();
    failure.report += watcher->leave_reproducer(failure);
    throw;
  }
  watcher->finish();
}

}  // namespace graft::host
