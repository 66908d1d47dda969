graft_add_test(pipeline_test SOURCES pipeline_test.cpp LIBRARIES graft_pipeline)

add_test(NAME pipeline_files COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/files_test.py)
set_tests_properties(pipeline_files PROPERTIES ENVIRONMENT GRAFT=$<TARGET_FILE:graft_cli>)
