find_package(yaml-cpp 0.7 REQUIRED)
find_package(fmt REQUIRED)

add_library(graft_pipeline STATIC edit.cpp load.cpp print.cpp problem.cpp tree.cpp yaml.cpp)
target_include_directories(graft_pipeline PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(graft_pipeline PRIVATE graft_io yaml-cpp fmt::fmt)
set_target_properties(graft_pipeline PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
