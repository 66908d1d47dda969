graft_add_plugin(specializer analysis.cpp boxes.cpp contexts.cpp emitter.cpp expansions.cpp growth.cpp heap.cpp
                 memory_order.cpp mutation.cpp nan_identity.cpp plugin.cpp sharing.cpp unused_items.cpp
                 dynamic_lines.cpp integer_flow.cpp interleaving.cpp wide_integers.cpp)
