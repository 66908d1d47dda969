add_test(NAME random_programs
         COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/fuzz.py --graft $<TARGET_FILE:graft_cli>)

set(gradients Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/gradients.py --graft $<TARGET_FILE:graft_cli>)
add_test(NAME random_gradients COMMAND ${gradients})
add_test(NAME random_gradients_cpu COMMAND ${gradients} --pipeline cpu --seed 100 --count 40 CONFIGURATIONS Full)

if(TARGET graft_python)
  set(nests Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/nests.py)
  add_test(NAME random_nests COMMAND ${nests})
  add_test(NAME random_nests_many COMMAND ${nests} --seed 100 --count 300 CONFIGURATIONS Full)
  set(versions Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/versions.py)
  add_test(NAME random_versions COMMAND ${versions})
  add_test(NAME random_versions_many COMMAND ${versions} --seed 100 --count 200 CONFIGURATIONS Full)
  set_tests_properties(random_nests random_nests_many random_versions random_versions_many
                       PROPERTIES ENVIRONMENT PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
