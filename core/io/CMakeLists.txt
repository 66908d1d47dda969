find_package(fmt REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

add_library(graft_io STATIC array.cpp file.cpp literal.cpp npy.cpp resources.cpp tensor_proto.cpp)
target_include_directories(graft_io PUBLIC ${PROJECT_SOURCE_DIR})
target_include_directories(graft_io SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(graft_io PUBLIC graft::sdk PRIVATE fmt::fmt)
set_target_properties(graft_io PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
