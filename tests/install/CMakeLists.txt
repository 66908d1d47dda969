add_test(NAME install COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/tests/tools/check_install.py)
set_tests_properties(install PROPERTIES ENVIRONMENT GRAFT_BUILD=${PROJECT_BINARY_DIR} LABELS unsanitized)
