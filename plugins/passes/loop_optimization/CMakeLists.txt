graft_add_plugin(loop_optimization plugin.cpp independence.cpp vectors.cpp locality.cpp offloading.cpp
                 versions.cpp array_form.cpp raising.cpp fusion.cpp)
