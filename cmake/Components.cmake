# How a folder becomes a library, and a folder of tests a test program.

# Generated headers are included by the path that they would have in the source tree.
set(TACHYLITE_GENERATED_DIR ${PROJECT_BINARY_DIR}/generated)

# tachylite_library(NAME FOLDERS folder... [LINKS library...])
# Makes the static library tachylite_NAME of the sources directly in the folders.
function(tachylite_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LINKS")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_library(tachylite_${name} STATIC ${sources})
  target_include_directories(tachylite_${name} PUBLIC ${PROJECT_SOURCE_DIR} ${TACHYLITE_GENERATED_DIR})
  target_link_libraries(tachylite_${name} PUBLIC ${arg_LINKS})
endfunction()

# tachylite_test(NAME [LINKS library...] [ENVIRONMENT variable=value...] [TIERS tier...])
# Makes the GoogleTest program NAME_test of the sources in the current folder. With TIERS, each test runs on each tier.
function(tachylite_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINKS;ENVIRONMENT;TIERS")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  # GoogleTest's macros take three times as long to compile with optimisation.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${arg_LINKS} GTest::gtest_main)
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(arg_ENVIRONMENT)
    set_target_properties(${name}_test PROPERTIES CROSSCOMPILING_EMULATOR "env;${arg_ENVIRONMENT}")
  endif()
  set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
  if(NOT arg_TIERS)
    gtest_discover_tests(${name}_test TEST_PREFIX ${name}. ${discovery})
  endif()
  foreach(tier ${arg_TIERS})
    gtest_discover_tests(${name}_test TEST_PREFIX ${name}.${tier}. ${discovery} ENVIRONMENT TACHYLITE_TIER=${tier})
  endforeach()
endfunction()
