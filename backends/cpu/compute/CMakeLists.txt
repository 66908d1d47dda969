# Tuned loops on plain pointers and strides. They know nothing of the IR or the SDK.
find_package(Threads REQUIRED)
# Only Highway's headers are used; see simd/dispatch.hpp.
find_path(GRAFT_HIGHWAY_INCLUDE_DIRECTORY hwy/highway.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp simd/*.cpp)
add_library(graft_cpu_compute STATIC ${sources})
target_include_directories(graft_cpu_compute PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(graft_cpu_compute SYSTEM PRIVATE ${GRAFT_HIGHWAY_INCLUDE_DIRECTORY})
target_link_libraries(graft_cpu_compute PUBLIC Threads::Threads)
