# graft_add_plugin(<name> <source>...)
#
# Builds lib<name>.so, which exports only graft_plugin and links nothing of graft. It is written to
# GRAFT_PLUGIN_OUTPUT_DIRECTORY where that is set.
function(graft_add_plugin name)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE graft::sdk)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden C_VISIBILITY_PRESET hidden
                                           VISIBILITY_INLINES_HIDDEN ON LINK_DEPENDS ${exports})
  if(GRAFT_PLUGIN_OUTPUT_DIRECTORY)
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${GRAFT_PLUGIN_OUTPUT_DIRECTORY})
  endif()
endfunction()
