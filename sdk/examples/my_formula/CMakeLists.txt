cmake_minimum_required(VERSION 3.25)
project(my_formula LANGUAGES CXX)

if(NOT TARGET graft::sdk)
  find_package(graft 1.1 REQUIRED)
endif()

graft_add_plugin(my_formula plugin.cpp)

enable_testing()
graft_test_ir(my_formula PIPELINE pipeline.yaml FILES tests/folds.py tests/fuses.py tests/misspelt.py)
graft_test_run(my_formula PIPELINE pipeline.yaml PROGRAM tests/program.py ARGUMENTS --input n=3
               OUTPUT "\\[0.0, 1.0, 1.5\\]")
