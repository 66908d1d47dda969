find_library(UNISTRING_LIBRARY unistring REQUIRED)

file(GLOB syntax_sources CONFIGURE_DEPENDS syntax/*.cpp)
add_library(python_syntax STATIC ${syntax_sources})
target_link_libraries(python_syntax PUBLIC ${UNISTRING_LIBRARY})
# The files share their headers, and compile in a third of the time as one.
set_target_properties(python_syntax PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
