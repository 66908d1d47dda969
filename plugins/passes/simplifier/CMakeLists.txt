graft_add_plugin(simplifier body.cpp dead_code.cpp signatures.cpp plugin.cpp)
