# find_package(graft) gives graft::graft (the embedding library), graft::sdk (the headers alone), graft::cli, and the
# functions of the two files below.
include(${CMAKE_CURRENT_LIST_DIR}/graft-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GraftPlugin.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/GraftTest.cmake)
