// The quick way through a call of a compiled function: where all values are numbers, strings, arrays or tuples, and an
// earlier call had the same types. Everything else goes to methods that graft._function defines in Python.
#include <algorithm>

#include "flat.hpp"
#include "gil.hpp"
#include "places.hpp"
#include "runner.hpp"

namespace graft::binding {
namespace {

struct Shortcut {
  nb::object variant;
  nb::object runner_object;
  Runner* runner;
  const GraftEntry* entry;
  std::vector<Guard> guards;
  /// Values that are passed after the arguments.
  std::vector<Place> inputs;
  std::string types;
  std::optional<FlatSignature> flat;
  bool reads_attributes = false;

  bool guards_hold() const {
    for (const Guard& guard : guards) {
      if (!guard.holds()) return false;
    }
    return true;
  }

  /// Adds the inputs to the arguments, and keeps them alive in `held`.
  bool applies(Arguments& arguments, std::vector<nb::object>& held) const {
    if (!types.starts_with(arguments.types()) || !guards_hold()) return false;
    for (const Place& place : inputs) {
      if (!held.emplace_back(place.read()) || !arguments.add(held.back().ptr())) return false;
    }
    return arguments.types() == types;
  }

  bool applies_flat(PyObject* given, FlatSignature::Values& values, std::vector<nb::object>& held) const {
    if (!flat) return false;
    values.array_count = 0;
    size_t index = 0;
    for (; index < static_cast<size_t>(PyTuple_GET_SIZE(given)); ++index) {
      if (!flat->fill(index, PyTuple_GET_ITEM(given, index), values)) return false;
    }
    for (const Place& place : inputs) {
      if (!held.emplace_back(place.read()) || !flat->fill(index++, held.back().ptr(), values)) return false;
    }
    return guards_hold();
  }

  /// The shortcut may be forgotten during the call.
  [[gnu::always_inline]] nb::object run(nb::handle self, nb::handle values, std::span<const GraftData> data,
                                        std::span<PyArrayObject* const> arrays) const {
    const nb::object its_variant = variant, its_runner = runner_object;
    Runner::Outcome outcome = runner->call(entry, data, arrays);
    if (!outcome.error && !outcome.has_records) return std::move(outcome.result);
    return self.attr("_conclude")(its_variant, values, outcome.error ? outcome.error : nb::none(), outcome.result);
  }
};

/// What decides whether NumPy's floating-point errors have effects: its modes, and the list of the filters of warnings.
struct Settings {
  nb::object modes;
  nb::object filters;
  nb::object first;
  Py_ssize_t count = 0;
};

class Dispatcher {
 public:
  /// `bind` gives a tuple with one value for each parameter. A call with `arity` positional arguments does not need it.
  Dispatcher(nb::object bind, Py_ssize_t arity)
      : bind_(std::move(bind)),
        arity_(arity),
        error_modes_(nb::module_::import_("numpy._core._multiarray_umath").attr("_extobj_contextvar")),
        warnings_(nb::module_::import_("warnings").attr("__dict__")),
        filters_name_(nb::steal(PyUnicode_InternFromString("filters"))) {}

  void remember(const nb::tuple& values, nb::object variant, nb::object runner, const nb::list& guards,
                const nb::list& inputs) {
    constexpr size_t k_most = 16;
    auto& raw = nb::cast<Runner&>(runner);
    auto shortcut = std::make_shared<Shortcut>(
        Shortcut{std::move(variant), std::move(runner), &raw, graft_program_entry(raw.program().raw(), 0)});
    Arguments arguments(Arguments::Containers::TuplesOnly);
    for (const nb::handle value : values) {
      if (!arguments.add(value.ptr())) return;
    }
    shortcut->types = arguments.types();
    shortcut->flat = FlatSignature::of(values, arguments.data());
    for (const nb::handle guard : guards) {
      const Place place(guard[0]);
      shortcut->guards.push_back({place, place.read() ? nb::object(guard[1]) : nb::object()});
    }
    for (const nb::handle place : inputs) shortcut->inputs.emplace_back(place);
    const auto is_attribute = [](const Place& place) { return place.sort == Place::Sort::Attribute; };
    shortcut->reads_attributes = std::ranges::any_of(shortcut->guards, is_attribute, &Guard::place) ||
                                 std::ranges::any_of(shortcut->inputs, is_attribute);
    std::erase_if(shortcuts_, [&](const auto& known) { return known->variant.is(shortcut->variant); });
    shortcuts_.insert(shortcuts_.begin(), std::move(shortcut));
    shortcuts_.resize(std::min(shortcuts_.size(), k_most));
  }

  nb::object call(nb::handle self, nb::handle positional, PyObject* keywords) {
    const bool is_bound = keywords == nullptr && PyTuple_GET_SIZE(positional.ptr()) == arity_;
    const nb::object values =
        is_bound ? nb::borrow(positional) : made(PyObject_Call(bind_.ptr(), positional.ptr(), keywords));
    if (!errors_are_quiet(self)) return self.attr("_call_slowly")(values);
    std::vector<nb::object> held;
    FlatSignature::Values flat;
    // Reading an attribute may run code, and that may change the list. A dict or a cell is read without any.
    for (size_t i = 0; i < shortcuts_.size(); ++i) {
      const std::shared_ptr<Shortcut> kept = shortcuts_[i]->reads_attributes ? shortcuts_[i] : nullptr;
      const Shortcut& shortcut = *shortcuts_[i];
      if (shortcut.applies_flat(values.ptr(), flat, held))
        return shortcut.run(self, values, {flat.data.data(), shortcut.flat->size()},
                            {flat.arrays.data(), flat.array_count});
    }
    return call_with_any(self, values, held);
  }

  /// For the collector of cycles: a function's globals hold the function.
  int traverse(visitproc visit, void* arg) const {
    Py_VISIT(bind_.ptr());
    for (const auto& shortcut : shortcuts_) {
      Py_VISIT(shortcut->variant.ptr());
      for (const Guard& guard : shortcut->guards) {
        Py_VISIT(guard.place.holder.ptr());
        Py_VISIT(guard.expected.ptr());
      }
      for (const Place& place : shortcut->inputs) Py_VISIT(place.holder.ptr());
    }
    return 0;
  }

  void forget() { std::exchange(shortcuts_, {}).clear(); }

 private:
  /// NumPy makes a new object whenever np.seterr or np.errstate changes something, so Python is seldom asked.
  /// A filter of warnings can make errors of them too.
  bool errors_are_quiet(nb::handle self) {
    PyObject* found = nullptr;
    if (PyContextVar_Get(error_modes_.ptr(), nullptr, &found) != 0) throw nb::python_error();
    nb::object modes = nb::steal(found);
    PyObject* filters = PyDict_GetItemWithError(warnings_.ptr(), filters_name_.ptr());
    const Py_ssize_t count = filters != nullptr && PyList_CheckExact(filters) ? PyList_GET_SIZE(filters) : 0;
    // A new filter comes first, or else lengthens the list.
    PyObject* first = count > 0 ? PyList_GET_ITEM(filters, 0) : nullptr;
    if (modes.is(quiet_.modes) && filters == quiet_.filters.ptr() && first == quiet_.first.ptr() &&
        count == quiet_.count)
      return true;
    Settings now{std::move(modes), nb::borrow(filters), nb::borrow(first), count};
    if (nb::cast<bool>(self.attr("_errors_have_effects")())) return false;
    quiet_ = std::move(now);
    return true;
  }

  [[gnu::noinline]] nb::object call_with_any(nb::handle self, nb::handle values, std::vector<nb::object>& held) const {
    Arguments arguments(Arguments::Containers::TuplesOnly);
    const std::shared_ptr<Shortcut> shortcut = find(values, arguments, held);
    return shortcut ? shortcut->run(self, values, arguments.data(), arguments.arrays())
                    : self.attr("_call_slowly")(values);
  }

  std::shared_ptr<Shortcut> find(nb::handle values, Arguments& arguments, std::vector<nb::object>& held) const {
    for (const nb::handle value : nb::borrow<nb::tuple>(values)) {
      if (!arguments.add(value.ptr())) return nullptr;
    }
    const size_t count = arguments.data().size();
    const size_t length = arguments.types().size();
    for (size_t i = 0; i < shortcuts_.size(); ++i) {
      if (std::shared_ptr<Shortcut> shortcut = shortcuts_[i]; shortcut->applies(arguments, held)) return shortcut;
      arguments.truncate(count, length);
    }
    return nullptr;
  }

  nb::object bind_;
  Py_ssize_t arity_;
  /// NumPy's context variable, and the variables of the module `warnings`.
  nb::object error_modes_;
  nb::object warnings_;
  nb::object filters_name_;
  /// The last ones that asked for no more than warnings.
  Settings quiet_;
  std::vector<std::shared_ptr<Shortcut>> shortcuts_;
};

PyObject* call_slot(PyObject* self, PyObject* positional, PyObject* keywords) noexcept {
  try {
    if (!nb::inst_ready(self)) throw nb::type_error("the function is not initialized");
    return nb::inst_ptr<Dispatcher>(self)->call(self, positional, keywords).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (...) {
    wait_for_end_of_process();
  }
  return nullptr;
}

int traverse_slot(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  return nb::inst_ready(self) ? nb::inst_ptr<Dispatcher>(self)->traverse(visit, arg) : 0;
}

int clear_slot(PyObject* self) {
  if (nb::inst_ready(self)) nb::inst_ptr<Dispatcher>(self)->forget();
  return 0;
}

}  // namespace

void bind_dispatcher(nb::module_& module) {
  static const PyType_Slot k_slots[] = {{Py_tp_call, reinterpret_cast<void*>(call_slot)},
                                        {Py_tp_traverse, reinterpret_cast<void*>(traverse_slot)},
                                        {Py_tp_clear, reinterpret_cast<void*>(clear_slot)},
                                        {0, nullptr}};
  nb::class_<Dispatcher>(module, "Dispatcher", nb::type_slots(k_slots))
      .def(nb::init<nb::object, Py_ssize_t>())
      .def("_remember", &Dispatcher::remember)
      .def("_forget", &Dispatcher::forget);
}

}  // namespace graft::binding
