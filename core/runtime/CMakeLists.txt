find_package(Boost 1.74 REQUIRED)

# The IR folds constants by running kernels, and the runtime reads the IR, so the two form one library.
file(GLOB sources CONFIGURE_DEPENDS *.cpp ../ir/*.cpp)
add_library(graft_runtime STATIC ${sources})
target_include_directories(graft_runtime PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(graft_runtime PUBLIC graft::sdk PRIVATE graft_io Boost::headers)
set_source_files_properties(../ir/structural_ops.cpp PROPERTIES COMPILE_DEFINITIONS GRAFT_VERSION="${PROJECT_VERSION}")
