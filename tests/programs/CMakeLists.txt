# Every program must give CPython's recorded outcome on every pipeline. See tests/tools/check_programs.py.
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

foreach(pipeline IN ITEMS reference stream cpu)
  add_test(NAME programs_${pipeline}
           COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/tools/check_programs.py
                   ${CMAKE_CURRENT_SOURCE_DIR} --graft $<TARGET_FILE:graft_cli> --pipeline ${pipeline})
endforeach()
