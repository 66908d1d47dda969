add_test(NAME random_programs
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py --graft $<TARGET_FILE:graft_cli>)
