tachylite_test(libresoc_backend LINKS tachylite_runtime)

if(TARGET vulkan_tachylite)
  add_test(NAME libresoc_backend.programs COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/programs_test.py)
  set(environment VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/tachylite_icd.json BUILD_FOLDER=${PROJECT_BINARY_DIR}
                  TACHYLITE_CACHE=off)
  set_tests_properties(libresoc_backend.programs PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
endif()
