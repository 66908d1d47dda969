// Python's and NumPy's headers, as every file of the extension needs them.
#pragma once

#include <graft/embed.h>
#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL graft_numpy_api
#define NO_IMPORT_ARRAY
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <memory>

namespace graft::binding {

namespace nb = nanobind;

/// Takes over a new reference, and throws if Python has failed to make it.
inline nb::object made(PyObject* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(object);
}

struct DestroyFailure {
  void operator()(GraftFailure* failure) const { graft_failure_destroy(failure); }
};
using Failure = std::unique_ptr<GraftFailure, DestroyFailure>;

/// An instance of graft._raw.Failure.
nb::object to_python(const GraftFailure& failure);
/// Raises that, unless the failure is null.
void check(GraftFailure* failure);
/// A class of graft._raw.
nb::handle raw_class(const char* name);

void bind_programs(nb::module_& module);
void bind_sets(nb::module_& module);
void bind_dispatcher(nb::module_& module);
void bind_ir(nb::module_& module);
void bind_plugins(nb::module_& module);

}  // namespace graft::binding
