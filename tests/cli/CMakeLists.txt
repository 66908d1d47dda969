unset(GRAFT_PLUGIN_OUTPUT_DIRECTORY)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
graft_add_plugin(faulty faulty.cpp)
target_compile_options(faulty PRIVATE -O0)

add_test(NAME cli COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/tools/check_cli.py)
set_tests_properties(cli PROPERTIES ENVIRONMENT GRAFT_BUILD=${PROJECT_BINARY_DIR})
add_test(NAME cli_weights COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_weights.py $<TARGET_FILE:graft_cli>)

# The address sanitizer must be the first library, so nothing can be preloaded under it.
add_library(system_calls MODULE system_calls.cpp)
target_compile_options(system_calls PRIVATE -U_FORTIFY_SOURCE)
add_test(NAME cli_on_mock_system COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_system.py
                                         $<TARGET_FILE:graft_cli> $<TARGET_FILE:system_calls>)
set_tests_properties(cli_on_mock_system PROPERTIES LABELS unsanitized)
