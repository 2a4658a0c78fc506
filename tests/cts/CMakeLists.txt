add_test(NAME cts.runner COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/runner_test.py)
set_tests_properties(cts.runner PROPERTIES TIMEOUT 300)
