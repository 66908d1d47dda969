add_test(NAME onnx_nn
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/nn_test.py $<TARGET_FILE:graft_cli>)
