# graft_add_plugin(<name> <source>...)
#
# Builds lib<name>.so, which exports only graft_plugin and links nothing of graft. It is written to
# GRAFT_PLUGIN_OUTPUT_DIRECTORY where that is set. It is optimized unless the project has chosen a build type, or an -O
# flag of its own.
function(graft_add_plugin name)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE graft::sdk)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
  set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden C_VISIBILITY_PRESET hidden
                                           VISIBILITY_INLINES_HIDDEN ON LINK_DEPENDS ${exports})
  foreach(language C CXX)
    if(NOT " ${CMAKE_${language}_FLAGS}" MATCHES " -O")
      # In front, so that the options of the folder and the target have the last word.
      target_compile_options(${name} BEFORE PRIVATE $<$<AND:$<CONFIG:>,$<COMPILE_LANGUAGE:${language}>>:-O3>)
    endif()
  endforeach()
  if(GRAFT_PLUGIN_OUTPUT_DIRECTORY)
    set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${GRAFT_PLUGIN_OUTPUT_DIRECTORY})
  endif()
endfunction()
