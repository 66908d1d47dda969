graft_add_plugin(tensor_ops elementwise.cpp layout.cpp indexing.cpp)
