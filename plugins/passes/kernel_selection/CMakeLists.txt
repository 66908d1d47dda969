graft_add_plugin(kernel_selection decompose.cpp select.cpp plugin.cpp)
