# What a plugin gets without asking for it.
set(GRAFT_PLUGIN_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
graft_add_plugin(naive naive.cpp)
target_compile_options(naive PRIVATE -O0)

function(expect_with_plugin name pipeline pattern)
  add_test(NAME plugin_defaults.${name}
           COMMAND graft_cli run ${CMAKE_CURRENT_SOURCE_DIR}/programs/successors.py --input "x=[1, 2, 3]" --type x=f64[?]
                   --pipeline ${CMAKE_CURRENT_SOURCE_DIR}/${pipeline}.yaml --plugin-path ${CMAKE_CURRENT_BINARY_DIR} ${ARGN})
  set_tests_properties(plugin_defaults.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}" TIMEOUT 120)
endfunction()

expect_with_plugin(type_rule naive "^8 4 10 5 \\(3, 2\\)\n" --verify-each)
expect_with_plugin(time_limit endless "TimeoutError: the compilation passed its time limit" --time-limit 1)
