set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_library(graft_library SHARED embed.cpp)
add_library(graft::graft ALIAS graft_library)
target_link_libraries(graft_library PUBLIC graft::sdk PRIVATE graft_driver)
target_link_options(graft_library PRIVATE LINKER:--version-script=${exports})
set_target_properties(graft_library PROPERTIES OUTPUT_NAME graft EXPORT_NAME graft
                                               VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                               LINK_DEPENDS ${exports})

# It is one file, whose handle types hold types that are private to it.
set_target_properties(graft_library PROPERTIES UNITY_BUILD OFF)
