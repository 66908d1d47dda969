graft_add_plugin(nn_ops plugin.cpp blocks.cpp detection.cpp fourier.cpp normalization.cpp quantized.cpp windows.cpp)
