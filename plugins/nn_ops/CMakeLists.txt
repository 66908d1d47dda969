graft_add_plugin(nn_ops plugin.cpp detection.cpp fourier.cpp normalization.cpp windows.cpp)
