# What the opencl and cuda backends share. Each plugin holds a copy.
add_library(graft_gpu STATIC derivatives.cpp dialect.cpp formula.cpp fusion.cpp generator.cpp kernel_cache.cpp
                             kernel_source.cpp kernels.cpp nest_forecast.cpp nest_kernel.cpp nest_plan.cpp
                             nest_source.cpp placement.cpp product.cpp scalar_lifting.cpp steps.cpp)
target_link_libraries(graft_gpu PUBLIC graft::sdk)
target_include_directories(graft_gpu PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
