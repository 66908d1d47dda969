find_package(Boost 1.74 REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
file(GLOB text_sources CONFIGURE_DEPENDS text/*.cpp)
graft_add_plugin(numpy_ops ${sources} ${text_sources})
target_link_libraries(numpy_ops PRIVATE ${UNISTRING_LIBRARY} Boost::headers)

# The files share their headers, and compile in a third of the time as two groups.
set_target_properties(numpy_ops PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP arrays)
set_source_files_properties(${text_sources} PROPERTIES UNITY_GROUP text)
