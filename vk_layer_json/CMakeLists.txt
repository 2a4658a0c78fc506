# The loader's manifests. Each names the library relative to itself, so a build or an installation can be moved.

find_file(VULKAN_CORE_HEADER vulkan/vulkan_core.h REQUIRED)
file(STRINGS ${VULKAN_CORE_HEADER} header_version REGEX "^#define VK_HEADER_VERSION [0-9]+")
string(REGEX MATCH "[0-9]+" header_version "${header_version}")

set(library_path ./lib/libvulkan_tachylite.so)
configure_file(tachylite_icd.json.in ${PROJECT_BINARY_DIR}/tachylite_icd.json @ONLY)

file(RELATIVE_PATH library_path ${CMAKE_INSTALL_FULL_DATADIR}/vulkan/icd.d
     ${CMAKE_INSTALL_FULL_LIBDIR}/libvulkan_tachylite.so)
configure_file(tachylite_icd.json.in tachylite_icd.json @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/tachylite_icd.json DESTINATION ${CMAKE_INSTALL_DATADIR}/vulkan/icd.d)
