graft_add_test(onnx_conformance_test SOURCES conformance_test.cpp LIBRARIES graft_driver)
add_test(NAME onnx_write_cases
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/write_cases.py ${CMAKE_CURRENT_BINARY_DIR}/cases)
set_tests_properties(onnx_write_cases PROPERTIES FIXTURES_SETUP onnx_cases)
set_tests_properties(onnx_conformance_test PROPERTIES FIXTURES_REQUIRED onnx_cases)

add_test(NAME onnx_importer
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/importer_test.py $<TARGET_FILE:graft_cli>)
add_test(NAME onnx_operation_table
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/operation_table.py $<TARGET_FILE:graft_cli>)
add_test(NAME onnx_fusion
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/fusion_test.py $<TARGET_FILE:graft_cli>)
