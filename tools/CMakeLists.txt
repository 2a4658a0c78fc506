foreach(package SPIRV-Tools SPIRV-Tools-opt SPIRV-Tools-link glslang nlohmann_json)
  find_package(${package} CONFIG REQUIRED)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tachylite ${sources})
target_link_libraries(tachylite PRIVATE tachylite_runtime tachylite_amd tachylite_libresoc tachylite_intel glslang::SPIRV
                      glslang::glslang-default-resource-limits nlohmann_json::nlohmann_json)
target_link_libraries(tachylite PRIVATE tachylite_dxil_backend)
install(TARGETS tachylite RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

file(RELATIVE_PATH installed_manifest ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_DATADIR}/vulkan/icd.d/tachylite_icd.json)
file(RELATIVE_PATH installed_layer ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_DATADIR}/vulkan/explicit_layer.d/tachylite_capture.json)
set_source_files_properties(run.cpp PROPERTIES COMPILE_DEFINITIONS
                            "INSTALLED_MANIFEST=\"${installed_manifest}\";INSTALLED_LAYER=\"${installed_layer}\"")

foreach(part html css js)
  file(READ report/page.${part} page_${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.${part})
endforeach()
configure_file(report/page.h.in ${TACHYLITE_GENERATED_DIR}/tools/report/page.h @ONLY)

# These spend their time in the libraries that they call, and JSON's templates are slow to optimise.
set_source_files_properties(report.cpp compile_capture.cpp PROPERTIES COMPILE_OPTIONS -O0)
# CLI11 takes three times as long to compile with optimisation.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0
                            COMPILE_DEFINITIONS TACHYLITE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(sim_states.cpp PROPERTIES COMPILE_OPTIONS -O0)
