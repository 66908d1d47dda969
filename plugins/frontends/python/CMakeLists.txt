find_library(UNISTRING_LIBRARY unistring REQUIRED)

# The files of each folder share their headers, and compile in a third of the time as one.
set(CMAKE_UNITY_BUILD ON)
foreach(folder IN ITEMS syntax lowering operations)
  file(GLOB ${folder}_sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  set_source_files_properties(${${folder}_sources} PROPERTIES UNITY_GROUP ${folder})
endforeach()

add_library(python_syntax STATIC ${syntax_sources})
target_link_libraries(python_syntax PUBLIC ${UNISTRING_LIBRARY})

file(GLOB library_files CONFIGURE_DEPENDS library/*.py)
add_custom_command(OUTPUT library_text.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=library_text.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed_library.cmake
  DEPENDS ${library_files} embed_library.cmake)

graft_add_plugin(python_frontend plugin.cpp library_text.cpp ${lowering_sources} ${operations_sources})
target_include_directories(python_frontend PRIVATE .)
target_compile_definitions(python_frontend PRIVATE GRAFT_RELEASE="${PROJECT_VERSION}")
target_link_libraries(python_frontend PRIVATE python_syntax)
set_target_properties(python_frontend python_syntax PROPERTIES UNITY_BUILD_MODE GROUP)
