// Compiling, saving and running programs, for the Python side.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <chrono>

#include "gil.hpp"
#include "runner.hpp"

namespace graft::binding {
namespace {

using Strings = std::vector<std::string>;
using Declarations = std::vector<std::pair<std::string, std::string>>;

std::vector<const char*> c_strings(const Strings& strings) {
  std::vector<const char*> all;
  for (const std::string& string : strings) all.push_back(string.c_str());
  all.push_back(nullptr);
  return all;
}

std::vector<GraftDeclaration> c_declarations(const Declarations& declarations) {
  std::vector<GraftDeclaration> all;
  for (const auto& [name, type] : declarations) all.push_back({name.c_str(), type.c_str()});
  return all;
}

/// Calls a Python function now and then during a compilation, which stops if that raises. So does Ctrl-C.
struct Waiter {
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds k_interval{100};

  nb::handle tick;
  std::optional<nb::python_error> error = std::nullopt;
  Clock::time_point next = Clock::now() + k_interval;

  Strings warnings = {};

  static void log(void* waiter, uint32_t level, const char* message) {
    if (level == GRAFT_LOG_WARNING) static_cast<Waiter*>(waiter)->warnings.emplace_back(message);
  }

  static int is_cancelled(void* waiter) {
    Waiter& self = *static_cast<Waiter*>(waiter);
    if (!self.error && Clock::now() >= self.next) {
      self.next = Clock::now() + k_interval;
      const WithGil gil;
      unless_shutting_down([&] {
        if (!nb::steal(PyObject_CallNoArgs(self.tick.ptr())) || PyErr_CheckSignals() != 0) self.error.emplace();
      });
    }
    return self.error ? 1 : 0;
  }
};

Program compile(const std::string& path, nb::handle tick, const std::optional<std::string>& source,
                const std::string& pipeline, const Strings& settings, const std::string& entry,
                const Declarations& types, const Declarations& imports, const Strings& call_globals, uint32_t sharing) {
  const auto parameters = c_declarations(types);
  const auto imported = c_declarations(imports);
  const auto setting_list = c_strings(settings);
  const auto global_list = c_strings(call_globals);
  const GraftEntryRequest request{entry.c_str(), parameters.data(), parameters.size()};
  Waiter waiter{tick};
  const GraftCompileOptions options{.size = sizeof options,
                                    .pipeline = pipeline.c_str(),
                                    .settings = setting_list.data(),
                                    .entries = &request,
                                    .entry_count = 1,
                                    .imports = imported.data(),
                                    .import_count = imported.size(),
                                    .user = &waiter,
                                    .log = Waiter::log,
                                    .is_cancelled = Waiter::is_cancelled,
                                    .source = source ? source->data() : nullptr,
                                    .source_size = source ? source->size() : 0,
                                    .call_globals = global_list.data(),
                                    .sharing = sharing,
                                    .allow_files = 1};
  GraftProgram* program = nullptr;
  Failure failure;
  {
    const WithoutGil unlocked;
    failure.reset(graft_program_create(path.c_str(), &options, &program));
  }
  Program owner(program);
  if (waiter.error) throw nb::python_error(*waiter.error);
  check(failure.release());
  for (const std::string& warning : waiter.warnings) {
    if (PyErr_WarnEx(PyExc_UserWarning, warning.c_str(), 1) != 0) throw nb::python_error();
  }
  return owner;
}

Declarations listed(const Program& program, const GraftDeclaration* (*at)(const GraftProgram*, size_t)) {
  Declarations all;
  while (const GraftDeclaration* one = at(program.raw(), all.size())) all.emplace_back(one->name, one->type);
  return all;
}

nb::dict entries_of(const Program& program) {
  nb::dict all;
  while (const GraftEntry* entry = graft_program_entry(program.raw(), all.size())) {
    Declarations parameters;
    for (const auto [name, type] : std::span(entry->parameters, entry->parameter_count))
      parameters.emplace_back(name, type);
    all[entry->name] =
        nb::make_tuple(parameters, Strings(entry->result_names, entry->result_names + entry->result_name_count));
  }
  return all;
}

std::string text_of(const Program& program) {
  std::string printed;
  const auto write = [](void* to, const char* text, size_t length) {
    static_cast<std::string*>(to)->append(text, length);
  };
  check(graft_program_print(program.raw(), write, &printed));
  return printed;
}

nb::tuple call(Runner& runner, const std::string& entry, const nb::tuple& values, bool watches) {
  Arguments arguments(Arguments::Containers::All);
  for (const nb::handle value : values) {
    if (!arguments.add(value.ptr())) {
      throw nb::type_error(
          ("graft cannot take the argument " + std::string(nb::repr(value).c_str()).substr(0, 200)).c_str());
    }
  }
  std::vector<GraftData> data(arguments.data().begin(), arguments.data().end());
  for (GraftData& one : data) {
    if (watches && (one.kind == GRAFT_DATA_LIST || one.kind == GRAFT_DATA_TUPLE || one.kind == GRAFT_DATA_DICT))
      one.flags |= GRAFT_DATA_WRITABLE;
  }
  const Runner::Outcome outcome = runner.call(graft_program_find_entry(runner.program().raw(), entry.c_str()), data,
                                              arguments.arrays(), arguments.device_arrays());
  return nb::make_tuple(outcome.error ? outcome.error : nb::none(), outcome.result,
                        outcome.lists ? outcome.lists : nb::none());
}

}  // namespace

void bind_programs(nb::module_& module) {
  using namespace nb::literals;
  module.def("compile", compile, "path"_a, "tick"_a, "source"_a = nb::none(), "pipeline"_a = "cpu",
             "settings"_a = Strings(), "entry"_a = "main", "types"_a = Declarations(), "imports"_a = Declarations(),
             "call_globals"_a = Strings(), "sharing"_a = 0);
  nb::class_<Program>(module, "Program")
      .def("save", [](const Program& program,
                      const std::string& path) { check(graft_program_save(program.raw(), path.c_str())); })
      .def("text", text_of)
      .def("entries", entries_of)
      .def("state", [](const Program& program) { return listed(program, graft_program_state); })
      .def("imports", [](const Program& program) { return listed(program, graft_program_import); });
  nb::class_<Runner>(module, "Runner")
      .def(nb::init<Program, nb::dict, uint32_t, uint64_t>())
      .def("call", call, "entry"_a, "values"_a, "watches"_a = false);
}

}  // namespace graft::binding
