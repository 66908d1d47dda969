unset(GRAFT_PLUGIN_OUTPUT_DIRECTORY)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
graft_add_plugin(faulty faulty.cpp)
target_compile_options(faulty PRIVATE -O0)

add_test(NAME cli COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/tools/check_cli.py)
set_tests_properties(cli PROPERTIES ENVIRONMENT GRAFT_BUILD=${PROJECT_BINARY_DIR})
