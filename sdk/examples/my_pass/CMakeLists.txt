cmake_minimum_required(VERSION 3.25)
project(my_pass LANGUAGES CXX)

if(NOT TARGET graft::sdk)
  find_package(graft 1.1 REQUIRED)
endif()

graft_add_plugin(my_pass plugin.cpp)

enable_testing()
graft_test_ir(my_pass PIPELINE pipeline.yaml FILES tests/rewrite.gir)
graft_test_same_result(my_pass PIPELINE pipeline.yaml PROGRAM tests/program.py PASS my_pass ARGUMENTS --input n=5)
