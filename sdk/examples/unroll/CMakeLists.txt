cmake_minimum_required(VERSION 3.25)
project(unroll LANGUAGES CXX)

if(NOT TARGET graft::sdk)
  find_package(graft 1.1 REQUIRED)
endif()

graft_add_plugin(unroll plugin.cpp)

enable_testing()
graft_test_ir(unroll PIPELINE pipeline.yaml FILES tests/three_turns.py)
graft_test_same_result(unroll PIPELINE pipeline.yaml PROGRAM tests/program.py PASS unroll ARGUMENTS --input n=5)
