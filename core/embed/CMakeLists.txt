set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_library(graft SHARED embed.cpp)
add_library(graft::graft ALIAS graft)
target_link_libraries(graft PUBLIC graft::sdk PRIVATE graft_driver)
target_link_options(graft PRIVATE LINKER:--version-script=${exports})
set_target_properties(graft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                       LINK_DEPENDS ${exports})
