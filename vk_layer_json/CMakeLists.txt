# The loader's manifests. Each names the library relative to itself, so a build or an installation can be moved.

file(STRINGS ${VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h header_version REGEX "^#define VK_HEADER_VERSION [0-9]+")
string(REGEX MATCH "[0-9]+" header_version "${header_version}")

set(library_path ./lib/libvulkan_tachylite.so)
configure_file(tachylite_icd.json.in ${PROJECT_BINARY_DIR}/tachylite_icd.json @ONLY)

file(RELATIVE_PATH library_path ${CMAKE_INSTALL_FULL_DATADIR}/vulkan/icd.d
     ${CMAKE_INSTALL_FULL_LIBDIR}/libvulkan_tachylite.so)
configure_file(tachylite_icd.json.in tachylite_icd.json @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tachylite_icd.json DESTINATION ${CMAKE_INSTALL_DATADIR}/vulkan/icd.d)

# The capture layer. It runs over any driver, and like ours shows nothing of its C++ runtime.
find_package(nlohmann_json REQUIRED)
add_library(VkLayer_tachylite_capture MODULE capture_layer.cpp recorder.cpp)
target_link_libraries(VkLayer_tachylite_capture PRIVATE tachylite_base nlohmann_json::nlohmann_json)
target_compile_definitions(VkLayer_tachylite_capture PRIVATE VK_NO_PROTOTYPES)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/capture_layer.map)
target_link_options(VkLayer_tachylite_capture PRIVATE ${TACHYLITE_STATIC_RUNTIME} ${TACHYLITE_NO_UNDEFINED} LINKER:-z,nodelete
                    "LINKER:--version-script=${exports},--exclude-libs,ALL,--as-needed")
set_target_properties(VkLayer_tachylite_capture PROPERTIES LINK_DEPENDS ${exports})
install(TARGETS VkLayer_tachylite_capture LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

set(library_path ../lib/libVkLayer_tachylite_capture.so)
configure_file(tachylite_capture.json.in ${PROJECT_BINARY_DIR}/layers/tachylite_capture.json @ONLY)
file(RELATIVE_PATH library_path ${CMAKE_INSTALL_FULL_DATADIR}/vulkan/explicit_layer.d
     ${CMAKE_INSTALL_FULL_LIBDIR}/libVkLayer_tachylite_capture.so)
configure_file(tachylite_capture.json.in installed/tachylite_capture.json @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/installed/tachylite_capture.json
        DESTINATION ${CMAKE_INSTALL_DATADIR}/vulkan/explicit_layer.d)
