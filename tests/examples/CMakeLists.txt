# Builds and tests the SDK's examples as part of this project. Their libraries stay out of the plugin path.
unset(GRAFT_PLUGIN_OUTPUT_DIRECTORY)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_compile_options(-O0)
foreach(example c_pass embedding my_backend my_ops my_pass my_types nan_check)
  add_subdirectory(${PROJECT_SOURCE_DIR}/sdk/examples/${example} ${example})
endforeach()
