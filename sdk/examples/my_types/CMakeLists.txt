cmake_minimum_required(VERSION 3.25)
project(my_types LANGUAGES CXX)

if(NOT TARGET graft::sdk)
  find_package(graft 1.0 REQUIRED)
endif()

graft_add_plugin(my_types plugin.cpp)

enable_testing()
graft_test_run(my_types PIPELINE pipeline.yaml PROGRAM tests/sparse.py ARGUMENTS --input n=3
               OUTPUT "f64\\[2\\] = \\[4.0, 3.0\\]")
graft_test_run(my_types PIPELINE pipeline.yaml PROGRAM tests/table.py ARGUMENTS --input n=10
               OUTPUT "^18.0 -1.0 0.0\n")
graft_test_same_result(my_types PIPELINE pipeline.yaml PROGRAM tests/table.py ARGUMENTS --input n=10)
