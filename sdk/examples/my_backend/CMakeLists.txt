cmake_minimum_required(VERSION 3.25)
project(my_backend LANGUAGES CXX)

if(NOT TARGET graft::sdk)
  find_package(graft 1.0 REQUIRED)
endif()

graft_add_plugin(my_backend plugin.cpp)

enable_testing()
graft_test_same_result(my_backend PIPELINE pipeline.yaml PROGRAM tests/program.py ARGUMENTS --input n=5)
graft_test_run(my_backend PIPELINE pipeline.yaml PROGRAM tests/program.py ARGUMENTS --input n=5 --profile
               OUTPUT "matmul \\(my_backend\\)")
