# Not a plugin: graph algorithms that plugins link statically.
find_package(Boost 1.74 REQUIRED)
add_library(graft_plugin_support STATIC components.cpp)
target_include_directories(graft_plugin_support PUBLIC ..)
target_link_libraries(graft_plugin_support PRIVATE Boost::headers)
