cmake_minimum_required(VERSION 3.25)
project(embedding LANGUAGES C CXX)

if(NOT TARGET graft::graft)
  find_package(graft 1.0 REQUIRED)
endif()

add_executable(smooth_cpp main.cpp)
add_executable(smooth_c main.c)

enable_testing()
foreach(program smooth_cpp smooth_c)
  target_link_libraries(${program} PRIVATE graft::graft)
  add_test(NAME embedding.${program} COMMAND ${program} ${CMAKE_CURRENT_SOURCE_DIR}/smooth.py)
  set_tests_properties(embedding.${program} PROPERTIES PASS_REGULAR_EXPRESSION "^2 4 6\n3 6 9\n$")
endforeach()
