set(generated handles.h entry_points.h entry_points.cpp extension_table.h capabilities.h capabilities.cpp
              structure_types.h)
list(TRANSFORM generated PREPEND ${TACHYLITE_GENERATED_DIR}/icd/)
add_custom_command(
  OUTPUT ${generated}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generate.py ${VULKAN_REGISTRY}
          ${CMAKE_CURRENT_SOURCE_DIR}/extensions.txt ${TACHYLITE_GENERATED_DIR}/icd
  DEPENDS generate.py registry.py extensions.txt ${VULKAN_REGISTRY}
  COMMENT "Generating the entry points")

tachylite_library(icd FOLDERS . commands wsi LINKS tachylite_runtime ${CMAKE_DL_LIBS})
target_sources(tachylite_icd PRIVATE ${generated})
# The driver defines no function by its API name, and calls none.
target_compile_definitions(tachylite_icd PUBLIC VK_NO_PROTOTYPES)
set_source_files_properties(limits.cpp PROPERTIES COMPILE_DEFINITIONS
  "TACHYLITE_MAJOR=${PROJECT_VERSION_MAJOR};TACHYLITE_MINOR=${PROJECT_VERSION_MINOR};TACHYLITE_PATCH=${PROJECT_VERSION_PATCH}")

# The driver is loaded into other people's processes, so it brings its own C++ runtime and shows nothing of it.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/loader/exports.map)
add_library(vulkan_tachylite MODULE loader/exports.cpp)
target_compile_options(vulkan_tachylite PRIVATE -mtls-dialect=gnu2)
target_link_libraries(vulkan_tachylite PRIVATE tachylite_icd)
target_link_options(vulkan_tachylite PRIVATE ${TACHYLITE_STATIC_RUNTIME} ${TACHYLITE_NO_UNDEFINED}
                    "LINKER:--version-script=${exports},--exclude-libs,ALL,--as-needed")
# That runtime and LLVM keep memory for the life of the process, which unloading would leak with each instance.
target_link_options(vulkan_tachylite PRIVATE LINKER:-z,nodelete,--wrap=__cxa_atexit)
set_target_properties(vulkan_tachylite PROPERTIES LINK_DEPENDS ${exports})
install(TARGETS vulkan_tachylite LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
