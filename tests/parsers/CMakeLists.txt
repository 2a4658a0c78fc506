tachylite_library(parsers FOLDERS harness LINKS tachylite_runtime tachylite_amd tachylite_intel
                  tachylite_dxil_backend GTest::gmock)
target_sources(tachylite_parsers PRIVATE ../bvh/world.cpp)
target_compile_options(tachylite_parsers PRIVATE -O0)
target_compile_definitions(tachylite_parsers PRIVATE TACHYLITE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           TACHYLITE_GENERATED_DIR="${TACHYLITE_GENERATED_DIR}")
# Their shaders are the seeds, with any others that have been built.
add_dependencies(tachylite_parsers tachylite_scenes vulkan_test)

tachylite_test(parsers LINKS tachylite_parsers)

# Every build compiles the entry points, and only one links them.
add_library(fuzzer_main OBJECT fuzzer/main.cpp)
target_link_libraries(fuzzer_main PUBLIC tachylite_parsers)
if(TACHYLITE_SANITIZE MATCHES fuzzer)
  add_executable(fuzz-parser)
  target_link_libraries(fuzz-parser PRIVATE fuzzer_main)
  target_link_options(fuzz-parser PRIVATE -fsanitize=fuzzer)
endif()
