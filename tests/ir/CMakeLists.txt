# One test for each folder of IR file tests. `build/bin/graft test tests/ir --update` rewrites what they expect.
file(GLOB entries CONFIGURE_DEPENDS LIST_DIRECTORIES ON *)
foreach(entry IN LISTS entries)
  if(IS_DIRECTORY ${entry})
    cmake_path(GET entry FILENAME name)
    add_test(NAME ir.${name} COMMAND graft_cli test tests/ir/${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  endif()
endforeach()
