graft_add_plugin(label_lowering cleanup.cpp layout.cpp plugin.cpp regions.cpp stream.cpp)
