// Calls entries.
#include "core/driver/runner.hpp"

#include <thread>

#include "core/driver/device_call.hpp"
#include "core/driver/watchdog.hpp"
#include "core/io/resources.hpp"
#include "core/pipeline/problem.hpp"
#include "core/runtime/float_environment.hpp"

namespace graft::host {

namespace {

std::jthread interrupt_when(const std::function<bool()>& is_cancelled, Context& context) {
  return std::jthread([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
      if (!is_cancelled()) continue;
      context.interrupt("KeyboardInterrupt");
      return;
    }
  });
}

struct Shower final : Instance::Observer {
  Shower(OutcomeViewer& its_viewer, GraftOutcome& its_outcome) : viewer(its_viewer), outcome(its_outcome) {}
  void observe(const GraftValue& result, std::span<const GraftValue> lists) override {
    viewer.view(result, lists, outcome);
  }
  OutcomeViewer& viewer;
  GraftOutcome& outcome;
};

void watch_writable_containers(Instance& instance, std::span<const GraftData> arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i].kind != GRAFT_DATA_TENSOR && (arguments[i].flags & GRAFT_DATA_WRITABLE) != 0) instance.watch(i);
  }
}

size_t visible_parameter_count(const Entry& entry) {
  const Range<Node> parameters = entry.function.parameters();
  size_t count = parameters.size();
  while (count > 0 && parameters[count - 1].is_token()) --count;
  return count;
}

}  // namespace

uint32_t thread_count(uint32_t bound) { return bound == 0 ? usable_cpus() : std::min(bound, usable_cpus()); }

Runner::Runner(std::shared_ptr<const Program> program, InstanceOptions options, double time_limit, Source source,
               const std::function<bool()>& is_cancelled)
    : instance_(std::move(program), std::move(options)),
      source_(source),
      maker_(instance_.program(), instance_.heap(), ValueMaker::Tensors::Borrow),
      watchdog_(time_limit > 0 ? std::make_unique<Watchdog>(instance_.context(), time_limit) : nullptr) {
  const FloatScope default_floats;
  const Watchdog::Scope watched(watchdog_.get());
  {
    const std::jthread asker = is_cancelled ? interrupt_when(is_cancelled, instance_.context()) : std::jthread();
    explaining(instance_.program().module(), source_, [&] { instance_.initialize(); });
  }
  instance_.context().clear_interrupt();  // One that came too late must not hit the first call.
}

Runner::~Runner() = default;

const GraftData& Runner::call(const Entry& entry, std::span<const GraftData> arguments) {
  const FloatScope default_floats;
  return explaining(instance_.program().module(), source_, [&]() -> const GraftData& {
    make_arguments(entry, arguments);
    const Watchdog::Scope watched(watchdog_.get());
    return viewer_.view({&instance_.call(entry, arguments_), 1}).front();
  });
}

void Runner::exchange(const Entry& entry, std::span<const GraftData> arguments, GraftOutcome& outcome) {
  Shower shower(outcome_viewer_, outcome);
  outcome_viewer_.clear();
  explaining(instance_.program().module(), source_, [&] {
    const bool are_checked = viewer_.changing().empty() && flat_arguments_.make(entry, arguments, arguments_);
    if (!are_checked) make_arguments(entry, arguments);
    const Watchdog::Scope watched(watchdog_.get());
    watch_writable_containers(instance_, arguments);
    instance_.exchange(entry, arguments_, are_checked, shower);
  });
}

void Runner::exchange_on_device(const Entry& entry, std::span<const GraftData> arguments, void* stream,
                                GraftOutcome& outcome) {
  Shower shower(outcome_viewer_, outcome);
  outcome_viewer_.clear();
  explaining(instance_.program().module(), source_, [&] {
    DeviceCall call(instance_, arguments, stream);
    make_arguments(entry, call.arguments());
    std::exception_ptr failure;
    outcome_viewer_.device_call = &call;
    try {
      call.lend(maker_.borrowed(), arguments_);
      const Watchdog::Scope watched(watchdog_.get());
      watch_writable_containers(instance_, arguments);
      instance_.exchange(entry, arguments_, false, shower);
    } catch (...) {
      failure = std::current_exception();
    }
    outcome_viewer_.device_call = nullptr;
    call.end();  // The writes that were made before a failure stand.
    if (failure) std::rethrow_exception(failure);
  });
}

void Runner::make_arguments(const Entry& entry, std::span<const GraftData> arguments) {
  const size_t count = visible_parameter_count(entry);
  if (arguments.size() > count) {
    refuse(text("'", entry.name, "' takes ", count, " arguments, but ", arguments.size(), " were given"));
  }
  arguments_.assign(count, {});
  maker_.begin_call(viewer_.changing());
  try {
    for (size_t i = 0; i < count; ++i) {
      if (i < arguments.size() && arguments[i].kind != GRAFT_DATA_DEFAULT) {
        maker_.make(arguments[i], entry.function.parameter(i).type(), arguments_[i]);
      } else if (const GraftValue* fallback = instance_.program().default_argument(entry, i)) {
        arguments_[i] = *fallback;
      } else {
        refuse(text("'", entry.name, "' needs a value for '", parameter_name(entry, i), "'"),
               "a parameter that has a type keeps its default only if that is a literal of this type");
      }
    }
    maker_.settle_overlaps();
  } catch (...) {
    for (GraftValue& value : arguments_) instance_.heap().release(value);
    instance_.heap().end_borrows();
    throw;
  }
}

const Entry& entry_named(const Program& program, const std::string& name) {
  if (const Entry* entry = program.find_entry(name)) return *entry;
  std::vector<std::string> names;
  for (const Entry& entry : program.entries()) names.push_back(entry.name);
  refuse(text("the program has no entry '", name, "'", suggestion(name, names)));
}

std::string parameter_name(const Entry& entry, size_t index) {
  const Range<Attr> names = entry.function.attr("parameters").items();
  return index < names.size() ? std::string(names[index].string()) : std::to_string(index);
}

Nodes visible_parameters(const Entry& entry) {
  return entry.function.parameters().take(visible_parameter_count(entry));
}

}  // namespace graft::host
