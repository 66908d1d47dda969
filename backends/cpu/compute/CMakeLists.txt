# Tuned loops on plain pointers and strides. Of the IR and the SDK, they know only the names of operations
# and the memory for weights.
# The library is shared so that the kernels and native code, which are separate plugins, use one thread pool.
find_package(Threads REQUIRED)
# Only Highway's headers are used; see simd/dispatch.hpp.
find_path(GRAFT_HIGHWAY_INCLUDE_DIRECTORY hwy/highway.h REQUIRED)
find_library(GRAFT_SLEEF sleef REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp simd/*.cpp)
add_library(graft_cpu_compute SHARED ${sources})
# Each of these includes itself once for every instruction set.
file(GLOB routines simd/*_routines.cpp)
set_source_files_properties(${routines} math_library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# These leave the vectors to the compiler, which must be free to evaluate both sides of a choice.
set_source_files_properties(simd/element_routines.cpp simd/extreme_routines.cpp simd/integer_routines.cpp
                            math_library.cpp
                            PROPERTIES COMPILE_OPTIONS "-ftree-vectorize;-fopenmp-simd;-fno-trapping-math")
target_include_directories(graft_cpu_compute PRIVATE . PUBLIC ${PROJECT_SOURCE_DIR}/sdk/include INTERFACE ..)
target_include_directories(graft_cpu_compute SYSTEM PRIVATE ${GRAFT_HIGHWAY_INCLUDE_DIRECTORY})
target_compile_options(graft_cpu_compute PRIVATE -fno-semantic-interposition)
target_link_libraries(graft_cpu_compute PRIVATE Threads::Threads ${GRAFT_SLEEF})
target_link_options(graft_cpu_compute PRIVATE LINKER:-Bsymbolic-functions)
set_target_properties(graft_cpu_compute PROPERTIES CXX_VISIBILITY_PRESET default
                                                   LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/graft)
