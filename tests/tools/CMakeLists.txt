add_test(NAME tools.command COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/command_test.py)
set_tests_properties(tools.command PROPERTIES TIMEOUT 300 ENVIRONMENT COMMAND_UNDER_TEST=$<TARGET_FILE:tachylite>)
add_test(NAME tools.sim COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/sim_test.py)
set_tests_properties(tools.sim PROPERTIES TIMEOUT 300 ENVIRONMENT COMMAND_UNDER_TEST=$<TARGET_FILE:tachylite>)
