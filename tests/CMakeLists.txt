find_package(Catch2 2.13 REQUIRED)
# Some tests need NumPy and onnx in it; `./dev test` passes one that has them.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_library(graft_test_main STATIC main.cpp paths.cpp scratch.cpp)
set_source_files_properties(paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "GRAFT_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";GRAFT_BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
target_link_libraries(graft_test_main PUBLIC Catch2::Catch2)
target_compile_definitions(graft_test_main PUBLIC CATCH_CONFIG_FAST_COMPILE)
target_compile_options(graft_test_main PUBLIC -O0)

# graft_add_test(<name> SOURCES <file>... [LIBRARIES <target>...]) builds one Catch2 program and runs it in CTest.
function(graft_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE graft_test_main ${arg_LIBRARIES})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

graft_add_subdirectories()
