if(NOT TARGET vulkan_tachylite)
  return()
endif()

find_package(X11 REQUIRED)

set(environment VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/tachylite_icd.json TACHYLITE_CACHE=off)
tachylite_test(vulkan LINKS tachylite_support GTest::gmock X11::X11 X11::X11_xcb X11::xcb
               ENVIRONMENT ${environment} TIERS jit direct interpreter)
tachylite_shaders(vulkan_test shaders)

add_test(NAME vulkan.applications COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/applications_test.py)
set_tests_properties(vulkan.applications PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")

# What runs shaders runs on the simulated devices as well, in one process for each.
foreach(target libresoc rdna2 gen9)
  add_test(NAME vulkan.${target}
           COMMAND $<TARGET_FILE:vulkan_test> --gtest_filter=-*Cache*:Executables.*:*Swapchain*:*Sync*:*Allocation*)
  add_test(NAME vulkan.${target}_vkcube COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/applications_test.py
                                                Applications.test_vkcube)
  set_tests_properties(vulkan.${target} vulkan.${target}_vkcube PROPERTIES TIMEOUT 300
                       ENVIRONMENT "${environment};TACHYLITE_TARGET=${target}")
endforeach()
