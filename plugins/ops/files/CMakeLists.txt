find_package(ZLIB REQUIRED)

graft_add_plugin(file_ops archives.cpp arrays.cpp file.cpp plugin.cpp)
target_link_libraries(file_ops PRIVATE ZLIB::ZLIB)
set_target_properties(file_ops PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
