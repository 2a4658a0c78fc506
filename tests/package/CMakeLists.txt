# A sanitized build needs its runtime, and is not for installing.
if(TACHYLITE_SANITIZE)
  return()
endif()

add_library(mock_gpu MODULE mock_gpu.cpp)
set_target_properties(mock_gpu PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_test(NAME package COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/package_test.py)
set_tests_properties(package PROPERTIES TIMEOUT 600 ENVIRONMENT BUILD_FOLDER=${PROJECT_BINARY_DIR})
