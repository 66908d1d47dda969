set(GRAFT_PLUGIN_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/plugins)
graft_add_plugin(toy toy_backend.cpp)

graft_add_test(primitives_test SOURCES primitives_test.cpp LIBRARIES graft_driver)
add_dependencies(primitives_test tensor_ops reference)

if(TARGET opencl)
  add_test(NAME opencl_kernels COMMAND primitives_test [opencl])
  set_tests_properties(opencl_kernels PROPERTIES LABELS unsanitized)
endif()
