#include "runner.hpp"

#include "device_arrays.hpp"
#include "gil.hpp"
#include "interrupts.hpp"
#include "results.hpp"

namespace graft::binding {
namespace {

/// Runs a callback's body with the GIL. Says whether it has succeeded, and keeps the exception if not.
template <class Body>
bool succeeds(nb::object& error, const Body& body) noexcept {
  const WithGil gil;
  try {
    body();
    return true;
  } catch (nb::python_error& raised) {
    error = nb::borrow(raised.value());
  } catch (const std::exception& other) {
    error = nb::steal(PyObject_CallFunction(PyExc_TypeError, "s", other.what()));
  } catch (...) {
    wait_for_end_of_process();
  }
  return false;
}

/// The callee may give up the GIL and never get it back. The thread must then stop here, before the unwinding drops
/// its callers' references.
nb::object call_python(nb::handle function, nb::handle arguments) {
  PyObject* result = nullptr;
  unless_shutting_down([&] { result = PyObject_Call(function.ptr(), arguments.ptr(), nullptr); });
  return made(result);
}

/// Releasing it costs a third of a small call. So a function that is called very often keeps it, as long as the
/// interpreter has no other thread that could use it.
bool must_release_gil(uint64_t calls) {
  constexpr uint64_t k_very_often = 1000;
  const PyThreadState* thread = PyThreadState_Get();
  return calls < k_very_often || thread->prev != nullptr || thread->next != nullptr;
}

}  // namespace

void Runner::print(void* worker, const char* text, size_t length) {
  Worker& self = *static_cast<Worker*>(worker);
  const auto write = [&] {
    const nb::handle stream = PySys_GetObject("stdout");
    if (!stream || stream.is_none() || self.error) return;
    const nb::object line = made(PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(length), "surrogateescape"));
    call_python(nb::getattr(stream, "write"), nb::make_tuple(line));
  };
  if (!succeeds(self.error, write)) graft_instance_cancel(self.instance);
}

const char* Runner::call_import(void* import, const GraftData* arguments, size_t count, GraftData* result) {
  const auto [worker, function] = *static_cast<Worker::Import*>(import);
  const auto call = [&, worker = worker, function = function] {
    worker->returned =
        call_python(function, Results(nullptr, {}).convert({GRAFT_DATA_TUPLE, 0, 0, count, {.items = arguments}}));
    worker->returned_data = std::make_unique<Arguments>(Arguments::Containers::All);
    if (!worker->returned_data->add(worker->returned.ptr()))
      throw nb::type_error("graft cannot take what the Python function has returned");
    *result = worker->returned_data->data()[0];
  };
  if (succeeds(worker->error, call)) return nullptr;
  // No handler of the program may take this for a RuntimeError.
  graft_instance_cancel(worker->instance);
  return "the Python function has failed";
}

std::unique_ptr<Runner::Worker> Runner::new_worker() const {
  auto worker = std::make_unique<Worker>();
  std::vector<GraftImport> imports;
  for (const auto [name, function] : imports_) {
    imports.push_back({nb::borrow<nb::str>(name).c_str(),
                       &worker->imports.emplace_back(Worker::Import{worker.get(), function}), call_import});
  }
  const GraftInstanceOptions options{.size = sizeof options,
                                     .threads = threads_,
                                     .seed = seed_,
                                     .imports = imports.data(),
                                     .import_count = imports.size(),
                                     .user = worker.get(),
                                     .print = print};
  GraftFailure* failure = nullptr;
  {
    const WithoutGil unlocked;
    failure = graft_instance_create(program_.raw(), &options, &worker->instance);
  }
  check(failure);
  return worker;
}

Runner::Outcome Runner::call(const GraftEntry* entry, std::span<const GraftData> data,
                             std::span<PyArrayObject* const> arrays, nb::handle device_arrays) {
  if (device_arrays) check_device(program_.raw(), nb::borrow<nb::list>(device_arrays));
  if (idle_.empty()) idle_.push_back(new_worker());
  std::unique_ptr<Worker> worker = std::move(idle_.back());
  idle_.pop_back();
  GraftOutcome raw;
  const auto exchange = [&] {
    return device_arrays
               ? graft_instance_exchange_on_device(worker->instance, entry, data.data(), data.size(), nullptr, &raw)
               : graft_instance_exchange(worker->instance, entry, data.data(), data.size(), &raw);
  };
  Interruptible interruptible(worker->instance, calls_++);
  Failure failure;
  {
    const WithoutGil unlocked(must_release_gil(calls_));
    failure.reset(exchange());
  }
  const bool was_cancelled = interruptible.end() || worker->error;

  Outcome outcome{std::move(worker->error)};
  if (failure && !outcome.error) outcome.error = to_python(*failure);
  if (raw.arguments == nullptr) outcome.result = Results::number(raw.result);
  if (!outcome.result) {
    Results results(worker->instance, arrays, device_arrays);
    outcome.result = results.convert(raw.result);
    if (raw.arguments != nullptr)
      outcome.lists = results.convert({GRAFT_DATA_TUPLE, 0, 0, data.size(), {.items = raw.arguments}});
    outcome.has_records = results.has_records();
  }
  // A cancellation that came too late stops the next call before its first step. That must not be one of the user's.
  if (was_cancelled && !failure) graft_failure_destroy(exchange());
  idle_.push_back(std::move(worker));
  if (was_cancelled && PyErr_CheckSignals() != 0) outcome.error = nb::borrow(nb::python_error().value());
  return outcome;
}

}  // namespace graft::binding
