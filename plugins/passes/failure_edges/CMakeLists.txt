set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS wording.txt)
file(READ wording.txt wording)
file(CONFIGURE OUTPUT wording.inc CONTENT "R\"table(@wording@)table\"\n" @ONLY)

graft_add_plugin(failure_edges edges.cpp lower.cpp operations.cpp wording.cpp)
target_include_directories(failure_edges PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
