set(environment VK_DRIVER_FILES=${PROJECT_BINARY_DIR}/tachylite_icd.json TACHYLITE_CACHE=off)

tachylite_library(scenes FOLDERS scenes LINKS tachylite_support)
tachylite_shaders(tachylite_scenes scenes/shaders)
add_dependencies(tachylite_scenes vulkan_tachylite)
target_compile_options(tachylite_scenes PRIVATE -O0)

tachylite_test(reliability LINKS tachylite_scenes ENVIRONMENT ${environment})
# A sanitizer has its own allocator.
if(NOT TACHYLITE_SANITIZE)
  add_subdirectory(allocation)
endif()

add_executable(hash-pictures pictures/main.cpp)
target_compile_options(hash-pictures PRIVATE -O0)
target_link_libraries(hash-pictures PRIVATE tachylite_scenes tachylite_bench tachylite_demo tachylite_base)
set_target_properties(hash-pictures PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

set(suites SameBits SharedCache)
# Nor does one run under QEMU, under a cap on addresses, or behind a library that is loaded first.
if(NOT TACHYLITE_SANITIZE)
  list(APPEND suites OlderCpu MemoryCap OtherLibraries)
endif()
foreach(suite ${suites})
  add_test(NAME reliability.${suite} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/pictures_test.py ${suite})
  set_tests_properties(reliability.${suite} PROPERTIES TIMEOUT 1200 ENVIRONMENT BUILD_FOLDER=${PROJECT_BINARY_DIR})
endforeach()
