add_library(graft_sdk INTERFACE)
add_library(graft::sdk ALIAS graft_sdk)
target_include_directories(graft_sdk INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                                               $<INSTALL_INTERFACE:include>)
target_compile_features(graft_sdk INTERFACE cxx_std_20)

include(cmake/GraftPlugin.cmake)
include(cmake/GraftTest.cmake)
