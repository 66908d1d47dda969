graft_add_plugin(label_lowering cleanup.cpp layout.cpp plugin.cpp regions.cpp stream.cpp)
target_link_libraries(label_lowering PRIVATE graft_plugin_support)
