graft_add_plugin(linalg_ops plugin.cpp factorizations.cpp lapack.cpp systems.cpp)
target_link_libraries(linalg_ops PRIVATE ${CMAKE_DL_LIBS})

# An empty library that depends on LAPACK, so that the wheel bundles that.
find_library(LAPACK_LIBRARY NAMES liblapack.so.3 lapack)
if(SKBUILD AND LAPACK_LIBRARY)
  file(CONFIGURE OUTPUT empty.c CONTENT "")
  add_library(graft_lapack MODULE ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
  target_link_libraries(graft_lapack PRIVATE -Wl,--no-as-needed ${LAPACK_LIBRARY})
  set_target_properties(graft_lapack PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/graft)
endif()
