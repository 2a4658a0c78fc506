find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp workloads/*.cpp)
list(FILTER sources EXCLUDE REGEX /main\\.cpp$)
add_library(tachylite_bench STATIC ${sources})
target_link_libraries(tachylite_bench PUBLIC tachylite_support PRIVATE nlohmann_json::nlohmann_json)
tachylite_shaders(tachylite_bench shaders)

add_executable(tachylite-bench main.cpp)
target_link_libraries(tachylite-bench PRIVATE tachylite_bench CLI11::CLI11)

# These two libraries take several times as long to compile with optimisation, and run once.
set_source_files_properties(main.cpp report_json.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(TARGET vulkan_tachylite)
  add_dependencies(tachylite-bench vulkan_tachylite)
  add_test(NAME bench.every_workload_is_right COMMAND tachylite-bench --small --validate --only tachylite)
  add_test(NAME bench.the_limits_are_right COMMAND tachylite-bench --small --only cpp compute)
  # Jobs this small would never reach machine code by themselves.
  add_test(NAME bench.every_workload_is_right_on_the_jit
           COMMAND tachylite-bench --small --only tachylite compute raster stages ray)
  set_tests_properties(bench.every_workload_is_right_on_the_jit PROPERTIES ENVIRONMENT TACHYLITE_TIER=jit)
endif()

add_executable(tachylite-sim-bench simulator/main.cpp)
target_link_libraries(tachylite-sim-bench PRIVATE tachylite_libresoc)
add_test(NAME bench.every_simulator_loop_runs COMMAND tachylite-sim-bench --small)
