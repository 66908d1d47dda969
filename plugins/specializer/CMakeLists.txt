graft_add_plugin(specializer analysis.cpp contexts.cpp emitter.cpp expansions.cpp growth.cpp heap.cpp mutation.cpp
                 plugin.cpp unused_items.cpp)
