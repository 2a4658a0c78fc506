find_package(nlohmann_json REQUIRED)

tachylite_library(runtime FOLDERS . amd host image inspect intel libresoc queue raster ray simulated
                  LINKS tachylite_amd_backend tachylite_host tachylite_intel_backend tachylite_libresoc_backend)
target_link_libraries(tachylite_runtime PRIVATE nlohmann_json::nlohmann_json)
