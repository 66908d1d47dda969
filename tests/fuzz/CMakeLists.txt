find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_test(NAME random_programs
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py --graft $<TARGET_FILE:graft_cli>)
