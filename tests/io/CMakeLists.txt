graft_add_test(io_test SOURCES io_test.cpp resources_test.cpp LIBRARIES graft_io)
