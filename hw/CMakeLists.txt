tachylite_library(abi FOLDERS abi LINKS tachylite_base)

find_package(nlohmann_json REQUIRED)
tachylite_library(sim FOLDERS sim LINKS tachylite_base)
target_link_libraries(tachylite_sim PRIVATE nlohmann_json::nlohmann_json)

set(libresoc_folders libresoc)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND libresoc_folders libresoc/avx2)
endif()
tachylite_library(libresoc FOLDERS ${libresoc_folders} LINKS tachylite_sim)
# The handlers' loops only vectorise if the compiler may compute both sides of a choice between floats.
target_compile_options(tachylite_libresoc PRIVATE -fno-trapping-math)
# These run once, and take several times as long to compile with optimisation.
set_source_files_properties(sim/timing_json.cpp libresoc/mnemonics.cpp PROPERTIES COMPILE_OPTIONS -O0)
# Otherwise g++ expands floor into sums that give the wrong zero when rounding down.
set_source_files_properties(libresoc/meanings.cpp amd/meanings.cpp amd/vector.cpp sim/half.cpp
                            PROPERTIES COMPILE_OPTIONS "-ftrapping-math;-frounding-math")

find_library(YAML_LIBRARY libyaml.a REQUIRED)
tachylite_library(intel FOLDERS intel LINKS tachylite_sim ${YAML_LIBRARY})
set_source_files_properties(intel/quick_arithmetic.cpp intel/quick_moves.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
# The general code follows the thread's rounding mode.
set_source_files_properties(intel/arithmetic.cpp PROPERTIES COMPILE_OPTIONS -frounding-math)

tachylite_library(amd FOLDERS amd amd/avx2 LINKS tachylite_sim)
target_link_libraries(tachylite_amd PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(tachylite_amd PRIVATE -fno-trapping-math)
set_source_files_properties(amd/metadata.cpp PROPERTIES COMPILE_OPTIONS -O0)
