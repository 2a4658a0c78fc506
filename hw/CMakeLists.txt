tachylite_library(abi FOLDERS abi LINKS tachylite_base)

find_package(nlohmann_json REQUIRED)
tachylite_library(libresoc FOLDERS libresoc LINKS tachylite_base)
target_link_libraries(tachylite_libresoc PRIVATE nlohmann_json::nlohmann_json)
# The handlers' loops only vectorise if the compiler may compute both sides of a choice between floats.
target_compile_options(tachylite_libresoc PRIVATE -fno-trapping-math -Wno-psabi)
# These run once, and take several times as long to compile with optimisation.
set_source_files_properties(libresoc/timing_json.cpp libresoc/mnemonics.cpp PROPERTIES COMPILE_OPTIONS -O0)
