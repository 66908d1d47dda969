graft_add_plugin(tensor_ops elementwise.cpp identities.cpp layout.cpp indexing.cpp)
