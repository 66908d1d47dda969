// The extension graft._native. It uses the embedding API and the SDK, and nothing else of graft.
#include "device_arrays.hpp"

// python.hpp only declares the table of NumPy's functions.
void** graft_numpy_api = nullptr;
int graft_numpy_apiPyArray_RUNTIME_VERSION = NPY_2_0_API_VERSION;  // NOLINT(readability-identifier-naming)

namespace graft::binding {

nb::handle raw_class(const char* name) {
  static const nb::handle module = nb::module_::import_("graft._raw").release();
  return nb::getattr(module, name);
}

nb::object to_python(const GraftFailure& failure) {
  const auto decoded = [](const char* text) {
    return made(PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(strlen(text)), "replace"));
  };
  return raw_class("Failure")(failure.kind, decoded(failure.name), decoded(failure.message), decoded(failure.file),
                              failure.line, failure.column, decoded(failure.report));
}

void check(GraftFailure* failure) {
  if (failure == nullptr) return;
  const nb::object error = to_python(*Failure(failure));
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

}  // namespace graft::binding

NB_MODULE(_native, module) {
  namespace nb = nanobind;
  using namespace graft::binding;
  graft_numpy_api = static_cast<void**>(
      PyCapsule_GetPointer(nb::module_::import_("numpy._core._multiarray_umath").attr("_ARRAY_API").ptr(), nullptr));
  if (graft_numpy_api == nullptr) throw nb::python_error();
  // Compiled functions usually live until the process ends.
  nb::set_leak_warnings(false);
  module.attr("version") = graft_version();
  module.attr("installation") = graft_installation();
  bind_programs(module);
  bind_dispatcher(module);
  bind_device_arrays(module);
  bind_sets(module);
  bind_ir(module);
  bind_plugins(module);
}
