set(programs ${CMAKE_CURRENT_SOURCE_DIR}/programs)
add_test(NAME loops.remarks COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_remarks.py
                                    $<TARGET_FILE:graft_cli> ${programs}/schedules.py)
add_test(NAME loops.dynamic_lines COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/check_remarks.py
                                          $<TARGET_FILE:graft_cli> ${programs}/dynamic_lines.py)

foreach(entry IN ITEMS counted endless)
  add_test(NAME loops.cancel.${entry} COMMAND graft_cli run ${programs}/long_nests.py --entry ${entry}
                                              --input n=1000000000000000 --type n=int --time-limit 2)
  set_tests_properties(loops.cancel.${entry} PROPERTIES PASS_REGULAR_EXPRESSION "long_nests.py:[0-9]+:[0-9]+: .*time limit")
endforeach()
add_test(NAME loops.fails_first COMMAND graft_cli run ${programs}/long_nests.py --entry fails_first --input n=4000)
set_tests_properties(loops.fails_first PROPERTIES PASS_REGULAR_EXPRESSION "long_nests.py:31:[0-9]+: .*ZeroDivisionError")
