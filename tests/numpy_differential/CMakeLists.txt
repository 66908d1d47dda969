# The library's functions against NumPy's. The test loads libgraft into Python, which a sanitized build does not allow.
set(differential Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/differential.py)
add_test(NAME numpy_differential_coverage COMMAND ${differential} --coverage)
add_test(NAME numpy_differential_reference
         COMMAND ${differential} --library $<TARGET_FILE:graft_library> --pipeline reference --seed 1 --count 4)
add_test(NAME numpy_differential_cpu
         COMMAND ${differential} --library $<TARGET_FILE:graft_library> --pipeline cpu --seed 2 --count 1)
set_tests_properties(numpy_differential_reference numpy_differential_cpu PROPERTIES LABELS unsanitized)
