find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)

add_test(NAME onnx_nn
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/nn_test.py $<TARGET_FILE:graft_cli>)
