graft_add_subdirectories()

file(GLOB sources CONFIGURE_DEPENDS kernels/*.cpp passes/*.cpp)
graft_add_plugin(cpu plugin.cpp ${sources})
target_link_libraries(cpu PRIVATE graft_cpu_compute)
