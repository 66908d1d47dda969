graft_add_plugin(nn_ops plugin.cpp normalization.cpp windows.cpp)
