graft_add_plugin(fusion fuse.cpp hoist.cpp plugin.cpp)
target_link_libraries(fusion PRIVATE graft_plugin_support)
