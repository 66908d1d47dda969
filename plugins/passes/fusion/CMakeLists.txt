graft_add_plugin(fusion fuse.cpp hoist.cpp plugin.cpp)
