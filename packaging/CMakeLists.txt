# What is installed beside the programs, and the two packages; see docs/installing.md.

# The command describes itself, so that neither file can fall behind its options.
foreach(verb manual completion)
  add_custom_command(OUTPUT ${verb} COMMAND tachylite ${verb} > ${verb} DEPENDS tachylite)
endforeach()
add_custom_target(manuals ALL DEPENDS manual completion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/manual DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME tachylite.1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/completion DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME tachylite)

set(documents ${CMAKE_INSTALL_DATADIR}/doc/tachylite)
install(FILES ${PROJECT_SOURCE_DIR}/README.md NOTICES.md DESTINATION ${documents})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${documents})

# Each notice is that of the very package that was linked in. Some only name a licence that Debian keeps elsewhere.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS NOTICES.md)
file(READ NOTICES.md notices)
string(REGEX MATCHALL "`[a-z0-9.+-]+` \\|" packages "${notices}")
list(TRANSFORM packages REPLACE "[` |]" "")
foreach(package ${packages})
  file(REAL_PATH /usr/share/doc/${package}/copyright notice)
  install(FILES ${notice} DESTINATION ${documents}/notices RENAME ${package} OPTIONAL)
endforeach()
foreach(licence Apache-2.0 GPL-2 GPL-3)
  install(FILES /usr/share/common-licenses/${licence} DESTINATION ${documents}/notices OPTIONAL)
endforeach()

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME tachylite)
set(CPACK_PACKAGE_VENDOR Tachylite)
set(CPACK_PACKAGE_CONTACT Tachylite)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Vulkan driver for a GPU made of software")
set(CPACK_PACKAGE_DESCRIPTION "It runs Vulkan programs, ray tracing included, on the CPU or on simulated
GPUs, and can check and profile their shaders.")
set(CPACK_PACKAGE_FILE_NAME tachylite-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# It must not provide vulkan-icd: apt would then leave out the drivers of real GPUs, which the loader recommends.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libvulkan1)
# CPack's source package would take in the build folder, and `git archive` does that job.
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
