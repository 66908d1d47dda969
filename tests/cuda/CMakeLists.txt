find_path(CUDA_HEADERS cublas_v2.h PATHS /usr/local/cuda/include)
if(CUDA_HEADERS AND EXISTS ${CUDA_HEADERS}/cuda.h AND EXISTS ${CUDA_HEADERS}/nvrtc.h)
  add_test(NAME cuda_declarations
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR} -idirafter ${CUDA_HEADERS}
                   ${CMAKE_CURRENT_SOURCE_DIR}/declarations.cpp)
  set_tests_properties(cuda_declarations PROPERTIES LABELS unsanitized)
endif()

# The stand-in switches stacks in assembly, which a sanitizer cannot follow.
if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" OR CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  return()
endif()

# With this folder in LD_LIBRARY_PATH, it is all three of NVIDIA's libraries.
set(stand_in ${PROJECT_BINARY_DIR}/tests/stand_in)
add_library(cuda_stand_in MODULE stand_in_blas.cpp stand_in_driver.cpp stand_in_kernels.cpp)
target_include_directories(cuda_stand_in PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(cuda_stand_in PRIVATE STAND_IN_COMPILER="${CMAKE_CXX_COMPILER}"
                           STAND_IN_PRELUDE="${CMAKE_CURRENT_SOURCE_DIR}/stand_in_prelude.inc")
target_link_libraries(cuda_stand_in PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(cuda_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${stand_in})
file(MAKE_DIRECTORY ${stand_in})
foreach(name libcuda.so.1 libnvrtc.so.13 libcublas.so.13)
  file(CREATE_LINK libcuda_stand_in.so ${stand_in}/${name} SYMBOLIC)
endforeach()

set(python Python3::Interpreter -B)
set(graft $<TARGET_FILE:graft_cli>)
set(check_programs ${python} ${PROJECT_SOURCE_DIR}/tests/tools/check_programs.py --graft ${graft})
set(programs ${PROJECT_SOURCE_DIR}/tests/programs)
set(everything ${CMAKE_CURRENT_SOURCE_DIR}/everything.yaml)

add_test(NAME cuda_backend COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/backend_test.py ${graft})
add_test(NAME cuda_programs COMMAND ${check_programs} --pipeline ${everything} ${programs}/devices)
set(tests cuda_backend cuda_programs)
if(TARGET graft_python)
  add_test(NAME cuda_device_arrays COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/device_arrays_test.py)
  set(fuzz ${PROJECT_SOURCE_DIR}/tests/fuzz)
  add_test(NAME cuda_random_nests COMMAND ${python} ${fuzz}/nests.py --pipeline ${everything} --count 30 --expect offload)
  add_test(NAME cuda_random_versions COMMAND ${python} ${fuzz}/versions.py --pipeline ${everything} --count 3)
  list(APPEND tests cuda_device_arrays cuda_random_nests cuda_random_versions)
endif()

# `./dev test --full` adds these.
add_test(NAME cuda_all_programs COMMAND ${check_programs} --pipeline cuda ${programs} CONFIGURATIONS Full)
add_test(NAME cuda_all_programs_on_device COMMAND ${check_programs} --pipeline ${everything} ${programs} CONFIGURATIONS Full)
add_test(NAME cuda_primitives COMMAND backends_test [cuda] CONFIGURATIONS Full)
add_test(NAME cuda_nvrtc COMMAND ${python} ${CMAKE_CURRENT_SOURCE_DIR}/check_nvrtc.py ${PROJECT_BINARY_DIR}/tests/cuda/sources
         CONFIGURATIONS Full)
set(sweeps cuda_all_programs cuda_all_programs_on_device cuda_primitives)
set_tests_properties(${sweeps} PROPERTIES FIXTURES_SETUP cuda_sources)
set_tests_properties(cuda_nvrtc PROPERTIES FIXTURES_REQUIRED cuda_sources)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/sources)

set(environment LD_LIBRARY_PATH=${stand_in} XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache
                PYTHONPATH=${PROJECT_BINARY_DIR}/python STAND_IN_SOURCES=${CMAKE_CURRENT_BINARY_DIR}/sources)
set_tests_properties(${tests} ${sweeps} PROPERTIES ENVIRONMENT "${environment}")
