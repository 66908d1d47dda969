cmake_minimum_required(VERSION 3.25)
project(c_pass LANGUAGES C)

if(NOT TARGET graft::sdk)
  find_package(graft 1.0 REQUIRED)
endif()

graft_add_plugin(c_pass plugin.c)

enable_testing()
graft_test_ir(c_pass PIPELINE pipeline.yaml FILES tests)
