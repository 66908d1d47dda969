graft_add_test(runtime_test SOURCES runtime_test.cpp pool_test.cpp processor_test.cpp LIBRARIES graft_runtime)
