cmake_minimum_required(VERSION 3.25)
project(nan_check LANGUAGES CXX)

if(NOT TARGET graft::sdk)
  find_package(graft 1.0 REQUIRED)
endif()

graft_add_plugin(nan_check plugin.cpp)

enable_testing()
graft_test_run(nan_check PIPELINE pipeline.yaml PROGRAM tests/program.py ARGUMENTS --input shift=1.0
               OUTPUT "^before\n[^\n]*program.py:7:[0-9]+: FloatingPointError: sqrt produced a NaN")
graft_test_same_result(nan_check PIPELINE pipeline.yaml PROGRAM tests/program.py PASS nan-check ARGUMENTS --input shift=0.0)
