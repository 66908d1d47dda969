# CTest tests for a plugin. Each runs graft with GRAFT_PLUGIN_DIR set to the folder that holds the plugin's library,
# for the pipeline file to use. Paths are relative to the current source folder.

# graft_test_ir(<plugin> PIPELINE <file> FILES <file or folder>...) runs IR file tests.
function(graft_test_ir plugin)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PIPELINE" "FILES")
  _graft_add_command_test(${plugin} ${plugin}.ir test ${arg_FILES} --pipeline ${arg_PIPELINE})
endfunction()

# graft_test_same_result(<plugin> PIPELINE <file> PROGRAM <file> [PASS <name>] [ARGUMENTS <word>...]) passes if the
# program has the same outcome after every pass of the pipeline, and PASS has changed the program.
function(graft_test_same_result plugin)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PIPELINE;PROGRAM;PASS" "ARGUMENTS")
  cmake_path(GET arg_PROGRAM STEM stem)
  _graft_add_command_test(${plugin} ${plugin}.same_result.${stem} bisect ${arg_PROGRAM} --pipeline ${arg_PIPELINE}
                          ${arg_ARGUMENTS})
  if(arg_PASS)
    set_tests_properties(
      ${plugin}.same_result.${stem} PROPERTIES PASS_REGULAR_EXPRESSION "\n${arg_PASS}: same\n.*no pass changes the outcome"
                                               FAIL_REGULAR_EXPRESSION "Sanitizer")
  endif()
endfunction()

# graft_test_run(<plugin> PIPELINE <file> PROGRAM <file> OUTPUT <regex> [ARGUMENTS <word>...]) passes if what
# `graft run` writes, to either stream, matches.
function(graft_test_run plugin)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PIPELINE;PROGRAM;OUTPUT" "ARGUMENTS")
  cmake_path(GET arg_PROGRAM STEM stem)
  _graft_add_command_test(${plugin} ${plugin}.run.${stem} run ${arg_PROGRAM} --pipeline ${arg_PIPELINE}
                          ${arg_ARGUMENTS})
  set_tests_properties(${plugin}.run.${stem} PROPERTIES PASS_REGULAR_EXPRESSION "${arg_OUTPUT}"
                                                        FAIL_REGULAR_EXPRESSION "Sanitizer")
endfunction()

function(_graft_add_command_test plugin name)
  add_test(NAME ${name} COMMAND $<TARGET_FILE:graft::cli> ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT GRAFT_PLUGIN_DIR=$<TARGET_FILE_DIR:${plugin}>)
endfunction()
