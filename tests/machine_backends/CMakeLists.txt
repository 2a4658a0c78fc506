tachylite_test(machine_backends LINKS tachylite_runtime)

if(TARGET vulkan_tachylite)
  set(environment VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/tachylite_icd.json BUILD_FOLDER=${PROJECT_BINARY_DIR}
                  TACHYLITE_CACHE=off)
  file(GLOB scripts CONFIGURE_DEPENDS *_test.py)
  foreach(script ${scripts})
    get_filename_component(name ${script} NAME_WE)
    string(REGEX REPLACE _test$ "" name ${name})
    add_test(NAME machine_backends.${name} COMMAND Python3::Interpreter ${script})
    set_tests_properties(machine_backends.${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
  endforeach()
endif()
