set(generate Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py --graft $<TARGET_FILE:graft_cli>)
add_test(NAME docs_walkthrough COMMAND ${generate} ${PROJECT_SOURCE_DIR}/docs/walkthrough.md)
add_test(NAME docs_operations
         COMMAND ${generate} ${PROJECT_SOURCE_DIR}/docs/operations.md ${PROJECT_SOURCE_DIR}/docs/nn-operations.md
                 ${PROJECT_SOURCE_DIR}/docs/ir.md)
add_test(NAME docs_plugins COMMAND ${generate} ${PROJECT_SOURCE_DIR}/docs/plugins.md)

# The tables list every bundled pass, and one of those belongs to the optional OpenCL backend.
if(TARGET opencl)
  add_test(NAME docs_passes COMMAND ${generate} ${PROJECT_SOURCE_DIR}/docs/passes.md)
  set_tests_properties(docs_passes PROPERTIES LABELS unsanitized)
endif()
