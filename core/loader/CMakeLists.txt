find_package(Boost 1.74 REQUIRED)

add_library(graft_loader STATIC loader.cpp)
target_compile_definitions(graft_loader PRIVATE BOOST_DLL_USE_STD_FS)
target_link_libraries(graft_loader PUBLIC graft_runtime graft_pipeline PRIVATE graft_io Boost::headers ${CMAKE_DL_LIBS})
