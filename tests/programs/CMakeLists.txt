# Every program must give CPython's recorded outcome on every pipeline. See tests/tools/check_programs.py.
foreach(pipeline IN ITEMS reference stream cpu)
  add_test(NAME programs_${pipeline}
           COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/tools/check_programs.py
                   ${CMAKE_CURRENT_SOURCE_DIR} --graft $<TARGET_FILE:graft_cli> --pipeline ${pipeline})
endforeach()

add_test(NAME programs_without_scalar_arithmetic
         COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/tools/check_scalar_ops.py
                 $<TARGET_FILE:graft_cli> ${CMAKE_CURRENT_SOURCE_DIR}/shapes)

add_test(NAME programs_checker COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/tools/check_programs_test.py)
