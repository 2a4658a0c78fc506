foreach(package SPIRV-Tools SPIRV-Tools-opt SPIRV-Tools-link glslang)
  find_package(${package} CONFIG REQUIRED)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tachylite ${sources})
target_link_libraries(tachylite PRIVATE tachylite_runtime tachylite_libresoc glslang::SPIRV glslang::glslang-default-resource-limits)
install(TARGETS tachylite RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})

file(RELATIVE_PATH installed_manifest ${CMAKE_INSTALL_FULL_BINDIR}
     ${CMAKE_INSTALL_FULL_DATADIR}/vulkan/icd.d/tachylite_icd.json)
set_source_files_properties(run.cpp PROPERTIES COMPILE_DEFINITIONS INSTALLED_MANIFEST="${installed_manifest}")
# CLI11 takes three times as long to compile with optimisation.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0
                            COMPILE_DEFINITIONS TACHYLITE_VERSION="${PROJECT_VERSION}")
set_source_files_properties(sim_states.cpp PROPERTIES COMPILE_OPTIONS -O0)
